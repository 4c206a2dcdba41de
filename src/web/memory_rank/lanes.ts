// The rows of the Gantt chart. A lane's blocks follow one another without overlap, so a binary search finds those
// under a pixel, and drawing costs the same for a hundred blocks as for a million.
import { firstIndex } from "../common/collections";
import type { Range } from "../common/viewport";
import type { Blocks, Capture } from "./capture";
import { passingBlocks } from "./filters";
import { MinHeap } from "./min_heap";
import type { Settings } from "./settings";
import { allIndices, countingSort, largestFirst } from "./sorting";

/** Blocks of one size and operator take turns in as few lanes as they need. Gives each block's lane. */
function shareLanes({ start, end, size, op }: Blocks, order: Uint32Array) {
  const laneOf = new Uint32Array(size.length);
  const [busy, free] = [new MinHeap(), new MinHeap()];
  let count = 0;
  for (let i = 0; i < order.length; i++) {
    const block = order[i];
    if (i > 0 && (size[block] !== size[order[i - 1]] || op[block] !== op[order[i - 1]]))
      busy.size = free.size = 0;
    while (busy.leastKey <= start[block]) {
      const lane = busy.pop();
      free.push(lane, lane);
    }
    laneOf[block] = free.size > 0 ? free.pop() : count++;
    if (end[block] < Infinity) busy.push(laneOf[block], end[block]);
  }
  return countingSort(order, laneOf, count);
}

function keep(order: Uint32Array, passes: Uint8Array): Uint32Array {
  const kept = new Uint32Array(order.length);
  let count = 0;
  for (let i = 0; i < order.length; i++) if (passes[order[i]]) kept[count++] = order[i];
  return kept.subarray(0, count);
}

export class Lanes {
  /** The blocks that pass the filters, lane after lane. */
  readonly order: Uint32Array;
  private readonly offsets: Uint32Array;
  private readonly blocks: Blocks;
  /** Each lane's first start and last end. */
  private readonly starts: Float64Array;
  private readonly ends: Float64Array;
  private readonly inView: Uint32Array;

  constructor(capture: Capture, settings: Settings) {
    const blocks = (this.blocks = capture.blocks);
    const all = settings.rows === "start" ? allIndices(blocks.size.length) : largestFirst(capture);
    const passing = keep(all, passingBlocks(capture, settings));
    const { sorted, offsets } =
      settings.rows === "shared"
        ? shareLanes(blocks, passing)
        : { sorted: passing, offsets: allIndices(passing.length + 1) };
    const count = offsets.length - 1;
    [this.order, this.offsets] = [sorted, offsets];
    [this.starts, this.ends] = [new Float64Array(count), new Float64Array(count)];
    for (let lane = 0; lane < count; lane++) {
      this.starts[lane] = blocks.start[sorted[offsets[lane]]];
      this.ends[lane] = blocks.end[sorted[offsets[lane + 1] - 1]];
    }
    this.inView = new Uint32Array(count);
  }

  /** The lanes with a block in the range. The next call overwrites the result. */
  during(range: Range): Uint32Array {
    const { starts, ends, inView } = this;
    const { start, end } = range;
    let count = 0;
    for (let lane = 0; lane < starts.length; lane++) {
      if (starts[lane] > end || ends[lane] < start) continue;
      const isSure =
        starts[lane] >= start || ends[lane] <= end || this.offsets[lane + 1] - this.offsets[lane] === 1;
      if (isSure || this.blocksIn(lane, range).length > 0) inView[count++] = lane;
    }
    return inView.subarray(0, count);
  }

  /** By start. */
  blocksIn(lane: number, range: Range): Uint32Array {
    const { order, blocks } = this;
    const last = this.offsets[lane + 1];
    const from = firstIndex(this.offsets[lane], last, (i) => blocks.end[order[i]] >= range.start);
    return order.subarray(
      from,
      firstIndex(from, last, (i) => blocks.start[order[i]] > range.end),
    );
  }

  /** -1 if the filters leave the block out. */
  laneOf(block: number): number {
    const place = this.order.indexOf(block);
    return firstIndex(0, this.offsets.length, (lane) => this.offsets[lane] > place) - 1;
  }
}
