import { type Context, prepareCanvas } from "@report/canvas";
import { type Content, element } from "@report/dom";
import { integer } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import { attachNavigation, type Navigable, type Point } from "@report/navigation";
import { PICTURE_SCALE } from "@report/picture";
import { currentTheme, onThemeChange } from "@report/theme";
import { Tooltip, tooltipNote, tooltipTable, tooltipTitle } from "@report/tooltip";
import type { Bin, Measure, Op } from "./data";
import { drawPlot } from "./draw_plot";
import type { Explorer } from "./explorer";
import { HEIGHT, LEFT } from "./plot";
import { errorText, figure, measureText, statusLabel } from "./words";

function opTooltip(op: Op): Content[] {
  const rows: Content[][] = [[`Op ${integer(op.index)}`, statusLabel(op.status)]];
  if (op.inputError !== null) rows.push(["Input error", errorText(op.inputError)]);
  if (op.error !== null) rows.push(["Output error", errorText(op.error)]);
  if (op.magnitude !== null) rows.push(["Largest output", figure(op.magnitude)]);
  return [tooltipTitle(op.name), tooltipTable(rows), ...(op.reason ? [tooltipNote(op.reason)] : [])];
}

function binTooltip(bin: Bin, measure: Measure): Content[] {
  const range = bin[measure]?.map((value) => measureText(measure, value)).join(" to ");
  return [
    tooltipTitle(`Ops ${integer(bin.first)} to ${integer(bin.first + bin.count - 1)}, folded`),
    tooltipTable([["Worst", statusLabel(bin.status)], ...(range ? [["Range", range]] : [])]),
  ];
}

export class Chart implements Navigable {
  private readonly canvas = element("canvas", { role: "img", "aria-label": "Ops in recording order" });
  readonly node = element("div", { class: "chart" }, this.canvas);
  private readonly tooltip = new Tooltip();
  private band: [number, number] | null = null;
  private found: Set<Op> | null = null;

  constructor(private readonly explorer: Explorer) {
    explorer.onChange((change) => {
      if (change === "list") this.found = explorer.isSearching ? new Set(explorer.matches()) : null;
      this.draw();
    });
  }

  /** Call it once the explorer has a dump. */
  start(): void {
    attachNavigation(this.canvas, this);
    this.canvas.addEventListener("pointermove", (event) => this.hover(event));
    this.canvas.addEventListener("pointerleave", () => this.tooltip.hide());
    this.canvas.addEventListener("pointerup", () => this.zoomToBand());
    new ResizeObserver(() => this.draw()).observe(this.node);
    onThemeChange(() => this.draw());
  }

  picture(): Context {
    return this.paint(element("canvas"), PICTURE_SCALE);
  }

  get viewport() {
    return this.explorer.plot.viewport;
  }

  pointOf(event: MouseEvent): Point {
    const box = this.canvas.getBoundingClientRect();
    return { x: event.clientX - box.left - LEFT, y: event.clientY - box.top };
  }

  viewportChanged(): void {
    this.tooltip.hide();
    this.explorer.changed("view");
  }

  scrollRows(): void {
    // It has no rows.
  }

  select(from: Point, to: Point): void {
    this.band = [Math.min(from.x, to.x), Math.max(from.x, to.x)];
    this.draw();
  }

  click({ x, y }: Point): void {
    const op = this.explorer.plot.opAt(x, y);
    if (op) this.explorer.select(op);
  }

  private zoomToBand(): void {
    if (!this.band) return;
    startHistoryEntry();
    const { plot } = this.explorer;
    plot.show(plot.indexAt(this.band[0]), plot.indexAt(this.band[1]));
    this.band = null;
    this.viewportChanged();
  }

  private hover(event: PointerEvent): void {
    const { plot } = this.explorer;
    const { x, y } = this.pointOf(event);
    const index = Math.round(plot.indexAt(x));
    const op = plot.opAt(x, y);
    const bin = plot.detail.bins.find(({ first, count }) => index >= first && index < first + count);
    const content = op ? opTooltip(op) : bin && binTooltip(bin, plot.measure);
    if (content && x >= 0 && !event.buttons) this.tooltip.show(content, event);
    else this.tooltip.hide();
  }

  private draw(): void {
    this.paint(this.canvas, devicePixelRatio);
  }

  private paint(canvas: HTMLCanvasElement, scale: number): Context {
    const { plot, selected, overview } = this.explorer;
    const width = Math.max(LEFT + 100, this.node.clientWidth);
    plot.viewport.width = width - LEFT;
    const { band, found } = this;
    const context = prepareCanvas(canvas, width, HEIGHT, scale);
    drawPlot(context, { plot, theme: currentTheme(), limits: overview.limits, selected, found, band });
    return context;
  }
}
