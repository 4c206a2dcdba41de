// The picture of a leak: a column for what is still allocated after each step, over all captures.
import { bytes, signedBytes } from "@report/bytes";
import { button, element } from "@report/dom";
import { counted } from "@report/format";
import { titled } from "@report/table_parts";
import type { StepPeak } from "../figures";
import type { Fault } from "./capture";
import { type Chart, summaryOf } from "./chart";

const MOST_COLUMNS = 60;

/** Evenly spread, with the first and the last. */
function thinned(steps: StepPeak[]): StepPeak[] {
  if (steps.length <= MOST_COLUMNS) return steps;
  const stride = (steps.length - 1) / (MOST_COLUMNS - 1);
  return Array.from({ length: MOST_COLUMNS }, (_, i) => steps[Math.round(i * stride)]);
}

function column(chart: Chart, step: StepPeak, first: StepPeak, whole: number): HTMLElement {
  const growth = step.heldAfter - first.heldAfter;
  const words =
    `After step ${step.step}: ${bytes(step.heldAfter)}` + (growth ? `, ${signedBytes(growth)}` : "");
  const node = button(
    "",
    () => void chart.jump({ capture: step.lastCapture, step: step.step, isAtEnd: true }),
    {
      title: words,
      "aria-label": words,
    },
  );
  const bar = element("span", { class: "bar" });
  bar.style.height = `${Math.max(1, (44 * growth) / whole)}px`;
  node.append(
    element("span", { class: "amount" }, signedBytes(growth)),
    bar,
    element("span", { class: "number" }, element("span", { class: "amount" }, "step "), String(step.step)),
  );
  return node;
}

export function growthSection(chart: Chart, leak: Fault): HTMLElement {
  const { device } = summaryOf(chart.rank, leak.capture);
  const growing = new Set(leak.growingSteps);
  const all = chart.rank.steps.filter((step) => step.device === device && growing.has(step.step));
  const [first, last, shown] = [all[0], all[all.length - 1], thinned(all)];
  const note =
    `Still allocated after each step, beyond the ${bytes(first.heldAfter)} after step ${first.step}. ` +
    `It reaches ${signedBytes(last.heldAfter - first.heldAfter)} after step ${last.step}.` +
    (shown.length < all.length ? ` ${shown.length} of ${counted(all.length, "step")} are drawn.` : "");
  const columns = shown.map((step) => column(chart, step, first, last.heldAfter - first.heldAfter));
  return titled("Growth from step to step", note, element("div", { class: "growth" }, ...columns));
}
