// Holds the state of the curves and the rows below them, and turns each change of it into a drawing.
import { prepareCanvas } from "@report/canvas";
import { clamp, largest } from "@report/collections";
import { element } from "@report/dom";
import { startHistoryEntry } from "@report/fragment";
import { Frames } from "@report/frames";
import { bringIntoView } from "@report/place";
import { currentTheme, onThemeChange } from "@report/theme";
import { type Range, Viewport } from "@report/viewport";
import { type Capture, type CaptureSummary, type Rank, readCapture } from "./capture";
import { drawCurves } from "./draw_curves";
import { drawRows } from "./draw_rows";
import { layoutKey } from "./filters";
import { highestMoment, type Live, liveAt } from "./holders";
import { Lanes } from "./lanes";
import { chosenMoment, ROW_HEIGHT, type Scene } from "./scene";
import { NO_FILTERS, type Settings, type View } from "./settings";
import { stepRanges } from "./steps";

const TALLEST_CONTENT = 8e6; // browsers cannot lay out much more, so beyond it a pixel of scrolling moves further
const MANY_BLOCKS = 100_000;
const LAYOUT_DELAY_MS = 150; // with many blocks, typing or dragging a filter lays them out only once it pauses

export function summaryOf({ captures, peakCapture }: Rank, id: number | null): CaptureSummary {
  const withId = (wanted: number | null) => captures.find((capture) => capture.id === wanted);
  return withId(id) ?? withId(peakCapture) ?? captures[0];
}

/** Where a link within the page leads: to a capture, and in it to a span or a step. */
export interface Destination {
  capture: number;
  span?: Range;
  step?: number;
  /** Chooses the moment when that ends, and not the one when it peaks. */
  isAtEnd?: boolean;
}

