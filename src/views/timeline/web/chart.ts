// Holds the chart's state, and turns each change of it into a layout and a drawing.
import { prepareCanvas } from "@report/canvas";
import { clamp, largest, toggled } from "@report/collections";
import { element } from "@report/dom";
import { Frames } from "@report/frames";
import { currentTheme, onThemeChange } from "@report/theme";
import { type Range, Viewport } from "@report/viewport";
import { DetailStore, itemsIn, type Lane, LaneType } from "./detail";
import type { Culprit } from "./diagnosis";
import { drawChart, headHeight } from "./draw_chart";
import { labelsWidth } from "./draw_labels";
import { drawMarks, type Marks } from "./draw_marks";
import { type Group, groupSpans } from "./groups";
import { LABELLED_HEIGHT, layOut, type Row } from "./layout";
import type { Run, Span, Stage, Worker } from "./run";
import type { Scene } from "./scene";
import type { Matches } from "./search";
import type { Settings, View } from "./settings";
import { rowOf, type Target, targetRange } from "./targets";

/** What to bring into view. Whatever is left out stays as it is. */
export interface Focus {
  time?: Range;
  stage?: Stage;
  worker?: Worker;
}

const LOWEST_PLOT = 56;
const WIDEST_LABELS = 0.4; // of the chart

export class Chart {
  readonly canvas = element("canvas", {
    role: "img",
    "aria-label": "Gantt chart of the stages on each rank",
  });
  private readonly overlay = element("canvas", { class: "overlay" });
  private readonly content = element(
    "div",
    {},
    element("div", { class: "canvases" }, this.canvas, this.overlay),
  );
  /** Scrolls like any element, while the canvases stay in place and draw only the rows in view. */
  readonly node = element("div", { class: "chart", tabindex: "0" }, this.content);

  readonly store = new DetailStore(() => {
    this.isLayoutStale = true;
    this.frames.request();
  });
  readonly viewport: Viewport;
  private groups: Group[];
  private marks: Marks = {};
  private matches: Matches | null = null;
  private theme = currentTheme();
  private geometry: Pick<Scene, "layout" | "left" | "top" | "height"> | undefined;
  private isLayoutStale = true;
  private readonly frames = new Frames(this.node, () => this.draw());
  private readonly changeListeners: (() => void)[] = [];
  private readonly drawListeners: (() => void)[] = [];

  /** `room` tells how tall the chart may be. */
  constructor(
    readonly run: Run,
    private readonly culprits: Culprit[],
    public settings: Settings,
    private readonly room: () => number,
  ) {
    this.viewport = new Viewport(run.time);
    this.viewport.foldGaps(settings.foldGaps ? run.longGaps : []);
    this.groups = groupSpans(run, settings, culprits);
    this.node.addEventListener("scroll", () => this.changed());
    addEventListener("resize", () => this.change({}));
    onThemeChange(() => {
      this.theme = currentTheme();
      this.frames.request();
    });
  }

  onChange(listener: () => void): void {
    this.changeListeners.push(listener);
  }

  onDraw(listener: () => void): void {
    this.drawListeners.push(listener);
  }

  get scene(): Scene {
    const geometry = this.isLayoutStale || !this.geometry ? this.measure() : this.geometry;
    const { run, store, settings, viewport, theme, matches } = this;
    const [scroll, scale] = [this.node.scrollTop, devicePixelRatio];
    return { ...geometry, run, store, settings, viewport, theme, matches, scroll, scale };
  }

  get view(): View {
    const { settings, viewport } = this;
    return { settings, time: viewport.isZoomed ? viewport.range : null, scroll: this.node.scrollTop };
  }

  async restore({ settings, time, scroll }: View): Promise<void> {
    this.change(settings);
    const open = this.groups.filter((group) => settings.open.has(group.key));
    await Promise.all(open.map((group) => this.decode(group)));
    this.measure();
    if (time) this.viewport.show(time);
    else this.viewport.reset();
    this.node.scrollTop = scroll;
    this.changed();
    this.draw();
  }

  change(patch: Partial<Settings>): void {
    const before = this.settings;
    const settings = (this.settings = { ...before, ...patch });
    if (settings.rows !== before.rows || settings.hidden !== before.hidden)
      this.groups = groupSpans(this.run, settings, this.culprits);
    if (settings.foldGaps !== before.foldGaps)
      this.viewport.foldGaps(settings.foldGaps ? this.run.longGaps : []);
    this.isLayoutStale = true;
    this.changed();
  }

  /** To call after moving the viewport. */
  changed(): void {
    for (const listener of this.changeListeners) listener();
    this.frames.request();
  }

  highlight(matches: Matches | null): void {
    this.matches = matches;
    this.marks.found = undefined;
    this.isLayoutStale = true; // the result can take a line of the toolbar
    this.frames.request();
  }

  mark(marks: Marks): void {
    this.marks = { ...this.marks, ...marks };
    const { scene } = this;
    const { moment, hovered, found } = this.marks;
    // Even a blank canvas costs time in every frame that it is laid over the chart.
    this.overlay.hidden =
      (moment ?? hovered ?? found ?? this.settings.measured ?? this.settings.marked) === null;
    if (!this.overlay.hidden) drawMarks(this.contextOf(this.overlay, scene), scene, this.marks);
  }

