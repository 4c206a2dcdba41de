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
  /** Along a row, from the end of a leg to the next link, where clocks that disagree set them apart. */
  bridges: PlacedLeg[];
}

const FAINTEST = 0.1;
const MOST_STRONG_BRIDGES = 10; // of one step
const NEIGHBOURS = 2; // on either side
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

function appendLink(links: PathLink[], next: PathLink): void {
  if (next.top === next.bottom) return;
  const last = links.at(-1);
  if (last?.x === next.x) [last.top, last.bottom] = [Math.min(last.top, next.top), Math.max(last.bottom, next.bottom)];
  else links.push(next);
}

/** By place, since a path goes back and forth where clocks disagree. */
function joinedLinks(all: PathLink[]): PathLink[] {
  const links: PathLink[] = [];
  for (const next of all.sort((left, right) => left.x - right.x)) appendLink(links, next);
  return links;
}

function joinedLines(all: PlacedLeg[]): PlacedLeg[] {
  const lines: PlacedLeg[] = [];
  for (const next of all.sort((a, b) => a.y - b.y || a.left - b.left)) appendStroke(lines, next);
  return lines;
}

/** Of the legs within one column, the row with most of their time gets the stroke, and the link reaches all. */
export function pathMarks(legs: PlacedLeg[]): PathMarks {
  const { strokes, links, bridges }: PathMarks = { strokes: [], links: [], bridges: [] };
  let y = legs.at(0)?.y ?? 0;
  for (let from = 0; from < legs.length; ) {
    const column = columnAt(legs, from);
    const stroke = strokeOf(column);
    appendStroke(strokes, stroke);
    const end = from > 0 ? Math.floor(legs[from - 1].right) : stroke.left;
    const [left, right] = [Math.min(end, stroke.left), Math.max(end, stroke.left)];
    if (right - left > 1) bridges.push({ left, right, y, isInferred: false });
    for (const leg of column) {
      appendLink(links, { x: stroke.left, top: Math.min(y, leg.y), bottom: Math.max(y, leg.y) });
      y = leg.y;
    }
    from += column.length;
  }
  return { strokes, links: joinedLinks(links), bridges: joinedLines(bridges) };
}

/** Many bridges fade too. */
export function bridgeOpacity(count: number): number {
  return clamp(MOST_STRONG_BRIDGES / count, FAINTEST, 1);
}

/** Links that stand close together fade to a wash, or they would bury the bars. */
export function linkOpacity(links: PathLink[], index: number): number {
  if (index < NEIGHBOURS || index + NEIGHBOURS >= links.length) return 1;
  const room = Math.abs(links[index + NEIGHBOURS].x - links[index - NEIGHBOURS].x);
  return clamp(room / ROOM_FOR_FULL_STRENGTH, FAINTEST, 1);
}