export class Chart {
  readonly curves = element("canvas", {
    role: "img",
    "aria-label": "Allocated and reserved memory over time",
  });
  readonly rows = element("canvas", { role: "img", "aria-label": "Gantt chart of the blocks' lifetimes" });
  private readonly content = element("div", {}, this.rows);
  /** Scrolls like any element, while its canvas stays in place and draws only the rows in view. */
  readonly scroller = element(
    "div",
    { class: "rows", tabindex: "0", role: "group", "aria-label": "Blocks by row" },
    this.content,
  );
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
    this.scroller.addEventListener("scroll", () => this.changed());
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
    const first = Math.round(this.scene.scroll / ROW_HEIGHT);
    const count = Math.floor(this.scene.rowsHeight / ROW_HEIGHT);
    const scroll = first > 0 || settings.block !== null ? { first, count } : null;
    return { capture: capture.id === rank.peakCapture ? null : capture.id, settings, time, scroll };
  }

  async restore({ capture, settings, time, scroll, stage, step }: View): Promise<void> {
    if (!(await this.load(summaryOf(this.rank, capture)))) return;
    const { blocks, length, spans, stages } = this.capture;
    const block = settings.block !== null && settings.block < blocks.size.length ? settings.block : null;
    this.settings = { ...settings, block, moment: settings.moment && clamp(settings.moment, 0, length) };
    if (time) this.viewport.show(time);
    else this.viewport.reset();
    const span = largest(
      spans.filter((one) => stages[one.stage].name === stage),
      ({ allocated }) => allocated,
    );
    if (span) this.zoomTo(span, false);
    if (typeof step === "number") this.zoomTo(stepRanges(this.capture).get(step), true);
    this.drawNow();
    this.scrollToRow(scroll?.first ?? 0);
    // In a lower window, the selected block must not drop out of view.
    const row = this.selectedRow - (scroll?.first ?? 0);
    if (!scroll || (row >= 0 && row < scroll.count)) this.followBlock();
  }

  /** Goes to another capture. The filters stay, as far as they mean something there. */
  async open(id: number): Promise<void> {
    const previous = this.capture;
    if (!(await this.load(summaryOf(this.rank, id)))) return;
    let { settings } = this;
    if (this.capture !== previous) {
      const op = settings.op === null ? -1 : this.capture.names.indexOf(previous.names[settings.op]);
      settings = {
        ...settings,
        op: op < 0 ? null : op,
        stack: null,
        allocatedIn: null,
        moment: null,
        block: null,
      };
    }
    await this.restore({ capture: id, settings, time: null });
  }

  async jump({ capture, span, step, isAtEnd = false }: Destination): Promise<void> {
    startHistoryEntry();
    await this.open(capture);
    if (this.capture.id !== capture) return;
    this.zoomTo(step === undefined ? span : stepRanges(this.capture).get(step), isAtEnd);
    bringIntoView(this.node);
  }

  change(patch: Partial<Settings>): void {
    this.settings = { ...this.settings, ...patch };
    clearTimeout(this.layoutTimer);
    const layOut = () => this.layOut() && this.settings.block !== null && this.followBlock();
    if (this.capture.blocks.size.length < MANY_BLOCKS) layOut();
    else this.layoutTimer = setTimeout(layOut, LAYOUT_DELAY_MS);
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
    startHistoryEntry();
    this.settings = { ...this.settings, ...NO_FILTERS, ...filters };
    this.selectFirst();
    bringIntoView(this.scroller);
  }

  selectFirst(): void {
    this.layOut();
    if (this.lanes.during(this.viewport.range).length === 0) this.viewport.reset();
    this.selectRow(0);
  }

  /** Among the rows in the zoomed time; -1 if no block in them is selected. */
  get selectedRow(): number {
    const { block } = this.settings;
    return block === null ? -1 : this.lanes.during(this.viewport.range).indexOf(this.lanes.laneOf(block));
  }

  /** Selects a row's first block in the zoomed time. */
  selectRow(row: number): void {
    const { range } = this.viewport;
    const rows = this.lanes.during(range);
    const lane = rows.at(clamp(row, 0, rows.length - 1));
    this.settings = {
      ...this.settings,
      block: lane === undefined ? null : this.lanes.blocksIn(lane, range)[0],
    };
    this.followBlock();
  }

  /** Draws at once, and scrolls the selected block's row into view. */
  followBlock(): void {
    this.drawNow();
    const { rowsHeight, scroll } = this.scene;
    const top = this.selectedRow * ROW_HEIGHT;
    if (top < 0 || (top >= scroll && top + ROW_HEIGHT <= scroll + rowsHeight)) return;
    this.scrollToRow(Math.floor((top - rowsHeight / 2) / ROW_HEIGHT));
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
    const capture = await readCapture(summary, this.rank.stages);
    if (this.wanted !== summary) return false;
    [this.capture, this.known, this.laidOut] = [capture, undefined, ""];
    this.viewport.setExtent({ start: 0, end: capture.length });
    return true;
  }

  private zoomTo(range: Range | undefined, isAtEnd: boolean): void {
    if (!range) return;
    this.viewport.show(range, 0.05);
    this.chooseMoment(isAtEnd ? range.end : highestMoment(this.capture, range));
  }

  private drawNow(): void {
    this.layOut();
    this.changed();
    this.draw();
  }

  private scrollToRow(row: number): void {
    this.scroller.scrollTop = (row * ROW_HEIGHT) / this.scrollGain(this.scene.rows);
  }

  /** Whether the rows have changed. */
  private layOut(): boolean {
    const key = layoutKey(this.settings);
    if (key === this.laidOut) return false;
    [this.lanes, this.laidOut] = [new Lanes(this.capture, this.settings), key];
    this.scroller.scrollTop = 0;
    this.frames.request();
    return true;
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
    const [theme, scale] = [currentTheme(), devicePixelRatio];
    const medianPeak = this.rank.faults.find(({ rule }) => rule === "abovePeers")?.medianPeak ?? null;
    const geometry = { scale, left, curvesHeight, rowsHeight, scroll };
    this.scene = { ...geometry, capture, medianPeak, settings, viewport, theme, lanes, rows };
    drawCurves(prepareCanvas(this.curves, width, curvesHeight, scale), this.scene);
    drawRows(prepareCanvas(this.rows, width, rowsHeight, scale), this.scene);
    for (const listener of this.drawListeners) listener();
    const isSettled = this.laidOut === layoutKey(settings) && this.wanted.id === capture.id;
    this.frames.drawn(!isSettled);
  }
}