  /** Shows or hides a group's streams and threads. */
  toggle(group: Group): void {
    const wasThin = this.makeReadable();
    this.change({ open: toggled(this.settings.open, group.key) });
    if (wasThin) this.scrollTo(this.scene.layout.heads.find((row) => row.group === group));
  }

  /** `margin` is the room on either side, as a share of the time. */
  focus({ time, stage, worker }: Focus, margin = 0.05): void {
    if (stage && this.settings.hidden.has(stage.name))
      this.change({ hidden: toggled(this.settings.hidden, stage.name) });
    if (worker) this.makeReadable();
    if (time) this.viewport.show(time, margin);
    const fits = (span: Span) =>
      (span.stage === stage || !stage) &&
      (span.worker === worker || !worker) &&
      (!time || (span.start <= time.end && span.end >= time.start));
    const row = this.scene.layout.rows.find(
      (candidate) => candidate.kind === "spans" && candidate.track.some(fits),
    );
    this.marks.found = undefined;
    if (stage ?? worker) this.scrollTo(row);
    this.node.scrollIntoView({ block: "nearest" });
    this.changed();
  }

  /** Zooms to a span or an event, opening its worker if need be. */
  async reveal(target: Target): Promise<void> {
    const time = targetRange(target);
    if ("span" in target) {
      this.focus({ time, stage: target.span.stage, worker: target.span.worker });
    } else {
      await this.openAt(time, (span) => span.capture === target.lane.capture);
      this.viewport.show(time, 2);
    }
    this.marks.found = target;
    this.scrollTo(rowOf(this.scene.layout, target));
    this.changed();
  }

  /** Zooms to device work that a stage launched, and scrolls to the stream on which it starts. */
  async revealWork(time: Range, stage: Stage, worker: Worker): Promise<void> {
    const group = await this.openAt(time, (span) => span.stage === stage && span.worker === worker);
    this.viewport.show(time, 1);
    const distance = (lane: Lane) => {
      const [from, to] = itemsIn(lane, { start: time.start, end: time.start });
      return Math.min(...lane.items.start.subarray(from, to).map((start) => Math.abs(start - time.start)));
    };
    const streams = this.scene.layout.rows.flatMap((row) =>
      row.kind === "lane" && row.group === group
        ? row.lanes.filter((lane) => lane.type === LaneType.Stream).map((lane) => ({ row, lane }))
        : [],
    );
    this.scrollTo(largest(streams, ({ lane }) => -distance(lane))?.row);
    this.changed();
  }

  /** Shows the streams and threads below the nearest of the chosen spans. */
  private async openAt(time: Range, isChosen: (span: Span) => boolean): Promise<Group | undefined> {
    const distance = (span: Span) => Math.max(0, span.start - time.end, time.start - span.end);
    const span = largest(this.run.spans.filter(isChosen), (one) => -distance(one));
    if (!span) return undefined;
    this.focus({ stage: span.stage, worker: span.worker });
    const group = rowOf(this.scene.layout, { span })?.group;
    if (group) await this.decode(group);
    if (group && !this.settings.open.has(group.key)) this.toggle(group);
    this.measure();
    return group;
  }

  private async decode(group: Group): Promise<void> {
    await Promise.all(group.tracks.flat().map((span) => this.store.lanes(span.capture)));
  }

  /** Returns whether the rows had been too thin to tell one worker from the next. */
  private makeReadable(): boolean {
    const isThin = this.scene.layout.trackHeight < LABELLED_HEIGHT;
    if (isThin) this.change({ size: "readable" });
    return isThin;
  }

  scrollTo(row: Row | undefined): void {
    const { scroll, height } = this.scene;
    if (!row || (row.top >= scroll && row.top + row.height <= scroll + height)) return;
    this.node.scrollTop = row.top - height / 3;
  }

  private measure(): NonNullable<typeof this.geometry> {
    const top = headHeight(this.run);
    const room = this.room() - top;
    const layout = layOut(this.groups, this.settings, room, this.store);
    const height = clamp(Math.round(layout.height), LOWEST_PLOT, room);
    this.node.style.height = `${top + height}px`;
    this.content.style.height = `${top + Math.max(height, Math.round(layout.height))}px`;
    const width = this.node.clientWidth;
    const ruler = prepareCanvas(element("canvas"), 1, 1, 1);
    const left = Math.min(labelsWidth(ruler, this.groups, layout.rows), Math.round(width * WIDEST_LABELS));
    this.viewport.width = Math.max(1, width - left);
    // Kernels can run before the first stage or after the last.
    for (const { items, first, last } of layout.rows.flatMap((row) =>
      row.kind === "lane" ? row.lanes : [],
    )) {
      if (first < last) this.viewport.include({ start: items.start[first], end: items.reach[last - 1] });
    }
    this.isLayoutStale = false;
    return (this.geometry = { layout, left, top, height });
  }

  private contextOf(canvas: HTMLCanvasElement, { left, top, height, scale }: Scene) {
    return prepareCanvas(canvas, left + this.viewport.width, top + height, scale);
  }

  private draw(): void {
    const { scene } = this;
    drawChart(this.contextOf(this.canvas, scene), scene);
    for (const listener of this.drawListeners) listener();
    this.frames.drawn(this.store.isBusy);
  }
}
