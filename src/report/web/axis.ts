import { type Context, textWidth } from "./canvas";
import { DAY, duration, MINUTE, moment, SECOND } from "./format";
import type { Theme } from "./theme";
import { niceStep } from "./ticks";
import type { Range, Viewport } from "./viewport";

export const AXIS_HEIGHT = 22;

export interface Tick {
  x: number;
  label: string;
}

const CLOCK_STEPS = [15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200].map(
  (seconds) => seconds * SECOND,
);

function timeStep(least: number): number {
  const clockStep = least > 10 * SECOND && CLOCK_STEPS.find((step) => step >= least);
  if (clockStep) return clockStep;
  const unit = least > MINUTE ? DAY : 1;
  return unit * niceStep(Math.max(1, least / unit));
}

/** The parts of the view that no folded gap covers. */
function stretches(viewport: Viewport): Range[] {
  const { start, end } = viewport.range;
  const edges = [-Infinity, ...viewport.gaps.flatMap((gap) => [gap.start, gap.end]), Infinity];
  const parts: Range[] = [];
  for (let i = 0; i < edges.length; i += 2) {
    parts.push({ start: Math.max(start, edges[i]), end: Math.min(end, edges[i + 1]) });
  }
  return parts.filter((part) => part.start <= part.end);
}

export function timeTicks(viewport: Viewport): Tick[] {
  const { timePerPixel, range } = viewport;
  const magnitude = Math.max(Math.abs(range.start), Math.abs(range.end));
  const labelRoom = 30 + 7 * moment(magnitude, 80 * timePerPixel).length;
  const step = timeStep(labelRoom * timePerPixel);
  const ticks: Tick[] = [];
  for (const { start, end } of stretches(viewport)) {
    const first = Math.ceil(start / step);
    const count = Math.min(Math.floor(end / step) - first + 1, viewport.width / labelRoom + 2);
    for (let i = 0; i < count; i++) {
      const time = (first + i) * step;
      ticks.push({
        x: viewport.x(time),
        label: moment(time, step, Math.max(Math.abs(start), Math.abs(end))),
      });
    }
  }
  return ticks;
}

/** Draws into the strip from (0, 0) to (viewport.width, AXIS_HEIGHT). */
export function drawAxis(context: Context, viewport: Viewport, ticks: Tick[], theme: Theme): void {
  context.fillStyle = theme.line;
  context.fillRect(0, AXIS_HEIGHT - 1, viewport.width, 1);
  for (const tick of ticks) context.fillRect(Math.floor(tick.x), 6, 1, AXIS_HEIGHT - 6);
  context.fillStyle = theme.muted;
  let taken = -Infinity;
  for (const { x, label } of ticks) {
    const end = x + 4 + textWidth(context, label);
    if (x < taken || end > viewport.width) continue;
    context.fillText(label, x + 4, AXIS_HEIGHT / 2 + 1);
    taken = end + 4;
  }
}

/** Marks each folded gap, from y = 0 down to `height`, with a band that states its length. */
export function drawGaps(context: Context, viewport: Viewport, height: number, theme: Theme): void {
  context.save();
  context.textAlign = "center";
  for (const gap of viewport.gaps) {
    const [left, right] = [
      Math.max(-2, viewport.x(gap.start)),
      Math.min(viewport.width + 2, viewport.x(gap.end)),
    ];
    if (right <= left) continue;
    context.globalAlpha = 0.14;
    context.fillStyle = theme.muted;
    context.fillRect(left + 1, 0, Math.max(1, right - left - 2), height);
    context.globalAlpha = 1;
    const length = duration(gap.end - gap.start);
    const label = [`${length} with no span, folded`, length].find(
      (text) => textWidth(context, text) < height,
    );
    if (!label || right - left < 12) continue;
    context.save();
    context.translate((left + right) / 2, height / 2);
    context.rotate(-Math.PI / 2);
    context.fillText(label, 0, 0);
    context.restore();
  }
  context.restore();
}
