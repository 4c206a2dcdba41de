// Where rows and cells lie, in CSS pixels. y counts from the first row, whatever is scrolled.
import { clamp, firstIndex, groupBy } from "@report/collections";
import type { Band, Layer } from "./run";
import { type Scale, valuesOf } from "./scale";
import type { Cell, Settings } from "./settings";

export const AXIS_HEIGHT = 22;
export const NUMBERS_WIDTH = 34;
export const BARS_GAP = 8;
export const BARS_WIDTH = 56;
export const READABLE_ROW = 16;
const TALLEST_ROW = 36;
const WIDEST_CELL = 160;
const BAND_GAP = 5;
const SMALLEST_MARK = 9;

export interface Panel {
  band: Band;
  layers: Layer[];
  top: number;
  bottom: number;
}

export interface Rows {
  layers: Layer[];
  tops: number[];
  panels: Panel[];
  rowHeight: number;
  height: number;
}

export interface Layout extends Rows {
  experts: number;
  /** Of the cells. */
  left: number;
  right: number;
  cellWidth: number;
  width: number;
}

export function stackRows(layers: Layer[], size: Settings["size"], room: number): Rows {
  const bands = groupBy(layers, (layer) => layer.band);
  const widestGap = bands.size === layers.length ? 1 : BAND_GAP;
  const gap = size === "fit" ? Math.min(widestGap, Math.floor((0.2 * room) / bands.size)) : widestGap;
  // With gaps, each band starts on a whole pixel, or some gaps would vanish. That can cost a pixel per band.
  const between = gap > 0 ? (gap + 1) * (bands.size - 1) : 0;
  const fitting = Math.min(TALLEST_ROW, (room - between) / layers.length);
  const exact = size === "fit" ? fitting : Math.max(fitting, READABLE_ROW);
  const rowHeight = exact >= 4 ? Math.floor(exact) : exact;
  const rows: Rows = { layers, tops: [], panels: [], rowHeight, height: 0 };
  let top = 0;
  for (const [band, own] of bands) {
    for (let i = 0; i < own.length; i++) rows.tops.push(top + i * rowHeight);
    rows.height = top + own.length * rowHeight;
    rows.panels.push({ band, layers: own, top, bottom: rows.height });
    top = gap > 0 ? Math.ceil(rows.height - 1e-6) + gap : rows.height;
  }
  return rows;
}

export function spreadCells(rows: Rows, namesWidth: number, room: number): Layout {
  const experts = rows.layers.reduce((most, layer) => Math.max(most, layer.loads.length), 1);
  const left = Math.round(Math.min(namesWidth, 0.3 * room)) + NUMBERS_WIDTH;
  const cellsWidth = Math.floor(clamp(room - left - BARS_GAP - BARS_WIDTH, 1, experts * WIDEST_CELL));
  const right = left + cellsWidth;
  const width = right + BARS_GAP + BARS_WIDTH;
  return { ...rows, experts, left, right, cellWidth: cellsWidth / experts, width };
}

/** The first row that reaches into `from` to `to`, and the one after the last. */
export function rowsWithin({ tops, rowHeight }: Rows, from: number, to: number): [number, number] {
  const first = firstIndex(0, tops.length, (row) => tops[row] + rowHeight > from);
  return [first, firstIndex(first, tops.length, (row) => tops[row] >= to)];
}

/** The frame around a cell as x, y, width and height on the canvas; none if it is scrolled away. */
export function markBox(
  { layout, scroll, height }: { layout: Layout; scroll: number; height: number },
  cell: Cell,
): number[] | undefined {
  const middle = layout.tops[layout.layers.indexOf(cell.layer)] + layout.rowHeight / 2 - scroll;
  if (!(middle >= 0 && middle <= height)) return undefined;
  const [wide, tall] = [layout.cellWidth, layout.rowHeight].map((size) => Math.max(size, SMALLEST_MARK));
  return [
    layout.left + (cell.expert + 0.5) * layout.cellWidth - wide / 2,
    AXIS_HEIGHT + middle - tall / 2,
    wide,
    tall,
  ];
}

/** Of the cells in one pixel, the one that it shows. Beside the cells, the worst row's hottest expert. */
export function cellAt(layout: Layout, scale: Scale, x: number, y: number): Cell | undefined {
  const { left, right, cellWidth } = layout;
  const isBeside = x < left || x >= right;
  let [best, bestSize]: [Cell | undefined, number] = [undefined, -Infinity];
  const consider = (cell: Cell, size: number) => {
    if (size > bestSize) [best, bestSize] = [cell, size];
  };
  for (const layer of layout.layers.slice(...rowsWithin(layout, y, y + 1))) {
    if (isBeside) {
      consider({ layer, expert: layer.hottest }, layer.maxVio);
      continue;
    }
    const values = valuesOf(layer, scale.measure);
    const end = Math.min(layer.loads.length, (x + 1 - left) / cellWidth);
    for (let expert = Math.floor((x - left) / cellWidth); expert < end; expert++) {
      consider({ layer, expert }, Math.abs(values.at(expert) ?? 0));
    }
  }
  return best;
}
