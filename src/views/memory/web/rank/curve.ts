// The lowest and highest of any run of levels. Drawing asks this for every pixel, so no spike is ever skipped.
import { firstIndex } from "@report/collections";

const BUCKET = 64;

export class Curve {
  private readonly lows: Float64Array;
  private readonly highs: Float64Array;

  constructor(readonly values: Float64Array) {
    const buckets = Math.ceil(values.length / BUCKET);
    this.lows = new Float64Array(buckets).fill(Infinity);
    this.highs = new Float64Array(buckets).fill(-Infinity);
    for (let i = 0; i < values.length; i++) {
      const bucket = Math.floor(i / BUCKET);
      if (values[i] < this.lows[bucket]) this.lows[bucket] = values[i];
      if (values[i] > this.highs[bucket]) this.highs[bucket] = values[i];
    }
  }

  /** From `first` to `last`, both included. */
  extremes(first: number, last: number): { low: number; high: number } {
    const { values, lows, highs } = this;
    let [low, high] = [Infinity, -Infinity];
    for (let i = first; i <= last;) {
      const isWhole = i % BUCKET === 0 && i + BUCKET <= last;
      low = Math.min(low, isWhole ? lows[i / BUCKET] : values[i]);
      high = Math.max(high, isWhole ? highs[i / BUCKET] : values[i]);
      i += isWhole ? BUCKET : 1;
    }
    return { low, high };
  }

  /** The first among equals. */
  highestIndex(first: number, last: number): number {
    return this.values.indexOf(this.extremes(first, last).high, first);
  }
}

/** The last level at or before a time. The first level also stands for what comes before it. */
export function levelAt(times: Float64Array, time: number): number {
  return Math.max(0, firstIndex(0, times.length, (i) => times[i] > time) - 1);
}

/** The last level before a time. */
export function levelBefore(times: Float64Array, time: number): number {
  return Math.max(0, firstIndex(0, times.length, (i) => times[i] >= time) - 1);
}
