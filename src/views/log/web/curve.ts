// A metric over the steps.
import { within } from "@report/canvas";
import { firstIndex } from "@report/collections";
import { countUnit, drawValueAxis, type StepPlot } from "./axes";
import type { Values } from "./columns";
import type { Curve, Steps } from "./data";

/** The values of some steps. */
export interface Sample extends Steps {
  count: number;
  mean: number;
  least: number;
  most: number;
}

export function curveOfColumn(values: Values): Curve {
  const index = Float64Array.from(values.keys()).filter((i) => Number.isFinite(values[i]));
  const mean = values.filter(Number.isFinite);
  return { index, count: new Float64Array(index.length).fill(1), mean, least: mean, most: mean };
}

/** The points in view and one on either side, with those of each `each` steps folded into one. */
export function samplesOf({ index, count, mean, least, most }: Curve, inView: Steps, each: number): Sample[] {
  const from = Math.max(0, firstIndex(0, index.length, (i) => index[i] >= inView.first - each) - 1);
  const to = Math.min(index.length, firstIndex(0, index.length, (i) => index[i] > inView.last + each) + 1);
  const samples: Sample[] = [];
  for (let i = from; i < to;) {
    const first = index[i];
    const end = first - (first % each) + each;
    let [values, sum, low, high] = [0, 0, Infinity, -Infinity];
    for (; i < to && index[i] < end; i++) {
      values += count[i];
      sum += count[i] * mean[i];
      low = Math.min(low, least[i]);
      high = Math.max(high, most[i]);
    }
    // A folded point reaches up to the next one.
    const last = count[i - 1] > 1 && i < index.length ? index[i] - 1 : index[i - 1] + count[i - 1] - 1;
    samples.push({
      first,
      last: Math.max(first, last),
      count: values,
      mean: sum / values,
      least: low,
      most: high,
    });
  }
  return samples;
}

/** With some room on either side, also where all values are equal. */
export function paddedRange(low: number, high: number): [number, number] {
  const margin = Math.max(0.06 * (high - low), 0.005 * Math.abs(high)) || 1;
  return [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
}

export function drawCurve(plot: StepPlot, samples: Sample[]): void {
  const { context, theme, width, height, x } = plot;
  if (samples.length === 0) return;
  const [low, high] = paddedRange(
    Math.min(...samples.map(({ least }) => least)),
    Math.max(...samples.map(({ most }) => most)),
  );
  drawValueAxis(plot, low, high, countUnit(Math.max(-low, high)));
  const y = (value: number) => 4 + (height * (high - value)) / (high - low);
  const middle = ({ first, last }: Steps) => x((first + last + 1) / 2);
  within(context, [0, -4, width, height + 8], () => {
    context.fillStyle = context.strokeStyle = theme.accent;
    context.globalAlpha = 0.25;
    for (const { first, last, least, most } of samples) {
      const [left, right] = [Math.round(x(first)), Math.round(x(last + 1))];
      if (most > least) context.fillRect(left, y(most), Math.max(1, right - left), y(least) - y(most));
    }
    context.globalAlpha = 1;
    // A wider line costs many times as much to draw.
    context.lineWidth = samples.length > 300 ? 1 / context.getTransform().a : 1.5;
    context.lineJoin = "round";
    context.beginPath();
    for (const sample of samples) context.lineTo(middle(sample), y(sample.mean));
    context.stroke();
    if (samples.length * 12 > width) return;
    for (const sample of samples) {
      context.beginPath();
      context.arc(middle(sample), y(sample.mean), 2.5, 0, 2 * Math.PI);
      context.fill();
    }
  });
}
