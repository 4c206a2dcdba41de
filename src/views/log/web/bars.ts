// From steps to the bars of a chart. png/bars.cpp does the same for the picture.
import { isWork, type Layer, type Steps } from "./data";

/** One step, or neighbours that are too narrow to stand alone. */
export interface Bar extends Steps {
  /** The mean of each layer. */
  parts: number[];
  /** Their sum, and that without validation, checkpoints and other work between steps. */
  mean: number;
  work: number;
  /** The longest step, and its index. */
  most: number;
  longest: number;
}

const GIANT = 2.5; // times the usual

function barOf(layers: Layer[], first: number, last: number, heights: Float64Array): Bar {
  const bar: Bar = { first, last, parts: [], mean: 0, work: 0, most: 0, longest: first };
  const count = last - first + 1;
  heights.fill(0);
  for (const layer of layers) {
    const { seconds } = layer;
    let sum = 0;
    for (let i = 0; i < count; i++) {
      const value = seconds[first + i];
      if (!(value > 0)) continue;
      sum += value;
      heights[i] += value;
    }
    bar.parts.push(sum / count);
    bar.mean += sum / count;
    if (isWork(layer)) bar.work += sum / count;
  }
  for (let i = 0; i < count; i++) {
    if (heights[i] <= bar.most) continue;
    bar.most = heights[i];
    bar.longest = first + i;
  }
  return bar;
}

/** Bars of `each` steps that cover `steps`. They start at multiples of it, so that a pan does not change them. */
export function barsOf(layers: Layer[], steps: Steps, each: number, stepCount: number): Bar[] {
  const [bars, heights] = [[] as Bar[], new Float64Array(each)];
  for (let first = steps.first - (steps.first % each); first <= steps.last; first += each)
    bars.push(barOf(layers, first, Math.min(first + each, stepCount) - 1, heights));
  return bars;
}

/** The `percentile` of the values above 0, times what makes a giant. */
export function giantLimit(values: Float64Array, percentile = 90): number {
  const sorted = values.filter((value) => value > 0).sort();
  return sorted.length ? GIANT * sorted[Math.floor(((sorted.length - 1) * percentile) / 100)] : 0;
}

/** The top of the axis. Steps far above both most steps' work and the median bar would flatten the others. */
export function ceilingOf(bars: Pick<Bar, "mean" | "work" | "most">[], mayClip = true): number {
  const limitOf = (key: "work" | "most", percentile: number) =>
    giantLimit(
      Float64Array.from(bars, (bar) => bar[key]),
      percentile,
    );
  const limit = mayClip ? Math.max(limitOf("work", 90), limitOf("most", 50)) : Infinity;
  let top = 0;
  for (const { mean, most } of bars) if (mean <= limit) top = Math.max(top, most <= limit ? most : mean);
  // A clipped bar must stand clear of all others.
  return top * (bars.some(({ most }) => most > limit) ? 1.25 : 1.05) || 1;
}
