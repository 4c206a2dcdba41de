// What is wrong with the run, as src/report/page.cpp writes it. Every view opens on these.
import "./findings.css";
import { type Content, element, sentence } from "./dom";
import { fold } from "./fold";
import { counted, duration, integer } from "./format";
import { evidenceControl, type EvidenceOf, startTrail } from "./trail";

export interface Finding {
  kind: string;
  /** Where it is not empty, it says more than the kind. */
  title?: string;
  message: string;
  /** What to try; it can be empty. */
  advice?: string;
  cost: number | null;
  cause?: string;
  stage?: string | null;
  rank?: number | null;
  replica?: number | null;
  /** How much shorter the run gets in a replay without its cause. */
  saving?: string;
}

export interface Gate {
  rule: string;
  passed: boolean;
  message: string;
}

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
  const summary = `${counted(passed.length, "gate")} passed`;
  return passed.length ? [fold({ key: "gates", style: "notes" }, [summary], gateList(passed))] : [];
}

/** A time as saving_text writes it in C++. A range in brackets stays on one line. */
export function estimate(text: string): HTMLElement {
  const [amount, ...range] = text.replaceAll("-", "−").split(/ (?=\()/);
  const brackets = range.flatMap((words) => [" ", element("span", { class: "muted unbroken" }, words)]);
  return element("span", { class: "estimate" }, element("span", { class: "unbroken" }, amount), ...brackets);
}

function figures({ cost, saving }: Finding): HTMLElement {
  const saves = saving ? [element("span", { class: "saving" }, "a fix saves ", estimate(saving))] : [];
  const costs =
    cost === null ? [] : [element("span", {}, "costs ", element("b", { class: "cost" }, duration(cost)))];
  return element("div", { class: "price" }, ...costs, ...saves);
}

function findingTitle({ kind, title = "" }: Finding): string {
  const name = title || kind.replaceAll("_", " ");
  return name.charAt(0).toUpperCase() + name.slice(1);
}

export interface ListOptions {
  evidenceOf?: EvidenceOf;
  /** Links to follow a finding's advice. */
  linksOf?: (index: number) => HTMLElement[];
}

/** One line, which opens to the whole message and what to try. The first starts open. */
function findingItem(finding: Finding, index: number, { evidenceOf, linksOf }: ListOptions): HTMLElement {
  const { message, advice = "" } = finding;
  const [name, evidence] = [findingTitle(finding), evidenceOf?.(index)];
  const label = evidence ? evidenceControl(name, index, evidence) : element("b", {}, name);
  const links = [
    ...(evidence ? [evidenceControl("Show the evidence", index, evidence)] : []),
    ...(linksOf?.(index) ?? []),
  ];
  const text = fold(
    { key: `finding${index + 1}`, isOpen: index === 0 },
    [element("span", { class: "message" }, ...sentence(message))],
    ...(advice ? [element("p", { class: "advice" }, element("b", {}, "Try: "), advice)] : []),
    ...(links.length > 0 ? [element("p", { class: "links" }, ...links)] : []),
  );
  return element("li", {}, element("div", { class: "kind" }, label), text, figures(finding));
}

function listSection(
  label: string,
  heading: Content[],
  findings: Finding[],
  options: ListOptions,
): HTMLElement {
  const items = findings.map((finding, i) => findingItem(finding, i, options));
  const section = element(
    "section",
    { class: "findings", "aria-label": label },
    element("h2", {}, ...heading),
    element("ol", {}, ...items.slice(0, UNFOLDED_FINDINGS)),
  );
  if (findings.length > UNFOLDED_FINDINGS) {
    const kinds = new Set(findings.slice(UNFOLDED_FINDINGS).map((one) => findingTitle(one).toLowerCase()));
    const summary = `${integer(findings.length - UNFOLDED_FINDINGS)} more: ${[...kinds].join(", ")}`;
    section.append(
      fold({ key: "findings" }, [summary], element("ol", {}, ...items.slice(UNFOLDED_FINDINGS))),
    );
  }
  const stops = findings.map((finding, i) => ({
    title: findingTitle(finding),
    message: finding.message,
    item: items[i],
    links: () => options.linksOf?.(i) ?? [],
  }));
  startTrail(section, stops, options.evidenceOf);
  return section;
}

/** Places to look first, in the form of findings. Nothing need be wrong with them. */
export function pointersSection(title: string, pointers: Finding[], options: ListOptions): HTMLElement {
  return listSection(title, [title], pointers, options);
}

/** `calm` is what to say when there is no finding. A page has one such section. */
export function findingsSection(findings: Finding[], calm: string, options: ListOptions = {}): HTMLElement {
  if (findings.length === 0)
    return element(
      "section",
      { class: "findings", "aria-label": "Findings" },
      element("p", { class: "calm" }, calm),
    );
  const hasCosts = findings.some(({ cost }) => cost !== null);
  const scope = hasCosts
    ? [
        element(
          "span",
          { class: "muted" },
          findings.length > 1 && findings.some(({ saving }) => saving)
            ? "with times for the whole run, and each fix by itself"
            : "with times for the whole run",
        ),
      ]
    : [];
  return listSection("Findings", [counted(findings.length, "finding"), ...scope], findings, options);
}
