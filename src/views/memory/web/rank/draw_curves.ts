// The time axis, the stages, and the allocated and reserved curves.
import { AXIS_HEIGHT, drawAxis, timeTicks } from "@report/axis";
import { bytes } from "@report/bytes";
import { type Context, fitText, textWidth, within } from "@report/canvas";
import { clamp } from "@report/collections";
import { parseColor, textColorOn } from "@report/color";
import type { Range } from "@report/viewport";
import { ByteAxis } from "../byte_axis";
import { memoryColors } from "../colors";
import type { Capture } from "./capture";
import { type Curve, levelAt, levelBefore } from "./curve";
import { drawMoment, drawStageBands, drawTimeFilter, extentOf } from "./draw_marks";
import type { Scene } from "./scene";
import { stepRanges } from "./steps";

const STAGE_HEIGHT = 18;
const MOST_STAGE_TRACKS = 3;
const FLAT_SHARE = 0.15;
const REFUSAL = "Out of memory";
const LINE_WIDTH = 1.5;

/** A track for each span, so that overlapping ones stay readable. */
function stageTracks({ spans }: Capture): number[] {
  const ends: number[] = [];
  return spans.map(({ start, end }) => {
    const free = ends.findIndex((taken) => taken <= start);
    const track = free >= 0 ? free : Math.min(ends.length, MOST_STAGE_TRACKS - 1);
    ends[track] = end;
    return track;
  });
}

function drawStageNames(context: Context, scene: Scene, tracks: number[]): void {
  scene.capture.spans.forEach((span, i) => {
    const [left, width] = extentOf(scene, span);
    const { name, color } = scene.capture.stages[span.stage];
    const top = tracks[i] * STAGE_HEIGHT + 1;
    context.fillStyle = color;
    context.fillRect(left, top, width > 3 ? width - 1 : width, STAGE_HEIGHT - 1);
    const x = Math.max(0, left) + 4;
    const label = span.step === null ? name : `${name}, step ${span.step}`;
    context.fillStyle = textColorOn(parseColor(color));
    context.fillText(fitText(context, label, left + width - x - 4), x, top + STAGE_HEIGHT / 2);
  });
}

/** A tick where each step starts, and its number unless that would run into the previous one. */
function drawSteps(context: Context, scene: Scene, steps: Map<number, Range>): void {
  let taken = -Infinity;
  for (const [step, range] of steps) {
    const [left, width] = extentOf(scene, range);
    if (left + width <= 0 || left < taken) continue;
    const x = Math.max(0, left) + 3;
    const label = textWidth(context, `step ${step}`) < left + width - x ? `step ${step}` : String(step);
    if (x + textWidth(context, label) > scene.viewport.width) continue;
    context.fillStyle = scene.theme.muted;
    context.fillRect(left, 2, 1, STAGE_HEIGHT - 2);
    context.fillStyle = scene.theme.text;
    context.fillText(label, x, STAGE_HEIGHT / 2 + 1);
    if (left >= 0) taken = x + textWidth(context, label) + 1;
  }
}

function levelsInView({ capture: { times }, viewport: { range } }: Scene): [number, number] {
  return [levelBefore(times, range.start), levelAt(times, range.end)];
}

/** From zero, unless that would flatten the allocated curve. */
function startsAtZero({ capture, settings }: Scene): boolean {
  if (settings.scale !== "auto") return settings.scale === "zero";
  const { low, high } = capture.allocated.extremes(0, capture.times.length - 1);
  return low === high || high - low >= FLAT_SHARE * Math.max(high, capture.peakReserved ?? 0);
}

function byteAxis(scene: Scene, height: number): ByteAxis {
  const { capture, settings } = scene;
  const { peak, peakReserved, capacity } = capture;
  if (startsAtZero(scene)) {
    const taken = Math.max(peak, peakReserved ?? 0, 1);
    // The device's capacity is left out if it is twice what is used or more, since it would flatten the curves.
    const most = capacity !== null && capacity < 2 * taken ? Math.max(capacity, taken) : taken;
    return new ByteAxis(0, most * 1.1, height);
  }
  const [first, last] = levelsInView(scene);
  const { low, high } = capture.allocated.extremes(first, last);
  const most = Math.max(high, settings.scale === "both" ? capture.reserved.extremes(first, last).high : 0);
  const margin = Math.max(most - low, 1024) * 0.12;
  return new ByteAxis(Math.max(Math.min(0, low), low - margin), most + margin, height);
}

