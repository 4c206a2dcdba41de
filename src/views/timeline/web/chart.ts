// Holds the chart's state, and turns each change of it into a layout and a drawing.
import { prepareCanvas } from "@report/canvas";
import { clamp, largest, toggled } from "@report/collections";
import { element } from "@report/dom";
import { Frames } from "@report/frames";
import { bringIntoView } from "@report/place";
import { currentTheme, onThemeChange } from "@report/theme";
import { type Range, Viewport } from "@report/viewport";
import { DetailStore, itemsIn, type Lane, LaneType } from "./detail";
import type { Culprit } from "./diagnosis";
import { drawChart, headHeight } from "./draw_chart";
import { labelsWidth } from "./draw_labels";
import { drawMarks, type Marks } from "./draw_marks";
import { type Group, groupSpans, nearestGroup, nearestSpan } from "./groups";
import { LABELLED_HEIGHT, layOut, type Row } from "./layout";
import { anchorRow, counterpart, rowPlace, scrollFor, shareOf } from "./row_place";
import type { Run, Span, Stage, Worker } from "./run";
import type { Scene } from "./scene";
import type { Match, Matches } from "./search";
import type { Settings, View } from "./settings";
import { rowOf } from "./targets";

/** What to bring into view. Whatever is left out stays as it is. */
export interface Focus {
  time?: Range;
  stage?: Stage;
  worker?: Worker;
}

