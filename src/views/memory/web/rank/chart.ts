// Holds the state of the curves and the rows below them, and turns each change of it into a drawing.
import { prepareCanvas } from "@report/canvas";
import { clamp, largest } from "@report/collections";
import { element } from "@report/dom";
import { Frames } from "@report/frames";
import { currentTheme, onThemeChange } from "@report/theme";
import { type Range, Viewport } from "@report/viewport";
import { type Capture, type CaptureSummary, type Rank, readCapture } from "./capture";
import { drawCurves } from "./draw_curves";
import { drawRows } from "./draw_rows";
import { layoutKey } from "./filters";
import { highestMoment, type Live, liveAt } from "./holders";
import { Lanes } from "./lanes";
import { chosenMoment, ROW_HEIGHT, type Scene } from "./scene";
import { FRESH_CAPTURE, NO_FILTERS, type Settings, type View } from "./settings";

const TALLEST_CONTENT = 8e6; // browsers cannot lay out much more, so beyond it a pixel of scrolling moves further
const MANY_BLOCKS = 100_000;
const LAYOUT_DELAY_MS = 150; // with many blocks, typing or dragging a filter lays them out only once it pauses

export function summaryOf({ captures, peakCapture }: Rank, id: number | null): CaptureSummary {
  const withId = (wanted: number | null) => captures.find((capture) => capture.id === wanted);
  return withId(id) ?? withId(peakCapture) ?? captures[0];
}

export class Chart {
  readonly curves = element("canvas", {
    role: "img",
    "aria-label": "Allocated and reserved memory over time",
  });
  readonly rows = element("canvas", { role: "img", "aria-label": "Gantt chart of the blocks' lifetimes" });
  private readonly content = element("div", {}, this.rows);
  /** Scrolls like any element, while its canvas stays in place and draws only the rows in view. */
  readonly scroller = element("div", { class: "rows", tabindex: "0" }, this.content);
  readonly node = element("div", { class: "chart" });

  readonly viewport: Viewport;
  /** As last drawn. */
  scene!: Scene;
  private lanes: Lanes;
  private laidOut: string;
  private layoutTimer = 0;
  private known: Live | undefined;
  private wanted: CaptureSummary;
  private readonly frames = new Frames(this.node, () => this.draw());
  private readonly changeListeners: (() => void)[] = [];
  private readonly drawListeners: (() => void)[] = [];

  constructor(
    readonly rank: Rank,
    public capture: Capture,
    public settings: Settings,
  ) {
    this.wanted = capture;
    this.viewport = new Viewport({ start: 0, end: capture.length });
    this.lanes = new Lanes(capture, settings);
    this.laidOut = layoutKey(settings);
    const redraw = () => this.frames.request();
    this.scroller.addEventListener("scroll", redraw);
    addEventListener("resize", redraw);
    onThemeChange(redraw);
  }

  onChange(listener: () => void): void {
    this.changeListeners.push(listener);
  }

  onDraw(listener: () => void): void {
    this.drawListeners.push(listener);
  }

  /** At the chosen moment. It is the same object until the moment or the capture changes. */
  get live(): Live {
    const time = chosenMoment(this);
    return this.known?.time === time ? this.known : (this.known = liveAt(this.capture, time));
  }

  get view(): View {
    const { capture, settings, viewport, rank } = this;
    const time = viewport.isZoomed ? viewport.range : null;
    return { capture: capture.id === rank.peakCapture ? null : capture.id, settings, time };
  }

  async restore({ capture, settings, time, stage }: View): Promise<void> {
    if (!(await this.load(summaryOf(this.rank, capture)))) return;
    const { blocks, length, spans } = this.capture;
    const block = settings.block !== null && settings.block < blocks.size.length ? settings.block : null;
    this.settings = { ...settings, block, moment: settings.moment && clamp(settings.moment, 0, length) };
    const ofStage = spans.filter((span) => this.rank.stages[span.stage].name === stage);
    const span = largest(ofStage, ({ allocated }) => allocated);
    if (span) this.chooseMoment(highestMoment(this.capture, span));
    if (time) this.viewport.show(time);
    else this.viewport.reset();
    this.followBlock();
  }

  /** Goes to another capture; with `range`, to the highest level within it. */
  async open(id: number, range?: Range): Promise<void> {
    const settings = id === this.capture.id ? this.settings : { ...this.settings, ...FRESH_CAPTURE };
    await this.restore({ capture: id, settings, time: null });
    if (!range || this.capture.id !== id) return;
    this.viewport.show(range, 0.05);
    this.chooseMoment(highestMoment(this.capture, range));
  }

