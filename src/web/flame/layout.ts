// Where the boxes stand, apart from painting them.
import type { Box, Graph } from "./boxes";

/** What fills the width: a box, or its children without the `skipped` widest. */
export interface Zoom {
  box: Box;
  skipped: number;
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
  for (let i = parent.skipped; i < children.length; i++) {
    const width = children[i][graph.side] * scale;
    // The first of a zoom is always a box, so that each click on the narrow rest gets further.
    if (width < NARROWEST && (i === 0 || i > parent.skipped)) {
      const rest = sumFrom(children, i, graph.side) * scale;
      row.push({ kind: "narrow", box: parent.box, skipped: i, x, width: rest });
      return;
    }
    row.push({ kind: "box", box: children[i], skipped: 0, x, width });
    x += width;
  }
}

export function layOut(graph: Graph, zoom: Zoom, width: number, mostRows: number): Layout {
  const { box, skipped } = zoom;
  const scale = width / (skipped ? sumFrom(graph.children(box), skipped, graph.side) : box[graph.side]);
  const rows = ancestorRows(zoom, graph.root, width);
  let row: Cell[] = [{ kind: skipped ? "above" : "box", box, skipped, x: 0, width }];
  while (row.length > 0 && rows.length < mostRows) {
    rows.push(row);
    const next: Cell[] = [];
    for (const cell of row) if (cell.kind !== "narrow") addChildren(next, graph, cell, scale);
    row = next;
  }
  return { rows, isCut: row.length > 0 };
}
