// The graph, in a box that scrolls. The canvas is only as tall as that box, and holds the rows on screen.
import { type Context, prepareCanvas } from "@report/canvas";
import { button, element } from "@report/dom";
import { fragmentWriter, readFragment, stayInHistoryEntry } from "@report/fragment";
import { PICTURE_SCALE } from "@report/picture";
import { currentTheme, onThemeChange } from "@report/theme";
import { Tooltip } from "@report/tooltip";
import type { Box } from "./boxes";
import { type Explorer, NO_FILTERS, SCOPE } from "./explorer";
import { jump, NO_ZOOM, zoomTo } from "./jumps";
import { type Cell, layOut } from "./layout";
import { paintRow, ROW_HEIGHT } from "./paint";
import { emptyText } from "./scope";
import { cellTooltip } from "./tooltips";

/** Rows laid out beyond the screen. Most graphs end within them, and then their height is known exactly. */
const ROWS_AHEAD = 200;

export class Chart {
  private readonly canvas = element("canvas", { role: "img", "aria-label": "Flame graph" });
  private readonly outline = element("div", { class: "outline", hidden: "" });
  private readonly sheet = element("div", { class: "sheet" }, this.canvas, this.outline);
  private readonly empty = element("p", { class: "empty" });
  readonly node = element("div", { class: "graph", tabindex: "0" }, this.sheet, this.empty);
  private readonly tooltip = new Tooltip();
  private rows: Cell[][] = [];
  private isCut = false;

  constructor(private readonly explorer: Explorer) {}

  /** To call once the node is in the page. */
  start(): void {
    const { explorer, node, canvas } = this;
    explorer.follow(() => this.arrange(), [...SCOPE, "widths"]);
    explorer.follow(() => this.restart(), ["view", "inside", "zoom"]);
    explorer.follow(() => this.explainEmptiness(), SCOPE);
    this.restoreRow();
    explorer.follow(() => this.draw(), ["compare", "search", "function"]);
    onThemeChange(() => this.draw());
    new ResizeObserver(() => this.arrange()).observe(node);
    node.addEventListener("scroll", () => this.scrolled());
    const row = () => Math.round(node.scrollTop / ROW_HEIGHT);
    node.addEventListener(
      "scroll",
      fragmentWriter(() => ({ row: row() > 0 ? [String(row())] : [] })),
    );
    node.addEventListener("keydown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => this.point(event));
    canvas.addEventListener("pointerleave", () => this.unpoint());
    canvas.addEventListener("click", (event) => this.click(event));
  }

  /** Scrolls to the row that the URL has at the top. */
  restoreRow(): void {
    this.node.scrollTop = Number(readFragment().get("row")) * ROW_HEIGHT;
  }

  /** The rows on screen, for a saved picture. */
  picture(): Context {
    return this.paint(element("canvas"), PICTURE_SCALE);
  }

  private get rowsToBottom(): number {
    return Math.ceil((this.node.scrollTop + innerHeight) / ROW_HEIGHT);
  }

  private explainEmptiness(): void {
    const showAll = button("Show the whole profile", () => jump(this.explorer, NO_FILTERS));
    this.empty.replaceChildren(emptyText(this.explorer), " ", showAll);
  }

  private restart(): void {
    this.node.scrollTop = 0;
    this.arrange();
  }

  private scrolled(): void {
    if (this.isCut && this.rowsToBottom > this.rows.length) this.arrange();
    else this.draw();
  }

  private arrange(): void {
    const { graph, zoom, profile } = this.explorer;
    this.empty.hidden = graph.root[graph.side] > 0;
    this.sheet.hidden = !this.empty.hidden;
    const layout = layOut(graph, zoom, this.node.clientWidth, this.rowsToBottom + ROWS_AHEAD);
    [this.rows, this.isCut] = [layout.rows, layout.isCut];
    const deepest = this.rows[this.rows.length - 1][0];
    const unseen = this.isCut ? profile.depth - deepest.box.depth : 0;
    this.sheet.style.height = `${(this.rows.length + unseen) * ROW_HEIGHT}px`;
    this.draw();
  }

  private draw(): void {
    this.unpoint();
    this.paint(this.canvas, devicePixelRatio);
  }

  private paint(canvas: HTMLCanvasElement, scale: number): Context {
    const { scrollTop, clientWidth, clientHeight } = this.node;
    const height = Math.min(clientHeight, this.sheet.offsetHeight);
    const context = prepareCanvas(canvas, clientWidth, Math.max(1, height), scale);
    const theme = currentTheme();
    const end = Math.min(this.rows.length, Math.ceil((scrollTop + height) / ROW_HEIGHT));
    for (let row = Math.floor(Math.max(0, scrollTop) / ROW_HEIGHT); row < end; row++)
      paintRow(context, this.explorer, this.rows[row], row * ROW_HEIGHT - scrollTop, theme);
    return context;
  }

  private cellAt({ offsetX, offsetY }: MouseEvent): { row: number; cell: Cell | undefined } {
    const row = Math.floor(Math.max(0, offsetY + this.node.scrollTop) / ROW_HEIGHT);
    const cell = this.rows.at(row)?.find(({ x, width }) => offsetX >= x && offsetX < x + Math.max(1, width));
    return { row, cell };
  }

  private point(event: PointerEvent): void {
    const { row, cell } = this.cellAt(event);
    if (!cell) {
      this.unpoint();
      return;
    }
    const place = { left: `${cell.x}px`, top: `${row * ROW_HEIGHT}px`, width: `${cell.width}px` };
    Object.assign(this.outline.style, place, { height: `${ROW_HEIGHT - 1}px` });
    this.outline.hidden = false;
    this.canvas.style.cursor = "pointer";
    this.tooltip.show(cellTooltip(this.explorer, cell), event);
  }

  private unpoint(): void {
    this.outline.hidden = true;
    this.canvas.style.cursor = "";
    this.tooltip.hide();
  }

  private click(event: MouseEvent): void {
    const { cell } = this.cellAt(event);
    if (cell) zoomTo(this.explorer, cell.box, cell.kind === "narrow" ? cell.skipped : null);
  }

  private neighbour(key: string): Box | undefined {
    const { graph, zoom } = this.explorer;
    if (key === "ArrowUp") return (zoom.skipped === null ? zoom.box.parent : zoom.box) ?? undefined;
    if (key === "ArrowDown") return graph.children(zoom.box)[zoom.skipped ?? 0];
    const siblings = zoom.box.parent ? graph.children(zoom.box.parent) : [];
    return siblings[siblings.indexOf(zoom.box) + (key === "ArrowLeft" ? -1 : 1)];
  }

  private press(event: KeyboardEvent): void {
    if (!event.key.startsWith("Arrow") || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const box = this.neighbour(event.key);
    if (event.repeat) stayInHistoryEntry();
    if (box) zoomTo(this.explorer, box);
    else if (event.key === "ArrowUp") jump(this.explorer, NO_ZOOM);
  }
}
