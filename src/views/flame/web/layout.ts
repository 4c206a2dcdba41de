// Where the boxes stand, apart from painting them.
import type { Box, Graph } from "./boxes";

/** What fills the width: a box, or its children without the `skipped` widest. */
export interface Zoom {
  box: Box;
  skipped: number | null;
}

export interface Cell {
  /** "above" leads to the zoomed box, "gap" stands for many of those, "narrow" for children too thin to see. */
  kind: "box" | "above" | "gap" | "narrow";
  /** For "narrow", the parent. */
  box: Box;
  /** For "narrow", how many wider children come first. */
  skipped: number;
  x: number;
  width: number;
}

export interface Layout {
  rows: Cell[][];
  /** Whether there may be rows beyond those asked for. */
  isCut: boolean;
}

const NARROWEST = 2;
const ANCESTORS_SHOWN = 4;
const SPREAD_AT_ONCE = 100;
/** The width of the box that leads to the next page. It is not to scale. */
const REST_SHARE = 0.12;

/** A row each for the nearest ancestors and the root, so that a deep zoom still starts on screen. */
function ancestorRows({ box }: Zoom, root: Box, width: number): Cell[][] {
  const row = (kind: Cell["kind"], shown: Box) => [{ kind, box: shown, skipped: 0, x: 0, width }];
  const rows = [];
  for (let above = box.parent; above; above = above.parent) {
    if (rows.length === ANCESTORS_SHOWN && above.depth > 1)
      return [row("above", root), row("gap", above), ...rows];
    rows.unshift(row("above", above));
  }
  return rows;
}

export function sumFrom(boxes: Box[], first: number, side: Graph["side"]): number {
  let sum = 0;
  for (let i = first; i < boxes.length; i++) sum += boxes[i][side];
  return sum;
}

function addChildren(row: Cell[], graph: Graph, parent: Cell, scale: number): void {
  const children = graph.children(parent.box);
  let x = parent.x;
  for (let i = 0; i < children.length; i++) {
    const width = children[i][graph.side] * scale;
    if (width < NARROWEST) {
      row.push({
        kind: "narrow",
        box: parent.box,
        skipped: i,
        x,
        width: sumFrom(children, i, graph.side) * scale,
      });
      return;
    }
    row.push({ kind: "box", box: children[i], skipped: 0, x, width });
    x += width;
  }
}

/** Narrow frames that are spread out go in pages: the first ones become visible, and the rest is one box again. */
function spread(graph: Graph, box: Box, skipped: number, width: number): { row: Cell[]; scale: number } {
  const children = graph.children(box);
  const end = Math.min(children.length, skipped + SPREAD_AT_ONCE);
  const rest = end < children.length ? width * REST_SHARE : 0;
  const scale = (width - rest) / sumFrom(children.slice(skipped, end), 0, graph.side);
  const row: Cell[] = [];
  let x = 0;
  for (let i = skipped; i < end; x += children[i++][graph.side] * scale)
    row.push({ kind: "box", box: children[i], skipped: 0, x, width: children[i][graph.side] * scale });
  if (rest > 0) row.push({ kind: "narrow", box, skipped: end, x, width: rest });
  return { row, scale };
}

export function layOut(graph: Graph, zoom: Zoom, width: number, mostRows: number): Layout {
  const { box, skipped } = zoom;
  const rows = ancestorRows(zoom, graph.root, width);
  let row: Cell[] = [{ kind: "box", box, skipped: 0, x: 0, width }];
  let scale = width / box[graph.side];
  if (skipped !== null) {
    rows.push([{ ...row[0], kind: "above" }]);
    ({ row, scale } = spread(graph, box, skipped, width));
  }
  while (row.length > 0 && rows.length < mostRows) {
    rows.push(row);
    const next: Cell[] = [];
    for (const cell of row) if (cell.kind !== "narrow") addChildren(next, graph, cell, scale);
    row = next;
  }
  return { rows, isCut: row.length > 0 };
}