/** For each column of device pixels, the top and bottom of all the levels that it touches; NaN outside the capture. */
function outline(scene: Scene, curve: Curve, axis: ByteAxis): [number, number][] {
  const { capture, viewport, scale } = scene;
  const y = (size: number) => clamp(axis.y(size), -10, axis.height) * scale;
  const thickness = Math.round(LINE_WIDTH * scale);
  let first = levelBefore(capture.times, viewport.timeAt(0));
  return Array.from({ length: Math.ceil(viewport.width * scale) }, (_, x) => {
    const [from, to] = [viewport.timeAt(x / scale), viewport.timeAt((x + 1) / scale)];
    if (to < 0 || from > capture.length) return [NaN, NaN];
    const last = levelAt(capture.times, to);
    const { low, high } = curve.extremes(first, last);
    first = last;
    return [Math.round(y(high) - thickness / 2), Math.round(y(low) + thickness / 2)];
  });
}

/** Calls `fill` once for each run of equal columns. */
function eachRun(
  columns: [number, number][],
  fill: (x: number, width: number, top: number, bottom: number) => void,
) {
  for (let x = 0, next = 1; x < columns.length; x = next++) {
    const [top, bottom] = columns[x];
    while (next < columns.length && columns[next][0] === top && columns[next][1] === bottom) next++;
    if (!Number.isNaN(top)) fill(x, next - x, top, bottom);
  }
}

function drawLevels(context: Context, scene: Scene, axis: ByteAxis): void {
  const { capture, scale } = scene;
  const colors = memoryColors(scene.theme);
  const allocated = outline(scene, capture.allocated, axis);
  const reserved = capture.peakReserved === null ? [] : outline(scene, capture.reserved, axis);
  context.save();
  context.scale(1 / scale, 1 / scale);
  context.fillStyle = colors.allocated;
  context.globalAlpha = 0.16;
  eachRun(allocated, (x, width, _, bottom) =>
    context.fillRect(x, bottom, width, axis.height * scale - bottom),
  );
  context.globalAlpha = 1;
  for (const [columns, color] of [
    [reserved, colors.reserved],
    [allocated, colors.allocated],
  ] as const) {
    context.fillStyle = color;
    eachRun(columns, (x, width, top, bottom) =>
      context.fillRect(x, top, Math.max(width, Math.ceil(scale)), bottom - top),
    );
  }
  context.restore();
}

/** On a patch of the page's colour, to be readable over the curves. */
function drawLabel(context: Context, scene: Scene, text: string, x: number, y: number, color: string): void {
  const width = textWidth(context, text);
  const left = clamp(x, 4, scene.viewport.width - width - 4);
  context.globalAlpha = 0.8;
  context.fillStyle = scene.theme.page;
  context.fillRect(left - 2, y - 7, width + 4, 14);
  context.globalAlpha = 1;
  context.fillStyle = color;
  context.fillText(text, left, y);
}

function drawLimits(context: Context, scene: Scene, axis: ByteAxis): void {
  const { capture, theme, viewport } = scene;
  const line = (size: number | null, name: string, color: string, offset: number, labelX = 8) => {
    if (!size || size < axis.least || size > axis.most) return;
    const y = Math.round(axis.y(size));
    if (y + offset > axis.height - 6) return;
    context.fillStyle = color;
    for (let x = 0; x < viewport.width; x += 8) context.fillRect(x, y, 4, 1);
    drawLabel(context, scene, `${name} ${bytes(size)}`, labelX, y + offset, color);
  };
  line(capture.heldBefore, "Held before the capture", theme.muted, 11);
  line(capture.capacity, "Device", theme.loss, -9);
  line(scene.medianPeak, "Peak of the median rank", theme.accent, -9, viewport.width / 3);
}

