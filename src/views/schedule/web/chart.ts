// Holds the state of the chart, and turns each change of it into a drawing.
import { AXIS_HEIGHT } from "@report/axis";
import { prepareCanvas } from "@report/canvas";
import { clamp } from "@report/collections";
import { element } from "@report/dom";
import { startHistoryEntry } from "@report/fragment";
import { Frames } from "@report/frames";
import { bringIntoView, screenHeight } from "@report/place";
import { currentTheme, onThemeChange } from "@report/theme";
import { Viewport } from "@report/viewport";
import { hasOps, type Iteration, type Ops, type Rank, readOps, type Schedule } from "./data";
import { drawChart } from "./draw_chart";
import { HEADING_HEIGHT, type Layout, layOut, panelsWithin } from "./layout";
import { markedBands } from "./marked";
import { LEFT, RIGHT, type Scene, zoomOn } from "./scene";
import { pixelsOf, revealing, scrollAt } from "./scroll";
import type { Marked, Settings, View } from "./settings";

const room = () => Math.max(300, screenHeight() - 165);

function layoutFor({ runs }: Schedule, settings: Settings): Layout {
  return layOut(runs, settings, room() * (settings.rows === "fit" ? 1 : 0.75) - 2);
}

export class Chart {
  readonly canvas = element("canvas", { role: "img", "aria-label": "Each rank's ops over time" });
  private readonly content = element("div", {}, this.canvas);
  /** Scrolls like any element, while its canvas stays in place and draws only the rows in view. */
  readonly scroller = element("div", { class: "rows", tabindex: "0" }, this.content);
  readonly node = element("div", { class: "chart" }, this.scroller);

  readonly viewport = new Viewport({ start: 0, end: 1 });
  layout!: Layout;
  /** As last drawn. */
  scene!: Scene;
  /** Of the rows in view. */
  private height = 0;
  private hovered: number | null = null;
  private readonly ops = new Map<Iteration, Map<Rank, Ops>>();
  private readonly requested = new Set<Iteration>();
  private readonly frames = new Frames(this.node, () => this.draw());
  private readonly listeners: (() => void)[] = [];

  constructor(
    readonly schedule: Schedule,
    public settings: Settings,
  ) {
    this.scroller.addEventListener("scroll", () => this.changed());
    addEventListener("resize", () => this.change({}));
    onThemeChange(() => this.change({}));
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** For what is costly to refresh, and does not depend on the zoom. */
  onSettings(listener: () => void): void {
    let known: Settings | undefined;
    this.onChange(() => {
      if (known !== this.settings) listener();
      known = this.settings;
    });
  }

  get view(): View {
    const { settings, layout, viewport, scroller, height } = this;
    return {
      settings,
      time: viewport.isZoomed ? viewport.range : null,
      scroll: scrollAt(layout, markedBands(layout, settings.marked), Math.round(scroller.scrollTop), height),
    };
  }

  restore({ settings, time, scroll }: View): void {
    const layout = (this.layout = layoutFor(this.schedule, settings));
    this.settings = settings;
    this.viewport.setExtent({ start: 0, end: layout.axes.at(0)?.extent ?? 1 });
    if (time) this.viewport.show(time);
    const height = (this.height = clamp(layout.height + 2, 2 * AXIS_HEIGHT, room()));
    this.scroller.style.height = `${AXIS_HEIGHT + height}px`;
    this.content.style.height = `${AXIS_HEIGHT + Math.max(height, layout.height + 2)}px`;
    this.scroller.scrollTop = Math.round(
      pixelsOf(layout, markedBands(layout, settings.marked), scroll, height),
    );
    this.draw();
    this.changed();
  }

  /** Keeps the zoom, so that the same stretch of two iterations can be compared. */
  change(patch: Partial<Settings>): void {
    const settings = { ...this.settings, ...patch };
    const first = layoutFor(this.schedule, settings).axes.at(0);
    const time = first ? zoomOn(first.id, this.layout, this.viewport) : null;
    this.restore({ settings, time, scroll: this.view.scroll });
  }

  /** Marks a run or a rank and brings it into view, in `iteration` if the chart has several. */
  goTo(marked: Marked, patch: Partial<Settings> = {}, iteration?: Iteration): void {
    startHistoryEntry();
    const hidden = new Set([...this.settings.hidden].filter((name) => name !== marked.run));
    const isAbsent = !layoutFor(this.schedule, { ...this.settings, hidden }).panels.some(
      ({ run }) => run.name === marked.run,
    );
    this.change({ ...(isAbsent && { iterations: "typical" }), ...patch, hidden, marked });
    const bands = markedBands(this.layout, marked);
    const band = bands.find(({ panel }) => panel.iteration === iteration) ?? bands[0];
    this.scroller.scrollTop = revealing(band, band.panel.top - HEADING_HEIGHT, this.height);
    bringIntoView(this.node.closest("section"));
    this.scroller.focus({ preventScroll: true });
  }

  /** Lights a micro-batch while the pointer is on it. */
  hover(microBatch: number | null): void {
    if (microBatch === this.hovered) return;
    this.hovered = microBatch;
    this.frames.request();
  }

  /** To call after moving the viewport. */
  changed(): void {
    for (const listener of this.listeners) listener();
    this.frames.request();
  }

  private request(iteration: Iteration): void {
    if (!hasOps(iteration) || this.requested.has(iteration)) return;
    this.requested.add(iteration);
    void readOps(iteration).then((ops) => {
      this.ops.set(iteration, ops);
      this.frames.request();
    });
  }

  private draw(): void {
    const { schedule, settings, layout, viewport, scroller, ops, height } = this;
    const [width, scroll, scale] = [scroller.clientWidth, Math.round(scroller.scrollTop), devicePixelRatio];
    viewport.width = Math.max(1, width - LEFT - RIGHT);
    const lit = settings.microBatch ?? this.hovered;
    this.scene = {
      schedule,
      settings,
      layout,
      viewport,
      theme: currentTheme(),
      ops,
      lit,
      height,
      scroll,
      scale,
    };
    drawChart(prepareCanvas(this.canvas, width, AXIS_HEIGHT + height, scale), this.scene);
    for (const { iteration } of panelsWithin(layout, scroll, scroll + height)) this.request(iteration);
    this.frames.drawn(ops.size < this.requested.size);
  }
}
