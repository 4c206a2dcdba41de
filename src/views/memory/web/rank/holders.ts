// Who holds the memory at a moment. The peak's holders come ready from the analysis, as in summary.json.
import { firstIndex } from "@report/collections";
import { counted } from "@report/format";
import type { Range } from "@report/viewport";
import type { Levels } from "../figures";
import { HELD_BEFORE } from "../words";
import { type Capture, type Holder, isAnonymous } from "./capture";
import { levelAt, levelBefore } from "./curve";

/** Allocated memory that belongs to no listed block, such as that from before the capture. */
export interface Rest {
  label: string;
  bytes: number;
}

/** `byOp` and `rests` add up to `allocated`. */
export interface Live extends Levels {
  time: number;
  blocks: number;
  byOp: Holder[];
  rests: Rest[];
}

const UNLISTED = "In blocks that are not listed";
const UNTIMED = "Unknown, since the peak has no time";
export const SMALLER = "Smaller groups";
const FLEETING = "Freed at this same time";

/** Several levels can share a time. The highest is shown, so that the briefest spike can be chosen. */
function shownLevel({ times, allocated }: Capture, time: number): number {
  const last = levelAt(times, time);
  if (times[last] !== time) return last;
  const first = firstIndex(0, last, (i) => times[i] >= time);
  return allocated.highestIndex(first, last);
}

/** When the allocated curve is highest within a range; `otherwise` if that is a level from before it. */
export function highestMoment(
  { times, allocated }: Capture,
  { start, end }: Range,
  otherwise = start,
): number {
  const time = times[allocated.highestIndex(levelBefore(times, start), levelAt(times, end))];
  return time >= start && time <= end ? time : otherwise;
}

function forEachLive(capture: Capture, time: number, visit: (block: number) => void): void {
  const { start, end } = capture.blocks;
  const started = firstIndex(0, start.length, (i) => start[i] > time);
  for (let i = 0; i < started; i++) if (end[i] > time && !isAnonymous(capture, i)) visit(i);
}

function grouped(capture: Capture, time: number, byStack: boolean): Holder[] {
  const { op, stack, size } = capture.blocks;
  const groups = new Map<number, Holder>();
  forEachLive(capture, time, (i) => {
    const key = op[i] + (byStack ? stack[i] * capture.names.length : 0);
    let holder = groups.get(key);
    if (!holder)
      groups.set(key, (holder = { op: op[i], stack: byStack ? stack[i] : 0, blocks: 0, bytes: 0 }));
    holder.blocks++;
    holder.bytes += size[i];
  });
  return [...groups.values()].sort((a, b) => b.bytes - a.bytes);
}

export function total(items: readonly { bytes: number }[]): number {
  return items.reduce((sum, { bytes }) => sum + bytes, 0);
}

function restsOf(sizes: Record<string, number>): Rest[] {
  return Object.entries(sizes).flatMap(([label, bytes]) => (bytes > 0 ? [{ label, bytes }] : []));
}

function liveAtPeak(capture: Capture): Live {
  const { atPeak, peakTime: time, peak: allocated, reservedAtPeak: reserved } = capture;
  const rests = restsOf({
    [HELD_BEFORE]: capture.heldBeforeAtPeak,
    [capture.isPeakUntimed ? UNTIMED : UNLISTED]: capture.unlistedAtPeak,
    [SMALLER]: atPeak.bytes - total(atPeak.byOp),
  });
  return { time, allocated, reserved, blocks: atPeak.blocks, byOp: atPeak.byOp, rests };
}

/** What is left of the memory from before the capture, and has no known holder. */
function stillHeld(capture: Capture, time: number): number {
  const { end, size } = capture.blocks;
  let held = capture.heldBefore;
  for (let i = 0; i < capture.blocksBefore; i++)
    if (end[i] <= time || !isAnonymous(capture, i)) held -= size[i];
  return Math.max(0, held);
}

export function liveAt(capture: Capture, time: number): Live {
  if (time === capture.peakTime) return liveAtPeak(capture);
  const level = shownLevel(capture, time);
  const [allocated, reserved] = [capture.allocated.values[level], capture.reserved.values[level]];
  const settled = capture.allocated.values[levelAt(capture.times, time)];
  const byOp = grouped(capture, time, false);
  const unexplained = settled - total(byOp);
  const before = Math.min(stillHeld(capture, time), unexplained);
  const rests = restsOf({
    [HELD_BEFORE]: before,
    [UNLISTED]: unexplained - before,
    [FLEETING]: allocated - settled,
  });
  return {
    time,
    allocated,
    reserved,
    blocks: byOp.reduce((sum, { blocks }) => sum + blocks, 0),
    byOp,
    rests,
  };
}

export function stacksAt(capture: Capture, time: number): Holder[] {
  return time === capture.peakTime ? capture.atPeak.byStack : grouped(capture, time, true);
}

/** Operators and rests in one list, largest first. What does not fit into `most` rows is summed in the last. */
export function shares({ byOp, rests }: Live, most: number): (Holder | Rest)[] {
  const all = [...byOp, ...rests].sort((a, b) => b.bytes - a.bytes);
  if (all.length <= most) return all;
  const others = all.splice(most - 1);
  return [...all, { label: counted(others.length, "other"), bytes: total(others) }];
}

export function largestLive(capture: Capture, time: number): number | null {
  if (capture.isPeakUntimed && time === capture.peakTime) return null;
  const { size } = capture.blocks;
  let largest: number | null = null;
  forEachLive(capture, time, (i) => {
    if (largest === null || size[i] > size[largest]) largest = i;
  });
  return largest;
}
