// Where the time of the mean step went, and of each step.
import { largest } from "@report/collections";
import { button, element } from "@report/dom";
import { counted, duration, integer, percent, shortened } from "@report/format";
import { Tooltip, tooltipNote, tooltipTitle } from "@report/tooltip";
import type { Chart } from "./chart";
import type { StepShares } from "./diagnosis";
import { longestPause, showEvidence } from "./evidence";
import { type Breakdown, breakdowns, lengthOf, meanParts, type Part, wallOf } from "./waterfall_parts";

const MOST_STEP_ROWS = 4;
const MOST_STEP_COLUMNS = 250;

/** CSS lays it along a row or up a column. */
function placed(node: HTMLElement, color: string, from: number, size: number, whole: number): HTMLElement {
  node.style.setProperty("--color", color);
  node.style.setProperty("--from", `${(100 * from) / whole}%`);
  node.style.setProperty("--size", `${(100 * size) / whole}%`);
  return node;
}

function startsOf(parts: Part[]): number[] {
  let reach = 0;
  return parts.map((part) => (reach += part.time) - part.time);
}

class Waterfall {
  private readonly tooltip = new Tooltip();

  constructor(private readonly chart: Chart) {}

  /** A row for each part, which starts where the one above it ends. */
  meanRows(parts: Part[], whole: number, name: string): HTMLElement {
    const starts = startsOf(parts);
    const rows = parts.map((part, i) => {
      const row = element(
        "button",
        { type: "button", class: "fall-row" },
        element("span", { class: "name" }, shortened(part.label, 60)),
        element("span", { class: "track" }, ...this.bars(element("span"), part, starts[i], whole)),
        element("span", { class: "number" }, part.time > 0 ? duration(part.time) : "0"),
        element("span", { class: "number muted" }, percent(part.time, whole)),
      );
      return this.leading(row, part, whole, name);
    });
    return element("div", { class: "fall", role: "group", "aria-label": name }, ...rows);
  }

  stepRows(all: Breakdown[], longest: number): HTMLElement {
    const rows = all.map((breakdown) => {
      const { step } = breakdown;
      const show = () => showEvidence(this.chart, { time: step, stage: null, worker: null });
      return element(
        "div",
        { class: "fall-row" },
        button(`step ${step.number}`, show, { class: "link name" }),
        this.stack(breakdown, longest),
        element("span", { class: "number" }, duration(lengthOf(step))),
      );
    });
    return element("div", { class: "fall", role: "group", "aria-label": "Each step" }, ...rows);
  }

  /** Where steps are too many for a column each, a column shows the longest of its neighbours. */
  stepColumns(all: Breakdown[], longest: number): HTMLElement {
    const each = Math.ceil(all.length / MOST_STEP_COLUMNS);
    const shown = Array.from({ length: Math.ceil(all.length / each) }, (_, i) =>
      largest(all.slice(i * each, (i + 1) * each), ({ step }) => lengthOf(step)),
    );
    const columns = shown.flatMap((breakdown) => (breakdown ? [this.stack(breakdown, longest)] : []));
    const what = each > 1 ? `A column is the longest of ${integer(each)} steps` : "A column per step";
    const caption = [
      `step ${all[0].step.number}`,
      `${what}, up to ${duration(longest)}`,
      `step ${all[all.length - 1].step.number}`,
    ];
    return element(
      "div",
      { role: "group", "aria-label": "Each step" },
      element("div", { class: columns.length > 80 ? "columns dense" : "columns" }, ...columns),
      element("div", { class: "caption muted" }, ...caption.map((text) => element("span", {}, text))),
    );
  }

  private stack({ step, parts }: Breakdown, longest: number): HTMLElement {
    const [starts, name] = [startsOf(parts), `step ${step.number}`];
    const bars = parts.flatMap((part, i) => {
      const segment = element("span", { role: "button", "aria-label": `${part.label} in ${name}` });
      return this.bars(segment, part, starts[i], longest).map((bar) =>
        this.leading(bar, part, lengthOf(step), name),
      );
    });
    return element("span", { class: "track" }, ...bars);
  }

  /** The part's own time, and beside it the time that it shares with other stages. */
  private bars(segment: HTMLElement, part: Part, from: number, whole: number): HTMLElement[] {
    segment.classList.add("segment");
    const own = placed(segment, part.color, from, part.time, whole);
    if (part.overlap <= 0) return [own];
    const shared = element("span", { class: "overlap" });
    placed(
      shared,
      part.color,
      from >= part.overlap ? from - part.overlap : from + part.time,
      part.overlap,
      whole,
    );
    return part.time > 0 ? [own, shared] : [shared];
  }

  /** Makes the node explain the part, and lead to it. */
  private leading(node: HTMLElement, part: Part, whole: number, name: string): HTMLElement {
    node.addEventListener("pointermove", (event) => this.tooltip.show(describe(part, whole, name), event));
    node.addEventListener("pointerleave", () => this.tooltip.hide());
    node.addEventListener("click", () => {
      this.tooltip.hide();
      const isPause = part.what === "no stage" || part.what === "outside work";
      const time = isPause ? longestPause(this.chart.run, part.step) : part.extent;
      showEvidence(this.chart, {
        time,
        stage: typeof part.what === "number" ? part.what : null,
        worker: null,
      });
    });
    return node;
  }
}

function describe(part: Part, whole: number, name: string): HTMLElement[] {
  const share = `${duration(part.time)}, ${percent(part.time, whole)} of ${name} (${duration(whole)})`;
  const overlap = `It runs for ${duration(wallOf(part))}, but ${duration(part.overlap)} of that overlaps another stage.`;
  return [
    tooltipTitle(shortened(part.label, 200)),
    element("div", {}, share),
    ...(part.overlap > 0 ? [element("div", {}, overlap)] : []),
    tooltipNote(`Click to show it in step ${part.step.number}.`),
  ];
}

/** Nothing where it would have only one bar. */
export function waterfall(chart: Chart, steps: StepShares[]): HTMLElement | undefined {
  const section = element("section", { class: "waterfall", "aria-label": "Step waterfall" });
  if (steps.length === 0) return undefined;
  const all = breakdowns(chart.run, steps);
  const lengths = all.map(({ step }) => lengthOf(step));
  const mean = lengths.reduce((sum, length) => sum + length, 0) / all.length;
  if (!(mean > 0)) return undefined;
  const [view, parts] = [new Waterfall(chart), meanParts(all)];
  const isOne = all.length === 1;
  if (isOne && parts.length <= 1) return undefined;
  const title = isOne ? `Step ${all[0].step.number}` : `Mean of ${counted(all.length, "step")}`;
  const key = parts.some((part) => part.overlap > 0) ? "stripes overlap another stage, and count once" : "";
  section.append(element("h2", {}, `${title}: ${duration(mean)}`, element("span", { class: "muted" }, key)));
  // One row of 100% would say nothing.
  if (parts.length > 1) section.append(view.meanRows(parts, mean, isOne ? "the step" : "the mean step"));
  const longest = lengths.reduce((most, length) => Math.max(most, length));
  if (!isOne)
    section.append(
      all.length > MOST_STEP_ROWS ? view.stepColumns(all, longest) : view.stepRows(all, longest),
    );
  return section;
}