/** The settings that move rows, or the chart's own height. */
const MOVE_ROWS = ["rows", "size", "hidden", "query"] as const;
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
  readonly node = element(
    "div",
    {
      class: "chart",
      tabindex: "0",
      role: "group",
      "aria-label": "Rows: the arrow keys choose one, and Enter opens it",
    },
    this.content,
  );

  readonly store = new DetailStore(() => {
    this.isLayoutStale = true;
    this.changed();
  });
  readonly viewport: Viewport;
  private groups: Group[];
  private marks: Marks = {};
  private matches: Matches | null = null;
  private found: Match | undefined;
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
    addEventListener("resize", () => this.keepingPlace(() => this.apply({})));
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
    const { run, store, settings, viewport, theme, matches, found } = this;
    const [scroll, scale] = [this.node.scrollTop, devicePixelRatio];
    return { ...geometry, run, store, settings, viewport, theme, matches, found, scroll, scale };
  }

  get view(): View {
    const { settings, viewport } = this;
    return { settings, time: viewport.isZoomed ? viewport.range : null, scroll: rowPlace(this.scene) };
  }

  get openGroups(): Group[] {
    return this.groups.filter((group) => this.settings.open.has(group.key));
  }

  async restore({ settings, time, scroll }: View): Promise<void> {
    this.apply(settings);
    await Promise.all(this.openGroups.map((group) => this.decode(group)));
    this.measure();
    if (time) this.viewport.show(time);
    else this.viewport.reset();
    const row = scroll && this.scene.layout.rows.at(scroll.row);
    this.node.scrollTop = row ? scrollFor(this.scene, row, scroll.share) : 0;
    this.changed();
    this.draw();
  }

  /** The row that the reader is looking at stays in view, and opened workers stay open. */
  change(patch: Partial<Settings>): void {
    const differs = (key: keyof Settings) => key in patch && patch[key] !== this.settings[key];
    const all = {
      ...(differs("query") && { match: null }),
      ...(differs("rows") && { open: this.openAfter({ ...this.settings, ...patch }) }),
      ...patch,
    };
    if (MOVE_ROWS.some(differs)) this.keepingPlace(() => this.apply(all));
    else this.apply(all);
  }

  private openAfter(settings: Settings): Set<string> {
    const open = this.openGroups;
    const groups = open.length > 0 ? groupSpans(this.run, settings, this.culprits) : [];
    const time = this.viewport.range;
    return new Set(
      open.flatMap((group) => nearestGroup(groups, group, time, settings.marked?.stage)?.key ?? []),
    );
  }

  private keepingPlace(change: () => void): void {
    const before = this.scene;
    const anchor = anchorRow(before);
    change();
    if (!anchor || (anchor === before.layout.rows[0] && before.scroll < 1 && !before.settings.marked)) return;
    const row = counterpart(this.scene, this.groups, anchor, before.layout);
    if (!row) return;
    const share = shareOf(before, anchor);
    this.node.scrollTop = scrollFor(
      this.scene,
      row,
      row.height === anchor.height ? share : clamp(share, 0, 1),
    );
  }

  private apply(patch: Partial<Settings>): void {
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
    this.isLayoutStale = true; // the result can take another line
    this.frames.request();
  }

  /** Draws a frame around the current match. */
  frame(found: Match | undefined): void {
    this.found = found;
    this.frames.request();
  }

  mark(marks: Marks): void {
    this.marks = { ...this.marks, ...marks };
    const { scene } = this;
    const { moment, hovered, cursor } = this.marks;
    // Even a blank canvas costs time in every frame that it is laid over the chart.
    this.overlay.hidden =
      (moment ?? hovered ?? cursor ?? this.found ?? this.settings.measured ?? this.settings.marked) === null;
    if (!this.overlay.hidden) drawMarks(this.contextOf(this.overlay, scene), scene, this.marks);
  }

  /** Shows or hides a group's streams and threads, and scrolls to them. */
  async toggle(group: Group): Promise<void> {
    this.change({ open: toggled(this.settings.open, group.key) });
    this.showGroup(group);
    if (!this.settings.open.has(group.key)) return;
    await this.decode(group);
    this.measure();
    this.showGroup(group);
  }

  /** Scrolls to as many of its rows as fit, at a height that can be read. */
  showGroup(group: Group): void {
    this.makeReadable();
    const rows = this.scene.layout.rows.filter((row) => row.group === group);
    this.scrollTo(rows.at(0), rows.at(-1));
    bringIntoView(this.node);
  }

  /** `margin` is the room on either side, as a share of the time. */
  focus({ time, stage, worker }: Focus, margin = 0.05): void {
    if (stage) this.unhide(stage);
    if (worker) this.makeReadable();
    if (time) this.viewport.show(time, margin);
    const fits = (span: Span) =>
      (span.stage === stage || !stage) &&
      (span.worker === worker || !worker) &&
      (!time || (span.start <= time.end && span.end >= time.start));
    const row = this.scene.layout.rows.find(
      (candidate) => candidate.kind === "spans" && candidate.track.some(fits),
    );
    if (stage ?? worker) this.scrollTo(row);
    bringIntoView(this.node);
    this.changed();
  }

  /** Zooms to device work that a stage launched, and scrolls to the stream on which it starts. */
  async revealWork(time: Range, stage: Stage, worker: Worker): Promise<void> {
    const span = nearestSpan(
      this.run.spans.filter((one) => one.stage === stage && one.worker === worker),
      time,
    );
    const group = span && (await this.open(span));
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

  /** Shows the streams and threads below a span. */
  async open(span: Span): Promise<Group | undefined> {
    this.unhide(span.stage);
    const group = rowOf(this.scene.layout, { span })?.group;
    if (!group) return undefined;
    await this.decode(group);
    if (this.settings.open.has(group.key)) this.showGroup(group);
    else await this.toggle(group);
    return group;
  }

  private unhide({ name }: Stage): void {
    if (this.settings.hidden.has(name)) this.change({ hidden: toggled(this.settings.hidden, name) });
  }

  private async decode(group: Group): Promise<void> {
    await Promise.all(group.tracks.flat().map((span) => this.store.lanes(span.capture)));
  }

  /** If the rows are too thin to tell one worker from the next. */
  private makeReadable(): void {
    if (this.scene.layout.trackHeight < LABELLED_HEIGHT) this.change({ size: "readable" });
  }

  /** Brings the rows from `first` to `last` into view, or else as many as fit from `first` on. */
  scrollTo(first: Row | undefined, last = first): void {
    if (!first || !last) return;
    const { scroll, height } = this.scene;
    const [top, bottom] = [first.top, last.top + last.height];
    if (top >= scroll && bottom <= scroll + height) return;
    const isNear = top >= scroll && top < scroll + height;
    const spare = Math.max(0, height - (bottom - top));
    this.node.scrollTop = Math.ceil(top - (isNear ? spare : spare / 3));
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
