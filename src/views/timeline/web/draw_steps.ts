// The band of steps above the axis, and a line down the plot where each one starts.
import { type Context, FONT, textWidth } from "@report/canvas";
import { duration } from "@report/format";
import type { Step } from "./run";
import type { Scene } from "./scene";

export const STEPS_HEIGHT = 20;
export const CLOSEST_LINES = 12; // lines any closer would bury the bars
const MIDDLE = STEPS_HEIGHT / 2 + 1;
const SMALL_FONT = FONT.replace("12px", "10px");
const SMALL = 10 / 12;
const PADDING = 4;

/** A step in view. `left` and `right` are cut to the plot. */
interface Band {
  step: Step;
  /** Among all steps, by start. */
  index: number;
  start: number;
  left: number;
  right: number;
}

/** The usual distance from one step's start to the next. */
function pitchOf(bands: Band[]): number {
  const distances = bands.slice(1).map((band, i) => band.start - bands[i].start);
  return distances.sort((a, b) => a - b).at(distances.length >> 1) ?? Infinity;
}

/** 1, 2, 5, 10, 20 and so on. */
function roundStride(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** Each with as much of its name and length as it has room for. Steps can overlap in an asynchronous run. */
function nameEach(context: Context, bands: Band[]): void {
  let taken = -Infinity;
  for (const { step, left, right } of bands) {
    const [name, x] = [`step ${step.number}`, Math.max(left, taken) + PADDING];
    const labels = [`${name}  ${duration(step.end - step.start)}`, name, String(step.number)];
    const label = labels.find((text) => x + textWidth(context, text) + PADDING / 2 <= right);
    if (!label) continue;
    context.fillText(label, x, MIDDLE);
    taken = x + textWidth(context, label) + PADDING;
  }
}

/** Every `stride`th step, so that the numbers are round where they can be and do not change in a pan. */
function numberSome(
  context: Context,
  { viewport }: Scene,
  steps: Step[],
  bands: Band[],
  stride: number,
): void {
  const first = Math.max(
    0,
    steps.findIndex((step) => step.number % stride === 0),
  );
  let taken = -Infinity;
  context.font = SMALL_FONT;
  for (const { step, index, left, right } of bands) {
    if ((index - first) % stride !== 0) continue;
    const text = String(step.number);
    const { width } = context.measureText(text);
    const x = Math.max(0, Math.min((left + right - width) / 2, viewport.width - width));
    if (x < taken) continue;
    context.fillText(text, x, stride > 1 ? MIDDLE - 2 : MIDDLE);
    if (stride > 1) context.fillRect(Math.floor((left + right) / 2), STEPS_HEIGHT - 5, 1, 4);
    taken = x + width + 1;
  }
  context.font = FONT;
}

function drawStarts(context: Context, { theme, top, height }: Scene, bands: Band[]): void {
  let last = -Infinity;
  context.strokeStyle = theme.muted;
  context.setLineDash([4, 4]);
  for (const { start } of bands) {
    if (start < 0 || start - last < CLOSEST_LINES) continue;
    last = start;
    context.beginPath();
    context.moveTo(Math.round(start) - 0.5, top);
    context.lineTo(Math.round(start) - 0.5, top + height);
    context.stroke();
  }
}

/** Draws with the origin at the plot's left edge and the top of the canvas. */
export function drawSteps(context: Context, scene: Scene): void {
  const { run, viewport, theme } = scene;
  const steps = [...run.steps].sort((left, right) => left.start - right.start);
  const bands = steps.flatMap((step, index): Band[] => {
    const [start, end] = [viewport.x(step.start), viewport.x(step.end)];
    if (end < 0 || start > viewport.width) return [];
    return [{ step, index, start, left: Math.max(0, start), right: Math.min(viewport.width, end) }];
  });
  context.fillStyle = theme.grid;
  for (const { left, right } of bands)
    context.fillRect(left, 1, Math.max(1, right - left - 1), STEPS_HEIGHT - 2);
  const widest = bands.reduce((most, { step }) => Math.max(most, textWidth(context, String(step.number))), 0);
  const pitch = Math.max(pitchOf(bands), viewport.width / 1e6);
  context.fillStyle = theme.text;
  if (pitch >= widest + 4 * PADDING) nameEach(context, bands);
  else if (pitch >= widest * SMALL + 2) numberSome(context, scene, steps, bands, 1);
  else numberSome(context, scene, steps, bands, roundStride((widest + 3 * PADDING) / pitch));
  drawStarts(context, scene, bands);
}

/** Left of the band, it says what bare numbers there are. */
export function drawStepsTitle(context: Context, { run, theme, left }: Scene): void {
  if (run.steps.length === 0) return;
  context.fillStyle = theme.muted;
  context.fillText("Steps", left - textWidth(context, "Steps") - 2 * PADDING, MIDDLE);
}
