import { prepareCanvas } from "@report/canvas";
import { clamp, largest } from "@report/collections";
import { element } from "@report/dom";
import { startHistoryEntry } from "@report/fragment";
import { bringIntoView } from "@report/place";
import { currentTheme, onThemeChange } from "@report/theme";
import { drawChart, namesWidth } from "./draw_chart";
import { AXIS_HEIGHT, markBox, rowsWithin, spreadCells, stackRows } from "./layout";
import { isSum, type Run } from "./run";
import { scaleFor } from "./scale";
import type { Scene } from "./scene";
import { type Cell, nearestCell, NO_FILTERS, type Settings, shownLayers } from "./settings";

/** The heatmap. Its canvas stays in place while a tall block scrolls behind it, so only rows on screen are drawn. */
export class Chart {
  readonly canvas = element("canvas", { role: "img", "aria-label": "Loads by layer and expert" });
  private readonly hoverMark = element("div", { class: "mark", hidden: "" });
  private readonly pinMark = element("div", { class: "mark pinned", hidden: "" });
  private readonly screen = element("div", { class: "screen" }, this.canvas, this.hoverMark, this.pinMark);
  private readonly content = element("div", {}, this.screen);
  readonly node = element("div", { class: "chart", tabindex: "0", "aria-busy": "false" }, this.content);
  private readonly listeners: (() => void)[] = [];
  scene: Scene;
  /** The reader's cell, or the one that stands in for it among the rows shown. */
  private chosen: Cell | undefined;

  /** `room` is the height that the chart may take. */
  constructor(
    readonly run: Run,
    public settings: Settings,
    private readonly room: () => number,
  ) {
    const layout = spreadCells(stackRows([], "fit", 1), 0, 1);
    const scale = scaleFor(run, [], settings);
    const theme = currentTheme();
    this.scene = { run, layout, scale, theme, worst: undefined, scroll: 0, height: 0, pixelRatio: 1 };
    this.node.addEventListener("scroll", () => this.draw());
    addEventListener("resize", () => this.change({}));
    onThemeChange(() => this.change({}));
  }

  get pinned(): Cell | undefined {
    const { worst } = this.scene;
    return this.chosen ?? (worst && { layer: worst, expert: worst.hottest });
  }

  /** The first and their count; null while all rows fit. */
  get rowsOnScreen(): [number, number] | null {
    const { layout, scroll, height } = this.scene;
    const [first, end] = rowsWithin(layout, scroll, scroll + height);
    return layout.height > height + 1 ? [first, end - first] : null;
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  change(changes: Partial<Settings>): void {
    const settings = (this.settings = { ...this.settings, ...changes });
    const layers = shownLayers(this.run, settings);
    this.chosen = settings.pinned ? nearestCell(layers, settings.pinned) : undefined;
    const room = Math.floor(this.room()) - AXIS_HEIGHT;
    const rows = stackRows(layers, settings.size, room);
    const wholeHeight = Math.ceil(rows.height - 1e-6);
    const height = Math.min(room, wholeHeight);
    // Set first, because a scroll bar takes from the width.
    this.node.style.height = `${height + AXIS_HEIGHT}px`;
    this.content.style.height = `${wholeHeight + AXIS_HEIGHT}px`;
    const names = namesWidth(prepareCanvas(this.canvas, 1, 1, 1), rows);
    this.scene = {
      ...this.scene,
      layout: spreadCells(rows, names, this.node.clientWidth),
      scale: scaleFor(this.run, layers, settings),
      worst: largest(layers, (layer) => layer.maxVio),
      theme: currentTheme(),
      height,
      pixelRatio: devicePixelRatio,
    };
    if (Object.keys(changes).length > 0) this.scrollToPin();
    this.draw();
    for (const listener of this.listeners) listener();
  }

  /** Chooses a cell among the rows shown, and scrolls to it. */
  pin(cell: Cell): void {
    this.settings = { ...this.settings, pinned: cell };
    this.chosen = cell;
    this.scrollToPin();
    this.place(this.pinMark, cell);
    for (const listener of this.listeners) listener();
  }

  /** If the chosen cell is among these rows, it stays in view in a lower window too. */
  scrollToRows(first: number, count: number): void {
    const { tops, layers } = this.scene.layout;
    this.node.scrollTop = tops.at(first) ?? 0;
    if (this.chosen && layers.slice(first, first + count).includes(this.chosen.layer)) this.scrollToPin();
  }

  /** Leads from elsewhere on the page to a cell, with the filters given and no others. */
  reveal(cell: Cell, filters: Partial<Settings>): void {
    startHistoryEntry();
    const rows = isSum(cell.layer.band) ? "sum" : "rank";
    // A change from step to step would not show the load that the reader asked for.
    const measure = this.settings.measure === "change" ? "ratio" : this.settings.measure;
    this.change({ ...NO_FILTERS, rows, measure, ...filters, pinned: cell });
    bringIntoView(this.node.parentElement);
    this.node.focus({ preventScroll: true });
  }

  hover(cell: Cell | undefined): void {
    this.place(this.hoverMark, cell);
  }

  private scrollToPin(): void {
    const { layout, height } = this.scene;
    if (!this.chosen) return;
    const top = layout.tops[layout.layers.indexOf(this.chosen.layer)];
    this.node.scrollTop = clamp(this.node.scrollTop, top + layout.rowHeight - height, top);
  }

  private draw(): void {
    const scene = (this.scene = { ...this.scene, scroll: Math.round(this.node.scrollTop) });
    const height = scene.height + AXIS_HEIGHT;
    drawChart(prepareCanvas(this.canvas, scene.layout.width, height, scene.pixelRatio), scene);
    this.hover(undefined);
    this.place(this.pinMark, this.pinned);
  }

  private place(mark: HTMLElement, cell: Cell | undefined): void {
    const box = cell && markBox(this.scene, cell);
    mark.hidden = !box;
    if (box)
      [mark.style.left, mark.style.top, mark.style.width, mark.style.height] = box.map(
        (length) => `${length}px`,
      );
  }
}
