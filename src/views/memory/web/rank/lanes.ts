// The rows of the Gantt chart. A lane's blocks follow one another without overlap, so a binary search finds those
// under a pixel, and drawing costs the same for a hundred blocks as for a million.
import { firstIndex } from "@report/collections";
import type { Range } from "@report/viewport";
import type { Capture } from "./capture";
import { passingBlocks } from "./filters";
import { MinHeap } from "./min_heap";
import type { Settings } from "./settings";
import { allIndices, countingSort, earliestFirst, gathered, largestFirst, type Ordered } from "./sorting";

/** Blocks of one size and operator take turns in as few lanes as they need. Sorts their places by lane. */
function shareLanes({ start, end, size, op }: Ordered, places: Uint32Array) {
  const laneOf = new Uint32Array(size.length);
  const [busy, free] = [new MinHeap(), new MinHeap()];
  let count = 0;
  for (let i = 0; i < places.length; i++) {
    const at = places[i];
    const last = places[Math.max(0, i - 1)];
    const isSameKind = size[at] === size[last] && op[at] === op[last] && start[at] >= start[last];
    if (!isSameKind) busy.size = free.size = 0;
    while (busy.leastKey <= start[at]) {
      const lane = busy.pop();
      free.push(lane, lane);
    }
    laneOf[at] = free.size > 0 ? free.pop() : count++;
    if (end[at] < Infinity) busy.push(laneOf[at], end[at]);
  }
  return countingSort(places, laneOf, count);
}

function passingPlaces({ order }: Ordered, passes: Uint8Array): Uint32Array {
  const places = new Uint32Array(order.length);
  let count = 0;
  for (let at = 0; at < order.length; at++) if (passes[order[at]]) places[count++] = at;
  return places.subarray(0, count);
}

export class Lanes {
  /** The blocks that pass the filters, lane after lane. */
  readonly order: Uint32Array;
  private readonly starts: Float64Array;
  private readonly ends: Float64Array;
  /** Where each lane begins in those three. */
  private readonly offsets: Uint32Array;
  private readonly inView: Uint32Array;

  constructor(capture: Capture, settings: Settings) {
    const all = settings.rows === "start" ? earliestFirst(capture) : largestFirst(capture);
    const places = passingPlaces(all, passingBlocks(capture, settings));
    const { sorted, offsets } =
      settings.rows === "shared"
        ? shareLanes(all, places)
        : { sorted: places, offsets: allIndices(places.length + 1) };
    this.order = sorted.map((at) => all.order[at]);
    this.starts = gathered(all.start, sorted);
    this.ends = gathered(all.end, sorted);
    this.offsets = offsets;
    this.inView = new Uint32Array(offsets.length - 1);
  }

  /** The lanes with a block in the range. The next call overwrites the result. */
  during({ start, end }: Range): Uint32Array {
    const { starts, offsets, inView } = this;
    let count = 0;
    for (let lane = 0; lane < inView.length; lane++) {
      const first = this.firstReaching(lane, start);
      if (first < offsets[lane + 1] && starts[first] <= end) inView[count++] = lane;
    }
    return inView.subarray(0, count);
  }

  /** By start. */
  blocksIn(lane: number, { start, end }: Range): Uint32Array {
    const from = this.firstReaching(lane, start);
    const to = firstIndex(from, this.offsets[lane + 1], (i) => this.starts[i] > end);
    return this.order.subarray(from, to);
  }

  /** -1 if the filters leave the block out. */
  laneOf(block: number): number {
    const place = this.order.indexOf(block);
    return firstIndex(0, this.offsets.length, (lane) => this.offsets[lane] > place) - 1;
  }

  /** `firstIndex` written out, because every frame runs it for every lane. */
  private firstReaching(lane: number, time: number): number {
    let from = this.offsets[lane];
    for (let to = this.offsets[lane + 1]; from < to;) {
      const middle = (from + to) >>> 1;
      if (this.ends[middle] >= time) to = middle;
      else from = middle + 1;
    }
    return from;
  }
}
