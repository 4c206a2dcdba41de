// The table of all runs, each with a small chart.
import { prepareCanvas } from "@report/canvas";
import { clamp, groupBy } from "@report/collections";
import { settingChoice } from "@report/controls";
import { button, element } from "@report/dom";
import { percent, shortened } from "@report/format";
import { type Column, countColumn, sortableTable, withValues } from "@report/table";
import { stageLabel } from "@report/table_parts";
import { currentTheme } from "@report/theme";
import { barsOf, ceilingOf, giantLimit } from "./bars";
import type { Run } from "./data";
import { clippedAt, drawBars, drawClippedHeights, type Stack } from "./draw_bars";
import { SCALES } from "./settings";
import type { State } from "./state";
import { secondsColumn } from "./tables";
import { amount, time } from "./words";

const MOST_KEYS = 24;
const MANY_RUNS = 10; // among which a giant run is clipped as a giant step is
const FIGURE_WIDTH = 110;
const WIDEST_SLOT = 40;

/** Draws a run's chart only once it is scrolled into sight. */
class SmallCharts {
  private readonly canvases = new Map<Run, HTMLCanvasElement>();
  private readonly stacks = new Map<Run, Stack>();
  private readonly height: number;
  private width = 0;
  /** Of the scale that all share. */
  ceiling = 0;

  private readonly observer = new IntersectionObserver((entries) => {
    for (const [run, canvas] of this.canvases) {
      if (entries.some(({ target, isIntersecting }) => isIntersecting && target === canvas))
        this.draw(run, canvas);
    }
  });

  constructor(
    private readonly state: State,
    choose: (run: Run) => void,
  ) {
    const { runs } = state.log;
    this.height = clamp(Math.floor(200 / runs.length), 32, 90);
    for (const run of runs) {
      const canvas = element("canvas", { role: "img", "aria-label": `The steps of ${run.name}` });
      canvas.addEventListener("click", () => choose(run));
      this.canvases.set(run, canvas);
    }
  }

  canvasOf(run: Run): HTMLElement | string {
    return this.canvases.get(run) ?? "";
  }

  refresh(width: number): void {
    this.width = width;
    this.observer.disconnect();
    for (const [run, canvas] of this.canvases) {
      this.stacks.set(run, this.stackOf(run));
      canvas.style.width = `${this.width}px`;
      canvas.style.height = `${this.height}px`;
      this.observer.observe(canvas);
    }
    const ceilings = Float64Array.from(this.stacks.values(), ({ bars, ceiling }) =>
      bars.length ? ceiling : 0,
    );
    const mayClip = ceilings.length >= MANY_RUNS && this.state.settings.height === "clip";
    const limit = mayClip ? giantLimit(ceilings) : Infinity;
    this.ceiling = Math.max(...ceilings.filter((ceiling) => ceiling <= limit));
  }

  private stackOf(run: Run): Stack {
    const { hidden, height } = this.state.settings;
    const [count, layers] = [run.numbers.length, run.layers.filter(({ name }) => !hidden.has(name))];
    const bars = barsOf(
      layers,
      { first: 0, last: count - 1 },
      Math.max(1, Math.ceil(count / this.width)),
      count,
    );
    const slot = Math.min(WIDEST_SLOT, this.width / count);
    return {
      layers,
      bars,
      ...clippedAt(bars, ceilingOf(bars, height === "clip")),
      lit: "",
      x: (index) => index * slot,
    };
  }

  private draw(run: Run, canvas: HTMLCanvasElement): void {
    const { width, height } = this;
    const own = this.stacks.get(run);
    if (!own) return;
    const stack =
      this.state.settings.scale === "one" ? { ...own, ...clippedAt(own.bars, this.ceiling) } : own;
    const plot = {
      context: prepareCanvas(canvas, width, height, devicePixelRatio),
      theme: currentTheme(),
      width,
      height,
    };
    drawBars(plot, stack);
    if (height > 60) drawClippedHeights(plot, stack);
    this.observer.unobserve(canvas);
  }
}

function colorKey(runs: Run[]): HTMLElement {
  const layers = runs.flatMap((run) => run.layers.filter(({ total }) => total > 0.01 * run.whole));
  const keys = [...groupBy(layers, ({ color }) => color)].slice(0, MOST_KEYS).map(([color, same]) => {
    return stageLabel({ name: [...new Set(same.map(({ name }) => name))].join(", "), color });
  });
  return element("div", { class: "key" }, ...keys);
}

function figureColumns(): Column<Run>[] {
  const largestPart = ({ shares: [first], whole }: Run) =>
    whole > 0 ? `${shortened(first.name, 24)} ${percent(first.seconds, whole)}` : null;
  return [
    countColumn("Steps", ({ numbers }) => numbers.length),
    secondsColumn("Time", ({ whole }) => whole || null),
    secondsColumn("Median step", ({ typicalStep }) => typicalStep),
    {
      title: "Tokens/s/device",
      value: (run) => run.throughput,
      cell: (run) => amount(run.throughput ?? 0),
      isNumber: true,
    },
    { title: "Largest part", value: largestPart },
    {
      title: "End",
      value: ({ end }) => end || null,
      cell: ({ end, failed }) => element("span", failed ? { class: "bad" } : {}, end),
    },
  ];
}

export function runsSection(state: State, choose: (run: Run) => void): HTMLElement {
  const { runs } = state.log;
  const charts = new SmallCharts(state, choose);
  const nameButton = (run: Run) => button(run.name, () => choose(run), { class: "link", title: run.name });
  const figures = withValues(figureColumns(), runs);
  const buttons = new Map(runs.map((run) => [run, nameButton(run)]));
  const columns: Column<Run>[] = [
    { title: "Run", value: ({ name }) => name, cell: (run) => buttons.get(run) ?? "" },
    { title: "Time of each step", value: (run) => run.typicalStep, cell: (run) => charts.canvasOf(run) },
    ...figures,
  ];
  const table = sortableTable(columns, runs, { name: "runs" });
  const scale = element("span", { class: "muted" });
  const look = () => {
    const { hidden, height, scale: chosen } = state.settings;
    return JSON.stringify([[...hidden], height, chosen, innerWidth, devicePixelRatio, currentTheme().isDark]);
  };
  state.onChoice(look, () => {
    charts.refresh(clamp(innerWidth - 260 - FIGURE_WIDTH * figures.length, 180, 900));
    scale.textContent =
      state.settings.scale === "one" && charts.ceiling > 0
        ? `each chart is ${time(charts.ceiling)} high`
        : "";
  });
  state.onRun(() => {
    for (const [run, node] of buttons) node.setAttribute("aria-pressed", String(run === state.run));
    const [row, frame] = [
      buttons.get(state.run)?.closest("tr")?.getBoundingClientRect(),
      table.getBoundingClientRect(),
    ];
    if (row && (row.top < frame.top || row.bottom > frame.bottom))
      table.scrollTop += row.top - frame.top - frame.height / 2;
  });
  const heading = element(
    "div",
    { class: "toolbar" },
    element("h2", {}, "Runs"),
    settingChoice(state, "scale", "Scale", SCALES),
    scale,
    colorKey(runs),
  );
  return element("section", { class: "runs", "aria-label": "Runs" }, heading, table);
}