  change(patch: Partial<Settings>): void {
    this.settings = { ...this.settings, ...patch };
    clearTimeout(this.layoutTimer);
    if (this.capture.blocks.size.length < MANY_BLOCKS) this.layOut();
    else this.layoutTimer = setTimeout(() => this.layOut(), LAYOUT_DELAY_MS);
    this.changed();
  }

  /** Null is the peak. The view follows, if the moment lies outside it. */
  chooseMoment(time: number | null): void {
    const { viewport, capture } = this;
    const x = viewport.x(time ?? capture.peakTime);
    if (x < 0 || x > viewport.width) viewport.pan(x - viewport.width / 2);
    this.change({ moment: time === capture.peakTime ? null : time });
  }

  /** Leads from a table to the blocks that pass these filters and no others, and selects the first. */
  reveal(filters: Partial<Settings>): void {
    this.settings = { ...this.settings, ...NO_FILTERS, ...filters };
    this.layOut();
    this.settings.block = this.lanes.order.at(0) ?? null;
    if (this.lanes.during(this.viewport.range).length === 0) this.viewport.reset();
    this.followBlock();
    this.scroller.scrollIntoView({ block: "nearest" });
  }

  /** Draws at once, and scrolls the selected block's row into view. */
  followBlock(): void {
    this.layOut();
    this.changed();
    this.draw();
    const { block } = this.settings;
    const { rows, rowsHeight, scroll } = this.scene;
    const top = block === null ? -1 : rows.indexOf(this.lanes.laneOf(block)) * ROW_HEIGHT;
    if (top < 0 || (top >= scroll && top + ROW_HEIGHT <= scroll + rowsHeight)) return;
    this.scroller.scrollTop = (top - rowsHeight / 2) / this.scrollGain(rows);
  }

  /** To call after moving the viewport. */
  changed(): void {
    for (const listener of this.changeListeners) listener();
    this.frames.request();
  }

  /** False if the reader has asked for another capture meanwhile. */
  private async load(summary: CaptureSummary): Promise<boolean> {
    this.wanted = summary;
    if (summary.id === this.capture.id) return true;
    this.node.setAttribute("aria-busy", "true");
    const capture = await readCapture(summary);
    if (this.wanted !== summary) return false;
    [this.capture, this.known, this.laidOut] = [capture, undefined, ""];
    this.viewport.setExtent({ start: 0, end: capture.length });
    return true;
  }

  private layOut(): void {
    const key = layoutKey(this.settings);
    if (key === this.laidOut) return;
    [this.lanes, this.laidOut] = [new Lanes(this.capture, this.settings), key];
    this.scroller.scrollTop = 0;
    this.frames.request();
  }

  private scrollGain(rows: Uint32Array): number {
    const room = this.scroller.clientHeight;
    return Math.max(1, (rows.length * ROW_HEIGHT - room) / (TALLEST_CONTENT - room));
  }

  private draw(): void {
    const { capture, settings, viewport, lanes, scroller } = this;
    const [width, rowsHeight] = [scroller.clientWidth, scroller.clientHeight];
    const left = Math.round(clamp(width * 0.26, 80, 300));
    viewport.width = Math.max(1, width - left);
    const rows = lanes.during(viewport.range);
    this.content.style.height = `${clamp(rows.length * ROW_HEIGHT, rowsHeight, TALLEST_CONTENT)}px`;
    const scroll = Math.round(scroller.scrollTop * this.scrollGain(rows));
    const curvesHeight = Math.round(clamp(innerHeight * 0.3, 200, 420));
    const [stages, theme, scale] = [this.rank.stages, currentTheme(), devicePixelRatio];
    const geometry = { scale, left, curvesHeight, rowsHeight, scroll };
    this.scene = { ...geometry, capture, stages, settings, viewport, theme, lanes, rows };
    drawCurves(prepareCanvas(this.curves, width, curvesHeight, scale), this.scene);
    drawRows(prepareCanvas(this.rows, width, rowsHeight, scale), this.scene);
    for (const listener of this.drawListeners) listener();
    const isSettled = this.laidOut === layoutKey(settings) && this.wanted.id === capture.id;
    this.frames.drawn(!isSettled);
  }
}
