// What a report opens on, as src/report/lead.cpp writes it.
import "./lead.css";
import { type Content, element, sentence } from "./dom";
import { estimate } from "./findings";
import { duration, signedDuration, signedPercent } from "./format";
import { evidenceControl, type EvidenceOf } from "./trail";

interface Bar {
  label: string;
  value: number;
  rest: number;
  text: string;
  isMarked: boolean;
}

interface BarChart {
  title: string;
  valueName: string;
  restName: string;
  bars: Bar[];
}

interface Fix {
  words: string;
  saving: string;
  isLimit: boolean;
  remaining: number;
  remainsAtMost: boolean;
  finding: number | null;
}

interface ChangeRow {
  name: string;
  baseline: number;
  current: number;
  regressed: boolean;
}

export interface Lead {
  change: string;
  changes: ChangeRow[];
  subject: string;
  time: number;
  caveat: string;
  plan: Fix[];
  picture: BarChart;
  finding: number | null;
}

const LIMIT_HINT = "Not a fix, but the most that any change of its kind can give";

function segment(style: string, size: number, whole: number): HTMLElement {
  const node = element("span", { class: style });
  node.style.width = `${whole > 0 ? (100 * Math.max(0, size)) / whole : 0}%`;
  return node;
}

const track = (...segments: HTMLElement[]) => element("span", { class: "bar" }, ...segments);
const keyEntry = (style: string, name: string) => element("span", {}, element("i", { class: style }), name);

/** The label as a way to the finding's evidence, where there is one. */
function linked(label: string, finding: number | null, evidenceOf: EvidenceOf): HTMLElement | undefined {
  const evidence = finding === null ? undefined : evidenceOf(finding);
  return finding !== null && evidence ? evidenceControl(label, finding, evidence) : undefined;
}

function picture({ picture: chart, finding }: Lead, evidenceOf: EvidenceOf): HTMLElement[] {
  if (chart.bars.length === 0) return [];
  const whole = Math.max(...chart.bars.map(({ value, rest }) => value + rest));
  const row = ({ label, value, rest, text, isMarked }: Bar) =>
    element(
      "div",
      { class: isMarked ? "row marked" : "row" },
      element("span", { class: "name", title: label }, label),
      track(segment("value", value, whole), segment("rest", rest, whole)),
      element("span", { class: "number" }, text),
    );
  const hasKey = chart.valueName && chart.restName;
  const key = hasKey ? [keyEntry("value", chart.valueName), keyEntry("rest", chart.restName)] : [];
  return [
    element(
      "figure",
      { class: "proof" },
      element("figcaption", {}, ...sentence(chart.title)),
      element("div", { class: "bars" }, ...chart.bars.map(row)),
      element("p", { class: "key" }, ...key, linked("Show the evidence", finding, evidenceOf) ?? ""),
    ),
  ];
}

function planRow({ plan, time }: Lead, index: number, evidenceOf: EvidenceOf): HTMLElement {
  const { words, saving, isLimit, remaining, remainsAtMost, finding } = plan[index];
  const before = index > 0 ? plan[index - 1].remaining : time;
  const tag = isLimit ? [" ", element("span", { class: "limit", title: LIMIT_HINT }, "limit")] : [];
  const saved = segment(isLimit ? "saved at-best" : "saved", before - remaining, time);
  return element(
    "tr",
    {},
    element("td", { class: "muted" }, `${index + 1}.`),
    element("td", { class: "fix" }, linked(words, finding, evidenceOf) ?? words, ...tag),
    element("td", { class: "number" }, estimate(saving)),
    element("td", { class: "number" }, (remainsAtMost ? "≤ " : "") + duration(remaining)),
    element("td", {}, track(segment("left", remaining, time), saved)),
  );
}

function planTable(lead: Lead, evidenceOf: EvidenceOf): HTMLElement {
  const headings = element(
    "tr",
    {},
    element("th", { colspan: "2" }, lead.plan.length > 1 ? "Plan: each item after those above it" : "Plan"),
    element("th", { class: "number" }, "Saves"),
    element("th", { class: "number" }, "Leaves"),
    element("td"),
  );
  const rows = lead.plan.map((_, index) => planRow(lead, index, evidenceOf));
  const attributes = { class: "plan", "aria-label": "Plan" };
  return element("table", attributes, element("thead", {}, headings), element("tbody", {}, ...rows));
}

function changeRow({ name, baseline, current, regressed }: ChangeRow, whole: number): HTMLElement {
  // A difference that the percentage does not show is noise.
  const delta = Math.abs(current - baseline) < baseline / 2000 ? 0 : current - baseline;
  const change = segment(delta > 0 ? "grown" : "saved", Math.abs(delta), whole);
  return element(
    "div",
    { class: regressed ? "row marked" : "row" },
    element("span", { class: "name", title: name }, name),
    track(segment("left", Math.min(baseline, current), whole), change),
    element("span", { class: "number muted" }, `${duration(baseline)} → ${duration(current)}`),
    element("span", { class: "number" }, signedDuration(Math.round(delta))),
    element("span", { class: "number" }, baseline > 0 ? signedPercent(delta, baseline) : ""),
  );
}

/** Nothing without a baseline. `view` is named where a page has the changes of several. */
export function changeSection({ change, changes }: Lead, view = ""): HTMLElement[] {
  if (!change) return [];
  const whole = Math.max(...changes.map(({ baseline, current }) => Math.max(baseline, current)));
  const rows = element("div", { class: "bars" }, ...changes.map((stage) => changeRow(stage, whole)));
  const heading = element("h2", {}, view && `${view}: `, ...sentence(change));
  return [
    element(
      "section",
      { class: "lead change", "aria-label": view ? `${view}: change` : "Change" },
      heading,
      rows,
    ),
  ];
}

export interface LeadParts {
  /** Below the time and the plan. */
  notes?: Content[];
  /** In place of the lead's own. */
  picture?: HTMLElement;
}

/** The step's time and the plan, and beside them the picture. */
export function leadSection(lead: Lead, evidenceOf: EvidenceOf, parts: LeadParts = {}): HTMLElement {
  const heading = element(
    "h2",
    {},
    `${lead.subject} takes `,
    element("strong", { class: "unbroken" }, duration(lead.time)),
    ...(lead.caveat ? [" ", element("span", { class: "muted" }, lead.caveat)] : []),
  );
  const plan = lead.plan.length > 0 ? [planTable(lead, evidenceOf)] : [];
  return element(
    "section",
    { class: "lead", "aria-label": "Step time" },
    element("div", {}, heading, ...plan, ...(parts.notes ?? [])),
    ...(parts.picture ? [parts.picture] : picture(lead, evidenceOf)),
  );
}
