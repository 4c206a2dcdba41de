// Folds a path to what a line of pixels can show, as ../png/path_marks.cpp does. Lengths are pixels.
import { clamp } from "@report/collections";

export interface PlacedLeg {
  left: number;
  right: number;
  y: number;
  isInferred: boolean;
}

/** A column in which the path changes rows. */
export interface PathLink {
  x: number;
  top: number;
  bottom: number;
}

export interface PathMarks {
  /** At least a pixel wide. */
  strokes: PlacedLeg[];
  links: PathLink[];
}

const FAINTEST = 0.1;
const ROOM_FOR_FULL_STRENGTH = 40;

/** The leg at `from`, and if that is narrower than a pixel, the next such ones in its column. */
function columnAt(legs: PlacedLeg[], from: number): PlacedLeg[] {
  const isWithin = ({ left, right }: PlacedLeg) => right - left < 1 && Math.floor(left) === Math.floor(legs[from].left);
  let to = from;
  while (to < legs.length && isWithin(legs[to])) to++;
  return legs.slice(from, Math.max(to, from + 1));
}

function strokeOf(column: PlacedLeg[]): PlacedLeg {
  const widths = new Map<number, number>();
  let widest = column[0];
  for (const leg of column) {
    const width = (widths.get(leg.y) ?? 0) + leg.right - leg.left;
    widths.set(leg.y, width);
    if (width > (widths.get(widest.y) ?? 0)) widest = leg;
  }
  const left = Math.floor(widest.left);
  return { ...widest, left, right: Math.max(Math.floor(widest.right), left + 1) };
}

function appendStroke(strokes: PlacedLeg[], next: PlacedLeg): void {
  const last = strokes.at(-1);
  if (last?.y === next.y && last.isInferred === next.isInferred && last.left <= next.left && next.left <= last.right)
    last.right = Math.max(last.right, next.right);
  else strokes.push(next);
}

function appendLink(links: PathLink[], x: number, top: number, bottom: number): void {
  if (top === bottom) return;
  const last = links.at(-1);
  if (last?.x === x) [last.top, last.bottom] = [Math.min(last.top, top), Math.max(last.bottom, bottom)];
  else links.push({ x, top, bottom });
}

/** Of the legs within one column, the row with most of their time gets the stroke, and the link reaches all. */
export function pathMarks(legs: PlacedLeg[]): PathMarks {
  const marks: PathMarks = { strokes: [], links: [] };
  let y = legs.at(0)?.y ?? 0;
  for (let from = 0; from < legs.length; ) {
    const column = columnAt(legs, from);
    const stroke = strokeOf(column);
    appendStroke(marks.strokes, stroke);
    for (const leg of column) {
      appendLink(marks.links, stroke.left, Math.min(y, leg.y), Math.max(y, leg.y));
      y = leg.y;
    }
    from += column.length;
  }
  return marks;
}

/** Links that stand close together fade to a wash, or they would bury the bars. */
export function linkOpacity(links: PathLink[], index: number): number {
  // The wider side counts, so that a pair of links, there and back, stays strong.
  const room = (other: number) =>
    other >= 0 && other < links.length ? Math.abs(links[other].x - links[index].x) : ROOM_FOR_FULL_STRENGTH;
  return clamp(Math.max(room(index - 1), room(index + 1)) / ROOM_FOR_FULL_STRENGTH, FAINTEST, 1);
}
