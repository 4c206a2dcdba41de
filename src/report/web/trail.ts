// From a finding to its evidence, and back. In the fragment, `finding=2` is the finding that the reader
// followed, and `show=2` asks a page that is just opening to follow it.
import { button, element, sentence } from "./dom";
import {
  onFragmentChange,
  onJump,
  readFragment,
  startHistoryEntry,
  stayInHistoryEntry,
  writeFragment,
} from "./fragment";
import { bringIntoView } from "./place";
import { withTheme } from "./theme";

/** What shows the evidence on this page, or the URL of another page that does. */
export type Evidence = (() => void) | string;

/** That of the finding at an index, if it has any. */
export type EvidenceOf = (index: number) => Evidence | undefined;

export interface Stop {
  title: string;
  message: string;
  item: HTMLElement;
  /** Further ways on from the finding. */
  links: () => HTMLElement[];
}

let trail: { stops: Stop[]; evidenceOf?: EvidenceOf; update: () => void } | undefined;

/** The URL that opens a page on the evidence of its finding at `index`. */
export function evidenceUrl(file: string, index: number): string {
  return `./${file}#show=${index + 1}`;
}

export function chosenFinding(): Stop | undefined {
  return trail?.stops[Number(readFragment().get("finding")) - 1];
}

function choose(index: number | null): void {
  writeFragment({ finding: index === null ? [] : [String(index + 1)] });
  trail?.update();
}

export function evidenceControl(label: string, index: number, evidence: Evidence): HTMLElement {
  const title = "Show the evidence";
  if (typeof evidence === "string") return element("a", { href: evidence, title }, label);
  const follow = () => {
    startHistoryEntry();
    choose(index);
    evidence();
  };
  return button(label, follow, { class: "link", title });
}

function goBackTo(stop: Stop): void {
  const { item } = stop;
  startHistoryEntry();
  choose(trail?.stops.indexOf(stop) ?? null);
  for (const details of [item.closest("details"), item.querySelector("details")])
    if (details) details.open = true;
  scrollTo(0, 0);
  bringIntoView(item);
  item.querySelector<HTMLElement>("button, a")?.focus({ preventScroll: true });
}

/** While the list is scrolled away, a bar at the top of the window names the chosen finding. */
export function startTrail(list: HTMLElement, stops: Stop[], evidenceOf?: EvidenceOf): void {
  const words = element("span", { class: "words" });
  const links = element("span", { class: "links" });
  const back = button("Back to the finding", () => {
    const stop = chosenFinding();
    if (stop) goBackTo(stop);
  });
  const close = button("×", () => choose(null), {
    "aria-label": "Put the finding away",
    title: "Put the finding away",
  });
  const bar = element(
    "aside",
    { class: "trail", "aria-label": "Chosen finding", hidden: "" },
    words,
    links,
    back,
    close,
  );
  const place = () =>
    (bar.hidden = !chosenFinding() || scrollY === 0 || list.getBoundingClientRect().top > 0);
  const update = () => {
    const chosen = chosenFinding();
    for (const stop of stops) stop.item.classList.toggle("chosen", stop === chosen);
    if (chosen) words.replaceChildren(element("b", {}, `${chosen.title}: `), ...sentence(chosen.message));
    links.replaceChildren(...(chosen?.links().filter((link) => link.matches("a, button")) ?? []));
    words.title = chosen?.message ?? "";
    place();
  };
  trail = { stops, evidenceOf, update };
  document.body.append(bar);
  addEventListener("scroll", place);
  onFragmentChange((key) => key === "finding", update);
  // After another jump, the chart no longer shows the finding's evidence.
  onJump(() => choose(null));
  // Evidence is run on a page that has just opened, also where the URL was pasted into its tab.
  addEventListener("hashchange", () => readFragment().has("show") && location.reload());
  update();
}

/** To call once the page is built. It adds nothing to the history, so Back returns to the page of the link. */
export function followLinkedFinding(): void {
  const linked = readFragment().get("show");
  if (linked === null) return;
  writeFragment({ show: [] });
  const index = Number(linked) - 1;
  const stop = trail?.stops[index];
  if (!stop) return;
  const evidence = trail?.evidenceOf?.(index);
  if (typeof evidence === "string") {
    location.replace(withTheme(evidence));
    return;
  }
  stayInHistoryEntry();
  choose(index);
  if (evidence) evidence();
  else goBackTo(stop);
}
