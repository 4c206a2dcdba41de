// Turns a rank's ops into what can be seen at a given zoom, as the PNG does: see tests/rules/schedule_marks.json.
import { firstIndex } from "@report/collections";
import type { Range } from "@report/viewport";
import { kindOf, type Ops } from "./data";

const NARROW_OP = 2; // pixels
// A mark gathers ops until it reaches both this count and this width, since with only a few ops the shares would vary
// at random from one mark to the next.
const FULL_COUNT = 24;
const FULL_WIDTH = 12; // pixels

/** One op, or neighbours that are each too narrow to see. A bubble of a pixel or more always ends a mark. */
export interface Mark extends Range {
  first: number;
  count: number;
  /** Ops that run at once, as a fused forward and backward do, share the height of their row. */
  level: "whole" | "upper" | "lower";
  /** By kind, summed. */
  work: number[];
  /** The union, so that narrower bubbles keep their share. */
  busy: number;
}

/** The first index, and the one after the last, of the ops that may touch a range. */
export function opsDuring({ start, reach }: Ops, range: Range): number[] {
  const from = firstIndex(0, start.length, (i) => reach[i] >= range.start);
  return [from, firstIndex(from, start.length, (i) => start[i] > range.end)];
}

function hasRoom(mark: Mark, start: number, pixel: number): boolean {
  const isFull = mark.count >= FULL_COUNT && mark.end - mark.start >= FULL_WIDTH * pixel;
  return start < mark.end || (!isFull && start - mark.end < pixel);
}

/** `pixel` is the time that a pixel covers. */
export function marksOf(ops: Ops, range: Range, pixel: number): Mark[] {
  const marks: Mark[] = [];
  const [from, to] = opsDuring(ops, range);
  let mark: Mark | undefined;
  let host: Mark | undefined;
  let isFolding = false;
  for (let i = from; i < to; i++) {
    const start = ops.start[i];
    const end = ops.end[i];
    const isNarrow = end - start < NARROW_OP * pixel;
    if (!mark || !isNarrow || !isFolding || !hasRoom(mark, start, pixel)) {
      marks.push(
        (mark = { start, end: start, first: i, count: 0, level: "whole", work: [0, 0, 0], busy: 0 }),
      );
      if (host && host.end - start > (end - start) / 2) [host.level, mark.level] = ["upper", "lower"];
      else host = mark;
    }
    isFolding = isNarrow;
    mark.count++;
    const beyond = Math.max(0, end - Math.max(start, mark.end));
    const fold = ops.folds?.[i];
    if (fold) for (let kind = 0; kind < fold.work.length; kind++) mark.work[kind] += fold.work[kind];
    else mark.work[kindOf(ops.style[i])] += end - start;
    mark.busy += Math.min(beyond, fold?.busy ?? beyond);
    mark.end = Math.max(mark.end, end);
  }
  return marks;
}

/** Calls `visit` for each stretch before `until` in which the rank is idle, as far as it touches the range. */
export function forEachBubble(ops: Ops, range: Range, until: number, visit: (bubble: Range) => void): void {
  const [from, to] = opsDuring(ops, range);
  for (let i = from; i <= to; i++) {
    const start = i ? ops.reach[i - 1] : 0;
    const end = i < ops.start.length ? Math.min(until, ops.start[i]) : until;
    if (start < end) visit({ start, end });
  }
}
