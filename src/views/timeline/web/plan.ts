// The fixes in order, and what is left of the mean step after each.
import "./plan.css";
import { element, sentence } from "@report/dom";
import { estimate } from "@report/findings";
import { duration } from "@report/format";
import { assumptionList, doubtWords, stepWords } from "./path_words";
import type { PlanItem, Replay } from "./replay";

const LIMIT_HINT = "Not a fix, but the most that any change of its kind can give";

/** The step that remains, and beside it the part that this item takes away. */
function stepBar({ plan, stepTime }: Replay, index: number): HTMLElement {
  const { remaining, isLimit } = plan[index];
  const before = index > 0 ? plan[index - 1].remaining : stepTime;
  const part = (style: string, time: number) => {
    const node = element("span", { class: style });
    node.style.width = `${(100 * Math.max(0, time)) / stepTime}%`;
    return node;
  };
  const saved = part(isLimit ? "saved at-best" : "saved", before - remaining);
  return element("span", { class: "step-bar" }, part("left", remaining), saved);
}

function fixCell({ fix, isLimit }: PlanItem): HTMLElement {
  const tag = isLimit ? [" ", element("span", { class: "tag", title: LIMIT_HINT }, "limit")] : [];
  return element("td", { class: "fix" }, ...sentence(fix), ...tag);
}

function planRow(replay: Replay, index: number): HTMLElement {
  const item = replay.plan[index];
  // Without an expected saving, the least one was taken off.
  const isBound = replay.plan.slice(0, index + 1).some(({ saving }) => saving.expected === null);
  return element(
    "tr",
    {},
    element("td", { class: "muted" }, `${index + 1}.`),
    fixCell(item),
    element("td", { class: "number" }, estimate(item.saving.text)),
    element("td", { class: "number" }, (isBound ? "≤ " : "") + duration(item.remaining)),
    element("td", {}, stepBar(replay, index)),
  );
}

function planHeadings(replay: Replay): HTMLElement {
  const note = element("span", { class: "muted" }, `for ${stepWords(replay)}`);
  return element(
    "tr",
    {},
    element("td", { colspan: "2" }, element("h2", {}, "Plan", note)),
    element("th", { class: "number", title: "Per step, after the items before it" }, "Saves"),
    element("th", { class: "number" }, "Step then"),
    element("td"),
  );
}

/** Nothing if the plan is empty. */
export function planSection(replay: Replay): HTMLElement[] {
  if (replay.plan.length === 0) return [];
  const rows = replay.plan.map((_, index) => planRow(replay, index));
  const table = element("table", {}, element("thead", {}, planHeadings(replay)), element("tbody", {}, ...rows));
  const doubts = element("span", { class: "muted" }, doubtWords(replay.totals));
  const summary = element("summary", {}, "What this assumes. ", doubts);
  const details = element("details", {}, summary, assumptionList(replay));
  return [element("section", { class: "plan", "aria-label": "Plan" }, table, details)];
}
