import { type Context, textWidth, within } from "@report/canvas";
import { clamp } from "@report/collections";
import { integer } from "@report/format";
import type { Theme } from "@report/theme";
import { niceStep } from "@report/ticks";
import type { Op } from "./data";
import { AXIS, BOTTOM, HEIGHT, LEFT, LOWEST_POWER, type Plot, STRIPS, TOP } from "./plot";
import { FLOAT16_MAX, gravity, isFlagged, measureText, STATUSES } from "./words";

export interface Scene {
  plot: Plot;
  theme: Theme;
  limits: number[];
  selected: Op | undefined;
  /** The ops that a search found, if there is one. */
  found: ReadonlySet<Op> | null;
  /** The pixels that the reader is dragging over. */
  band: [number, number] | null;
}

function drawScale(context: Context, { plot, theme }: Scene): void {
  const [low, high] = plot.decades;
  const lines: [number, string][] = [
    [STRIPS.nonFinite, "NaN or inf"],
    [STRIPS.zero, "0"],
  ];
  if (plot.dump.isCompared) lines.push([STRIPS.oneSided, "one side"]);
  const step = Math.ceil((high - low) / 9);
  for (let power = low; power <= high; power += step) {
    const label = (power === LOWEST_POWER ? "≤ " : "") + measureText(plot.measure, 10 ** power);
    lines.push([plot.y(10 ** power), label]);
  }
  context.textAlign = "right";
  for (const [y, label] of lines) {
    context.fillStyle = y < TOP || y > BOTTOM ? theme.panel : theme.grid;
    if (y < TOP || y > BOTTOM) context.fillRect(LEFT, y - 8, plot.viewport.width, 16);
    else context.fillRect(LEFT, Math.round(y), plot.viewport.width, 1);
    context.fillStyle = theme.muted;
    context.fillText(label, LEFT - 6, y);
  }
  context.textAlign = "left";
}

function drawOpAxis(context: Context, { plot, theme }: Scene): void {
  const { width } = plot.viewport;
  const [first, last] = [Math.max(0, plot.indexAt(0)), Math.min(plot.dump.ops - 1, plot.indexAt(width))];
  const step = niceStep(Math.max(1, (plot.indexAt(width) - plot.indexAt(0)) * (90 / width)));
  context.fillStyle = theme.line;
  context.fillRect(0, AXIS, width, 1);
  for (let index = Math.ceil(first / step) * step; index <= last; index += step) {
    const [x, label] = [Math.round(plot.x(index)), index === 0 ? "op 0" : integer(index)];
    context.fillStyle = theme.line;
    context.fillRect(x, AXIS, 1, 14);
    context.fillStyle = theme.muted;
    if (x + 4 + textWidth(context, label) <= width) context.fillText(label, x + 4, AXIS + 11);
  }
}

function drawLimits(context: Context, { plot, theme, limits }: Scene): void {
  context.fillStyle = theme.muted;
  for (const value of plot.measure === "error" ? limits : [FLOAT16_MAX]) {
    if (Math.log10(value) > plot.decades[1]) continue;
    for (let x = 0; x < plot.viewport.width; x += 8) context.fillRect(x, Math.round(plot.y(value)), 3, 1);
  }
}

function drawBins(context: Context, { plot }: Scene): void {
  for (const bin of plot.detail.bins) {
    const x = plot.x(bin.first - 0.5);
    const width = Math.max(1, plot.x(bin.first + bin.count - 0.5) - x);
    const [bounds, strip] = [bin[plot.measure], plot.stripOf(bin.status)];
    if (bounds) {
      const [bottom, top] = bounds.map((value) => plot.y(value));
      context.globalAlpha = 0.25;
      context.fillStyle = STATUSES[strip === null && isFlagged(bin.status) ? bin.status : "fine"].color;
      context.fillRect(x, top - 1, width, bottom - top + 2);
    }
    context.globalAlpha = 0.6;
    context.fillStyle = STATUSES[bin.status].color;
    if (strip !== null) context.fillRect(x, strip - 3, width, 6);
  }
  context.globalAlpha = 1;
}

function drawOps(context: Context, { plot, found }: Scene): void {
  const size = clamp(plot.x(1) - plot.x(0), 2.5, 6);
  const visible = plot.detail.ops.filter((op) => plot.isInView(op));
  for (const op of visible.sort((left, right) => gravity(left.status) - gravity(right.status))) {
    const y = plot.yOf(op);
    if (y === null) continue;
    const side = size + (op.status !== "fine" || found?.has(op) ? 3 : 0);
    context.globalAlpha = found && !found.has(op) ? 0.15 : 1;
    context.fillStyle = STATUSES[op.status].color;
    context.fillRect(plot.x(op.index) - side / 2, y - side / 2, side, side);
  }
  context.globalAlpha = 1;
}

/** Lines at the first non-finite op and the first divergence. Their labels point apart, and stay inside the plot. */
function drawAnswers(context: Context, { plot, theme }: Scene): void {
  const answers = [
    { first: plot.dump.firstDivergence, label: "first divergence" },
    { first: plot.dump.firstNonFinite, label: "first not finite" },
  ].flatMap(({ first, label }) => (first ? [{ x: Math.round(plot.x(first.index)), label }] : []));
  const visible = answers.filter(({ x }) => x >= 0 && x <= plot.viewport.width).sort((a, b) => a.x - b.x);
  const widths = visible.map(({ label }) => textWidth(context, label) + 10);
  let taken = 0;
  context.fillStyle = theme.text;
  visible.forEach(({ x, label }, i) => {
    const room = plot.viewport.width - widths.slice(i).reduce((sum, width) => sum + width);
    const left = clamp(i === 0 ? x - widths[i] : x, taken, room);
    context.fillRect(x, 16, 1, AXIS - 16);
    context.fillText(label, left + 5, 9);
    taken = left + widths[i];
  });
}

function drawSelection(context: Context, { plot, theme, selected, band }: Scene): void {
  const y = selected && plot.yOf(selected);
  if (selected && y) {
    context.strokeStyle = theme.text;
    context.lineWidth = 1.5;
    context.strokeRect(plot.x(selected.index) - 7, y - 7, 14, 14);
  }
  if (!band) return;
  context.globalAlpha = 0.2;
  context.fillStyle = theme.accent;
  context.fillRect(band[0], 0, band[1] - band[0], AXIS);
}

export function drawPlot(context: Context, scene: Scene): void {
  drawScale(context, scene);
  within(context, [LEFT, 0, scene.plot.viewport.width, HEIGHT], () => {
    for (const draw of [drawOpAxis, drawBins, drawAnswers, drawOps, drawLimits, drawSelection])
      draw(context, scene);
  });
}
