// What is wrong with the run, as src/report/page.cpp writes it. Every view opens on these.
import "./findings.css";
import { clickable, element, sentence } from "./dom";
import { counted, duration, integer } from "./format";

export interface Finding {
  kind: string;
  /** Where it is not empty, it says more than the kind. */
  title?: string;
  message: string;
  /** What to try; it can be empty. */
  advice?: string;
  cost: number | null;
  /** How much shorter the run gets in a replay without its cause. */
  saving?: string;
}

export interface Gate {
  rule: string;
  passed: boolean;
  message: string;
}

/** What shows the evidence of the finding at an index, if it has any. */
export type EvidenceOf = (index: number) => (() => void) | undefined;

const UNFOLDED_FINDINGS = 4;

function gateList(gates: Gate[]): HTMLElement {
  const item = ({ rule, message }: Gate) => element("li", { title: rule }, message);
  return element("ul", {}, ...gates.map(item));
}

export function failedGates(gates: Gate[]): HTMLElement[] {
  const failed = gates.filter((gate) => !gate.passed);
  const title = element("strong", {}, `${counted(failed.length, "gate")} failed.`);
  return failed.length ? [element("div", { class: "losses", role: "alert" }, title, gateList(failed))] : [];
}

export function passedGates(gates: Gate[]): HTMLElement[] {
  const passed = gates.filter((gate) => gate.passed);
  const summary = element("summary", {}, `${counted(passed.length, "gate")} passed`);
  return passed.length ? [element("details", { class: "notes" }, summary, gateList(passed))] : [];
}

function costBar(cost: number, largest: number): HTMLElement {
  const bar = element("span", { class: "cost-bar" });
  bar.style.width = `${(100 * cost) / largest}%`;
  return bar;
}

/** A time as saving_text writes it in C++. A range in brackets stays on one line. */
export function estimate(text: string): HTMLElement {
  const [amount, ...range] = text.replaceAll("-", "−").split(/ (?=\()/);
  const brackets = range.flatMap((words) => [" ", element("span", { class: "muted unbroken" }, words)]);
  return element("span", { class: "estimate" }, element("span", { class: "unbroken" }, amount), ...brackets);
}

function savingLine({ saving }: Finding): HTMLElement[] {
  return saving ? [element("span", { class: "saving" }, "a fix saves ", estimate(saving))] : [];
}

/** What the figures beside the findings mean, and their order. */
function orderWords(findings: Finding[]): string {
  const isOne = findings.length === 1;
  if (findings.some(({ saving }) => saving))
    return isOne ? "with what it costs and a fix saves" : "with their cost, by what a fix saves";
  return isOne ? "with the time it costs" : "by the time they cost";
}

export function findingTitle({ kind, title = "" }: Finding): string {
  return title || kind.replaceAll("_", " ");
}

function findingItem(finding: Finding, largest: number, show?: () => void, link?: HTMLElement): HTMLElement {
  const { message, cost, advice = "" } = finding;
  const name = findingTitle(finding);
  const label = show ? element("button", { type: "button", class: "link" }, name) : element("b", {}, name);
  const price =
    cost === null ? [] : [element("span", { class: "cost" }, duration(cost)), costBar(cost, largest)];
  const tryThis = advice ? [element("p", { class: "advice" }, element("b", {}, "Try: "), advice)] : [];
  const item = element(
    "li",
    {},
    element("div", { class: "kind" }, label, ...price, ...savingLine(finding)),
    element("div", {}, ...sentence(message), ...(link ? [" ", link] : []), ...tryThis),
  );
  return show ? clickable(item, "Show the evidence", show) : item;
}

/** Places to look first, in the form of findings. Nothing need be wrong with them. */
export function pointersSection(title: string, pointers: Finding[], evidenceOf: EvidenceOf): HTMLElement {
  const items = pointers.map((pointer, i) => findingItem(pointer, 1, evidenceOf(i)));
  const list = element("ol", {}, ...items);
  return element("section", { class: "findings", "aria-label": title }, element("h2", {}, title), list);
}

/** `calm` is what to say when there is no finding. `linkOf` gives a link to follow a finding's message. */
export function findingsSection(
  findings: Finding[],
  calm: string,
  evidenceOf?: EvidenceOf,
  linkOf?: (index: number) => HTMLElement | undefined,
): HTMLElement {
  const section = element("section", { class: "findings", "aria-label": "Findings" });
  if (findings.length === 0) {
    section.append(element("p", { class: "calm" }, calm));
    return section;
  }
  const largest = findings.reduce((most, { cost }) => Math.max(most, cost ?? 0), 1);
  const items = findings.map((finding, i) => findingItem(finding, largest, evidenceOf?.(i), linkOf?.(i)));
  const folded = items.splice(UNFOLDED_FINDINGS);
  const order = element("span", { class: "muted" }, `${orderWords(findings)} over the whole run`);
  const hasCosts = findings.some(({ cost }) => cost !== null);
  section.append(
    element("h2", {}, counted(findings.length, "finding"), ...(hasCosts ? [order] : [])),
    element("ol", {}, ...items),
  );
  if (folded.length > 0) {
    const kinds = new Set(findings.slice(UNFOLDED_FINDINGS).map(findingTitle));
    const summary = element("summary", {}, `${integer(folded.length)} more: ${[...kinds].join(", ")}`);
    section.append(element("details", {}, summary, element("ol", {}, ...folded)));
  }
  return section;
}
