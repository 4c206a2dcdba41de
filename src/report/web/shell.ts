import "./base.css";
import { readJson } from "./blocks";
import { type Diagnostic, inputNotes, lostInput } from "./diagnostics";
import { element } from "./dom";
import { failedGates, type Finding, type Gate, passedGates } from "./findings";
import { readFragment, startFragment } from "./fragment";
import { keepPlace } from "./place";
import { startTheme, themeButton } from "./theme";
import { followLinkedFinding } from "./trail";

interface ReportPage {
  view: string;
  file: string;
}

interface ShellData {
  view: string;
  title: string;
  synthetic: boolean;
  /** Those of this report, with the index first. */
  pages: ReportPage[];
  diagnostics: Diagnostic[];
  gates: Gate[];
  /** Those of this view, by their saving or else their cost, for it to place with `findingsSection`. */
  findings: Finding[];
}

/** What every page has, for a view to fill. */
export interface Shell extends ShellData {
  subtitle: HTMLElement;
  main: HTMLElement;
}

/** Nothing if the report has no other page. */
function pageLinks({ pages, view }: ShellData): HTMLElement[] {
  const isHere = ({ file }: ReportPage) => location.pathname.endsWith(`/${file}`);
  const link = (page: ReportPage) =>
    element(
      "a",
      { href: `./${page.file}`, ...(page.view === view && { "aria-current": "page" }) },
      page.view,
    );
  return pages.every(isHere) ? [] : [element("nav", { "aria-label": "Pages" }, ...pages.map(link))];
}

function buildShell(data: ShellData): Shell {
  const subtitle = element("span", { class: "muted" });
  const heading = element("div", { class: "heading" }, element("h1", {}, `${data.view}: ${data.title}`));
  if (data.synthetic) {
    heading.append(
      element("span", { class: "badge", title: "Generated, not recorded from a job" }, "synthetic"),
    );
  }
  heading.append(subtitle);
  const main = element("main");
  document.body.append(
    element("header", {}, heading, ...pageLinks(data), themeButton()),
    ...lostInput(data.diagnostics),
    ...failedGates(data.gates),
    element("div", { class: "folds" }, ...inputNotes(data.diagnostics), ...passedGates(data.gates)),
    main,
  );
  return { ...data, subtitle, main };
}

/** Says on the page that something failed, which a blank or stale view would hide. */
function showFailure(error: unknown): void {
  const cause = error instanceof Error ? error.message : String(error);
  const text = `This page cannot be shown in full: ${cause}. The file may be damaged, or the browser too old.`;
  document.body.prepend(element("div", { class: "losses", role: "alert" }, text));
}

/** The entry point of a page. The body gets `data-ready` once the view is drawn. */
export function startPage(buildView: (shell: Shell) => Promise<void>): void {
  const place = readFragment().get("place");
  startFragment();
  startTheme();
  addEventListener("unhandledrejection", (event) => showFailure(event.reason), { once: true });
  void readJson<ShellData>("shell").then(async (data) => {
    await buildView(buildShell(data));
    keepPlace(place);
    followLinkedFinding();
    document.body.dataset.ready = "";
  });
}
