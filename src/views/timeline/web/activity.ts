// What the device did inside a span, column of pixels by column.
import { type DetailStore, itemKind, itemsIn, type Lane, LaneType } from "./detail";
import type { Run, Span } from "./run";

/** Slices wider than this many columns look coarse, and the capture's own intervals take over. */
const COARSE_SLICE = 3;

/** Where a span lies among the columns. */
export interface Placement {
  /** The column of its start, which can be fractional and far off screen. */
  origin: number;
  columnsPerNano: number;
  /** The whole columns to fill: [left, right). */
  left: number;
  right: number;
}

/** Shares from 0 to 1 for each column. What they leave is idle. */
export class Activity {
  readonly compute: Float32Array;
  readonly comm: Float32Array;
  readonly copy: Float32Array;

  constructor(
    private readonly run: Run,
    private readonly store: DetailStore,
    columns: number,
  ) {
    this.compute = new Float32Array(columns);
    this.comm = new Float32Array(columns);
    this.copy = new Float32Array(columns);
  }

  fill(span: Span, place: Placement, mayDecode: boolean): void {
    if (!(mayDecode && this.fillExactly(span, place))) this.fillFromSlices(span, place);
  }

  /** Returns false, and fills nothing, where the slices are fine enough or nothing finer is at hand. */
  fillExactly(span: Span, place: Placement): boolean {
    const lanes = this.finerLanes(span, place);
    if (!lanes?.length) return false;
    this.fillFromLanes(span, place, lanes);
    return true;
  }

  private finerLanes(span: Span, place: Placement): Lane[] | undefined {
    const slice = span.length / Math.max(1, span.slices);
    if (slice * place.columnsPerNano <= COARSE_SLICE || span.capture.foldedBelow >= slice) return undefined;
    return this.store
      .lanesIfReady(span.capture)
      ?.filter((lane) => lane.type === LaneType.Activity && lane.group === span.activityGroup);
  }

  private fillFromSlices(span: Span, { origin, columnsPerNano, left, right }: Placement): void {
    const bytes = this.run.activity;
    const { slices, firstSlice } = span;
    const slicesPerColumn = slices / Math.max(1, span.length * columnsPerNano);
    for (let x = left; x < right; x++) {
      const from = Math.max(0, Math.min(slices - 1, Math.floor((x - origin) * slicesPerColumn)));
      const next =
        right - left === 1 && slicesPerColumn >= slices ? slices : (x + 1 - origin) * slicesPerColumn;
      const to = Math.min(slices, Math.max(from + 1, Math.floor(next)));
      let compute = 0;
      let comm = 0;
      let copy = 0;
      for (let at = 3 * (firstSlice + from), end = 3 * (firstSlice + to); at < end; at += 3) {
        compute += bytes[at];
        comm += bytes[at + 1];
        copy += bytes[at + 2];
      }
      const weight = 1 / (255 * Math.max(1, to - from));
      this.compute[x] = compute * weight;
      this.comm[x] = comm * weight;
      this.copy[x] = copy * weight;
    }
  }

  private fillFromLanes(span: Span, { origin, columnsPerNano, left, right }: Placement, lanes: Lane[]): void {
    const byKind = [this.compute, this.comm, this.copy];
    for (const shares of byKind) shares.fill(0, left, right);
    const timeAt = (x: number) => span.start + (x - origin) / columnsPerNano;
    for (const lane of lanes) {
      const { start, length, busy } = lane.items;
      const [from, to] = itemsIn(lane, { start: timeAt(left), end: timeAt(right) });
      for (let i = from; i < to; i++) {
        if (length[i] === 0) continue;
        const first = origin + (start[i] - span.start) * columnsPerNano;
        const last = first + length[i] * columnsPerNano;
        cover(byKind[itemKind(lane, i)], Math.max(left, first), Math.min(right, last), busy[i] / length[i]);
      }
    }
  }
}

function cover(shares: Float32Array, from: number, to: number, density: number): void {
  for (let x = Math.floor(from); x < to; x++)
    shares[x] += density * (Math.min(to, x + 1) - Math.max(from, x));
}
