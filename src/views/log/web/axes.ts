// The axes of all charts. They draw around a plot whose top left corner is the origin.
import { type Context, textWidth } from "@report/canvas";
import { significant } from "@report/format";
import type { Theme } from "@report/theme";
import { niceStep } from "@report/ticks";
import type { Steps } from "./data";

export const LEFT = 60;
export const RIGHT = 8;
export const FOOT = 22;

export interface Plot {
  context: Context;
  theme: Theme;
  width: number;
  height: number;
}

export interface Unit {
  size: number;
  name: string;
}

export function timeUnit(most: number): Unit {
  if (most < 1) return { size: 1e-3, name: " ms" };
  if (most < 1000) return { size: 1, name: " s" };
  return most < 3 * 3600 ? { size: 60, name: " min" } : { size: 3600, name: " h" };
}

export function countUnit(most: number): Unit {
  if (most < 1e4 || most >= 1e12) return { size: 1, name: "" };
  return most < 1e6
    ? { size: 1e3, name: "k" }
    : most < 1e9
      ? { size: 1e6, name: "M" }
      : { size: 1e9, name: "G" };
}

/** Round values from `low` to `high`, in at most `parts` steps. */
export function valueTicks(low: number, high: number, parts: number, unit: Unit) {
  const step = niceStep((high - low) / unit.size / parts);
  const ticks: { value: number; label: string }[] = [];
  for (let i = Math.ceil(low / unit.size / step); i * step * unit.size <= high && ticks.length <= parts; i++)
    ticks.push({ value: i * step * unit.size, label: i === 0 ? "0" : significant(i * step, 6) + unit.name });
  return ticks;
}

export function drawValueAxis(
  { context, theme, width, height }: Plot,
  low: number,
  high: number,
  unit: Unit,
): void {
  context.textAlign = "right";
  for (const { value, label } of valueTicks(low, high, Math.max(5, height / 32), unit)) {
    const y = Math.round((height * (high - value)) / (high - low));
    context.fillStyle = theme.grid;
    context.fillRect(0, y, width, 1);
    context.fillStyle = theme.muted;
    context.fillText(label, -6, y, LEFT - 6);
  }
  context.textAlign = "left";
}

/** One line of labels that do not touch. */
export class Lane {
  private readonly taken: number[][] = [];

  take(left: number, right: number): boolean {
    const GAP = 8;
    if (this.taken.some(([from, to]) => left < to + GAP && from < right + GAP)) return false;
    this.taken.push([left, right]);
    return true;
  }
}

/** Below the plot, and centred on each `x` as far as the canvas allows. */
export function drawFoot(
  { context, theme, width, height }: Plot,
  ticks: { x: number; label: string }[],
): void {
  context.fillStyle = theme.line;
  context.fillRect(0, height, width, 1);
  context.fillStyle = theme.muted;
  const lane = new Lane();
  for (const { x, label } of ticks) {
    const size = textWidth(context, label);
    const left = Math.min(x - size / 2, width + RIGHT - size);
    if (x < 0 || x > width || !lane.take(left, left + size)) continue;
    context.fillRect(Math.floor(x), height, 1, 4);
    context.fillText(label, left, height + 13);
  }
}

/** An index in each stretch of `stride` steps: that of a round number, if the stretch has one. */
export function stepTicks(numbers: Float64Array, { first, last }: Steps, stride: number): number[] {
  const ticks: number[] = [];
  for (let start = first - (first % stride); start <= last; start += stride) {
    const round = numbers.subarray(start, start + stride).findIndex((number) => number % stride === 0);
    if (round >= 0 || start + stride <= numbers.length) ticks.push(start + Math.max(0, round));
  }
  return ticks;
}

/** A plot over the steps of a run. */
export interface StepPlot extends Plot {
  numbers: Float64Array;
  inView: Steps;
  /** Where the step at an index starts. */
  x: (index: number) => number;
}

export function drawStepAxis(plot: StepPlot): void {
  const { context, numbers, inView, x } = plot;
  const widest = textWidth(context, String(numbers[inView.last]));
  const strideWith = (gap: number) => niceStep(Math.max(1, (widest + gap) / (x(1) - x(0))));
  // Where single bars can be told apart, each has a number or stands beside one.
  const stride = strideWith(12) <= 2 ? strideWith(12) : strideWith(40);
  const ticks = stepTicks(numbers, inView, stride);
  drawFoot(
    plot,
    ticks.map((index) => ({ x: x(index + 0.5), label: String(numbers[index]) })),
  );
  context.fillText("step", 12 - LEFT, plot.height + 13);
}
