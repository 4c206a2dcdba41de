// A bar for each iteration's time, and a line of bars for each run. A click picks the iteration.
import { type Context, fitText, prepareCanvas } from "@report/canvas";
import { clamp, groupBy, toggled } from "@report/collections";
import { element } from "@report/dom";
import { duration, shortened } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import { titled } from "@report/table_parts";
import { currentTheme } from "@report/theme";
import { Tooltip, tooltipTable, tooltipTitle } from "@report/tooltip";
import type { Chart } from "./chart";
import { type Run, typicalOf } from "./data";
import { chosenIterations, iterationNumbers } from "./settings";
import { pct, timeText } from "./words";

const NAMES = 130;
const NUMBERS = 18;
const WIDEST_SLOT = 60;
const GAP = 6;
/** Times the typical iteration. Longer bars are cut, as a slow first one would flatten all others. */
const CEILING = 1.5;

class IterationChart {
  readonly canvas = element("canvas", { role: "img", "aria-label": "The time of each iteration" });
  readonly node = element("div", { class: "iterations" }, this.canvas);
  private readonly numbers: number[];
  private readonly places: Map<number, number>;
  private readonly lineHeight: number;
  /** By time axis. */
  private readonly ceilings = new Map<number, number>();
  private slot = 1;

  constructor(
    private readonly chart: Chart,
    private readonly runs: Run[],
  ) {
    this.numbers = iterationNumbers(runs);
    this.places = new Map(this.numbers.map((number, i) => [number, i]));
    this.lineHeight = clamp(Math.floor(100 / runs.length), 32, 64);
    for (const [axis, own] of groupBy(runs, (run) => run.axis)) {
      const longest = own
        .flatMap((run) => run.iterations)
        .reduce((most, { time }) => Math.max(most, time), 1);
      this.ceilings.set(
        axis,
        Math.min(longest, CEILING * Math.max(1, ...own.map((run) => typicalOf(run).time))),
      );
    }
  }

  numberAt({ offsetX }: MouseEvent): number | undefined {
    return this.numbers[Math.floor((offsetX - NAMES) / this.slot)];
  }

  describe(number: number): HTMLElement[] {
    const rows = this.runs.flatMap((run) =>
      run.iterations
        .filter((iteration) => iteration.number === number)
        .map((iteration) => [
          shortened(run.name, 40),
          timeText(run, iteration),
          `bubble ${pct(iteration.bubblePct)}`,
        ]),
    );
    return [tooltipTitle(`Iteration ${number}`), tooltipTable(rows)];
  }

  draw(): void {
    const [width, bottom] = [this.node.clientWidth, this.lineHeight * this.runs.length];
    const context = prepareCanvas(this.canvas, width, bottom + NUMBERS, devicePixelRatio);
    this.slot = clamp((width - NAMES - 10) / this.numbers.length, 1e-3, WIDEST_SLOT);
    this.runs.forEach((run, i) => this.drawRun(context, run, (i + 1) * this.lineHeight));
    context.fillStyle = currentTheme().muted;
    context.textAlign = "left";
    context.fillText("iteration", 0, bottom + NUMBERS / 2 + 1);
    context.textAlign = "center";
    const every = Math.ceil((10 + 8 * String(this.numbers.at(-1)).length) / this.slot);
    for (let i = 0; i < this.numbers.length; i += every) {
      context.fillText(String(this.numbers[i]), NAMES + (i + 0.5) * this.slot, bottom + NUMBERS / 2 + 1);
    }
  }

  private drawRun(context: Context, run: Run, bottom: number): void {
    const { slot, chart } = this;
    const ceiling = this.ceilings.get(run.axis) ?? 1;
    const theme = currentTheme();
    const tallest = this.lineHeight - GAP;
    const chosen = new Set(chart.settings.hidden.has(run.name) ? [] : chosenIterations(run, chart.settings));
    context.textAlign = "left";
    context.fillStyle = theme.text;
    context.fillText(fitText(context, run.name, NAMES - 8), 0, bottom - 20);
    context.fillStyle = theme.muted;
    const { slow, time } = typicalOf(run);
    context.fillText(slow ? "all slow" : `typically ${duration(time)}`, 0, bottom - 6);
    context.textAlign = "center";
    // Bars may share a pixel, so those that matter come last.
    const weights = run.iterations.map((iteration) => ({
      iteration,
      weight: chosen.has(iteration) ? 2 : Number(iteration.slow),
    }));
    for (const { iteration, weight } of weights.sort((a, b) => a.weight - b.weight)) {
      const left = NAMES + (this.places.get(iteration.number) ?? 0) * slot;
      const [width, height] = [
        Math.max(1, slot - (slot > 5 ? 2 : 0)),
        Math.max(1, tallest * Math.min(1, iteration.time / ceiling)),
      ];
      context.fillStyle = [theme.line, theme.isDark ? "#8a6a22" : "#f0cb7e", theme.accent][weight];
      context.fillRect(left, bottom - height, width, height);
      context.fillStyle = theme.page;
      if (iteration.time > ceiling) context.fillRect(left, bottom - height + 4, width, 2);
      context.fillStyle = weight === 2 ? theme.page : theme.text;
      if (slot >= 46 && height >= 15)
        context.fillText(duration(iteration.time), left + width / 2, bottom - 8, width - 2);
    }
  }
}

/** Nothing when no run has several iterations. */
export function iterationChart(chart: Chart): HTMLElement[] {
  const runs = chart.schedule.runs.filter((run) => run.iterations.length > 1);
  if (runs.length === 0) return [];
  const bars = new IterationChart(chart, runs);
  const tooltip = new Tooltip();
  chart.onSettings(() => bars.draw());
  bars.canvas.addEventListener("pointermove", (event) => {
    const number = bars.numberAt(event);
    if (number === undefined) tooltip.hide();
    else tooltip.show(bars.describe(number), event);
  });
  bars.canvas.addEventListener("pointerleave", () => tooltip.hide());
  bars.canvas.addEventListener("click", (event) => {
    const number = bars.numberAt(event);
    if (number === undefined) return;
    const shown = runs.flatMap((run) => chosenIterations(run, chart.settings).map((each) => each.number));
    const adds = event.shiftKey || event.ctrlKey || event.metaKey;
    const numbers = adds ? [...toggled(new Set(shown), number)].sort((a, b) => a - b) : [number];
    startHistoryEntry();
    chart.change({ iterations: numbers.length ? numbers : "typical" });
  });
  return [
    titled("Iteration times", "click to pick one, Shift+click to stack more; slow ones are amber", bars.node),
  ];
}
