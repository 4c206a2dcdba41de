// Holds the state of the chart, and turns each change of it into a drawing.
import { AXIS_HEIGHT } from "@report/axis";
import { prepareCanvas } from "@report/canvas";
import { clamp } from "@report/collections";
import { element } from "@report/dom";
import { Frames } from "@report/frames";
import { currentTheme, onThemeChange } from "@report/theme";
import { Viewport } from "@report/viewport";
import { type Iteration, type Ops, type Rank, readOps, type Schedule } from "./data";
import { drawChart } from "./draw_chart";
import { type Layout, layOut, panelsWithin } from "./layout";
import { LEFT, RIGHT, type Scene } from "./scene";
import type { Settings, View } from "./settings";

const room = () => Math.max(300, innerHeight - 170);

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
  private hovered: number | null = null;
  private readonly ops = new Map<Iteration, Map<Rank, Ops>>();
  private readonly requested = new Set<Iteration>();
  private readonly frames = new Frames(this.node, () => this.draw());
  private readonly listeners: (() => void)[] = [];

  constructor(
    readonly schedule: Schedule,
    public settings: Settings,
  ) {
    this.scroller.addEventListener("scroll", () => this.frames.request());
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
    return { settings: this.settings, time: this.viewport.isZoomed ? this.viewport.range : null };
  }

  restore({ settings, time }: View): void {
    this.settings = settings;
    this.layout = layOut(this.schedule.runs, settings, room() * (settings.rows === "fit" ? 1 : 0.75));
    this.viewport.setExtent({ start: 0, end: this.layout.extent });
    if (time) this.viewport.show(time);
    this.draw();
    this.changed();
  }

  /** Keeps the zoom, so that the same stretch of two iterations can be compared. */
  change(patch: Partial<Settings>): void {
    this.restore({ settings: { ...this.settings, ...patch }, time: this.view.time });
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
    if (this.requested.has(iteration)) return;
    this.requested.add(iteration);
    void readOps(iteration).then((ops) => {
      this.ops.set(iteration, ops);
      this.frames.request();
    });
  }

  private draw(): void {
    const { schedule, settings, layout, viewport, scroller, ops } = this;
    const height = clamp(layout.height, 2 * AXIS_HEIGHT, room());
    scroller.style.height = `${AXIS_HEIGHT + height}px`;
    this.content.style.height = `${AXIS_HEIGHT + Math.max(height, layout.height)}px`;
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