/** Says where the reserved curve is, while all of it lies above the plot. */
function drawReservedAbove(context: Context, scene: Scene, axis: ByteAxis): void {
  const { low, high } = scene.capture.reserved.extremes(...levelsInView(scene));
  if (low <= axis.most) return;
  const text = `↑ Reserved ${bytes(low)}${bytes(high) === bytes(low) ? "" : ` to ${bytes(high)}`}`;
  const isPeakLeft = scene.viewport.x(scene.capture.peakTime) < scene.viewport.width / 2;
  drawLabel(context, scene, text, isPeakLeft ? Infinity : 8, 10, memoryColors(scene.theme).reserved);
}

function drawRefusals(context: Context, scene: Scene, axis: ByteAxis): void {
  const { height } = axis;
  // Clear of the label below the line of what was held before.
  const heldY = axis.y(scene.capture.heldBefore);
  const labelY = heldY > height - 36 && heldY < height - 16 ? heldY - 10 : height - 10;
  const width = textWidth(context, REFUSAL);
  let labelled = -Infinity;
  for (const { time } of scene.capture.refusals) {
    const x = Math.floor(scene.viewport.x(time));
    if (x < 0 || x > scene.viewport.width) continue;
    context.fillStyle = scene.theme.loss;
    context.fillRect(x - 1, 0, 2, height);
    if (x < labelled) continue;
    const labelX = x + width + 9 > scene.viewport.width ? x - width - 5 : x + 5;
    drawLabel(context, scene, REFUSAL, labelX, labelY, scene.theme.loss);
    labelled = x + 2 * width;
  }
}

function drawPeak(context: Context, scene: Scene, axis: ByteAxis): void {
  const { capture, theme, viewport } = scene;
  const [x, y] = [viewport.x(capture.peakTime), axis.y(capture.peak)];
  if (x < 0 || x > viewport.width) return;
  context.fillStyle = theme.text;
  context.beginPath();
  context.moveTo(x, y - 2);
  context.lineTo(x - 5, y - 10);
  context.lineTo(x + 5, y - 10);
  context.fill();
  const label = `Peak ${bytes(capture.peak)}`;
  const width = textWidth(context, label);
  const reservedY = axis.y(capture.reservedAtPeak);
  const isCrossed = reservedY < y && reservedY > Math.max(16, y - 20); // by the reserved curve
  const labelX = x + width + 14 > viewport.width ? x - width - 10 : x + 10;
  drawLabel(context, scene, label, labelX, (isCrossed ? reservedY : y) - 10, theme.text);
}

export function drawCurves(context: Context, scene: Scene): void {
  const { left, viewport, theme, curvesHeight } = scene;
  const tracks = stageTracks(scene.capture);
  const steps = stepRanges(scene.capture);
  const stepsHeight = steps.size > 1 ? STAGE_HEIGHT : 0;
  const top =
    AXIS_HEIGHT + stepsHeight + STAGE_HEIGHT * tracks.reduce((most, track) => Math.max(most, track + 1), 0);
  const height = curvesHeight - top;
  const axis = byteAxis(scene, height);
  within(context, [left, 0, viewport.width, top], () => {
    drawAxis(context, viewport, timeTicks(viewport), theme);
    context.translate(0, AXIS_HEIGHT);
    if (stepsHeight > 0) drawSteps(context, scene, steps);
    context.translate(0, stepsHeight);
    drawStageNames(context, scene, tracks);
  });
  context.save();
  context.translate(left, top);
  axis.draw(context, viewport.width, theme);
  context.restore();
  within(context, [left, top, viewport.width, height], () => {
    drawStageBands(context, scene, height);
    drawTimeFilter(context, scene, height);
    drawMoment(context, scene, height);
    drawRefusals(context, scene, axis);
    drawLimits(context, scene, axis);
    drawReservedAbove(context, scene, axis);
    drawPeak(context, scene, axis);
    drawLevels(context, scene, axis); // last, so that no label hides a spike
  });
}
