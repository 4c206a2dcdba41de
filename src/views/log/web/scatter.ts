// A timer against its tokens. More tokens move the points along the line; a slower stage lifts them off it.
import { type Context, prepareCanvas, within } from "@report/canvas";
import { cssColor, mix, parseColor, type Pixel } from "@report/color";
import { currentTheme } from "@report/theme";
import {
  countUnit,
  drawFoot,
  drawValueAxis,
  FOOT,
  LEFT,
  type Plot,
  RIGHT,
  timeUnit,
  valueTicks,
} from "./axes";
import { giantLimit } from "./bars";
import type { Values } from "./columns";
import { paddedRange } from "./curve";
import type { Layer, Run, TokenFit } from "./data";

export const STEP_COLORS = ["#3b6fd4", "#9a4fc4", "#e0527a", "#f5a623"];
export const SCATTER_TOP = 8;
const HEIGHT = 250;
const MOST_DISCS = 3000;
const CELL = 3;
const SHADES = 64;

export interface Cloud {
  layer: Layer;
  tokens: Values;
  /** What `tokens` counts. */
  unit: string;
  fit: TokenFit | undefined;
  /** Of the steps that logged both. */
  indexes: number[];
}

export interface Projection {
  x: (tokens: number) => number;
  /** A giant lies on the top edge. */
  y: (seconds: number) => number;
}

export function cloudOf(run: Run, layer: Layer): Cloud {
  const ofResponses = layer.tokens === "response" && run.responseTokens.length > 0;
  const counted = ofResponses ? run.responseTokens : run.tokens;
  const tokens = counted.length ? counted : run.responseLength;
  const unit = ofResponses ? "response tokens" : counted.length ? "tokens" : "mean response length";
  const fit = counted.length ? run.fits.find(({ timer }) => run.layers[timer] === layer) : undefined;
  const indexes: number[] = [];
  for (let i = 0; i < tokens.length; i++) if (Number.isFinite(tokens[i] + layer.seconds[i])) indexes.push(i);
  return { layer, tokens, unit, fit, indexes };
}

function stepColor(share: number): Pixel {
  const place = share * (STEP_COLORS.length - 1);
  const stop = Math.min(Math.floor(place), STEP_COLORS.length - 2);
  return mix(parseColor(STEP_COLORS[stop]), parseColor(STEP_COLORS[stop + 1]), place - stop);
}

const SHADE_COLORS = Array.from({ length: SHADES }, (_, i) => cssColor(stepColor(i / (SHADES - 1))));

function colorAt(index: number, { tokens }: Cloud): string {
  return SHADE_COLORS[Math.round(((SHADES - 1) * index) / Math.max(1, tokens.length - 1))];
}

function rangeOf(values: Values, indexes: number[], limit = Infinity): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const index of indexes) {
    if (values[index] > limit) continue;
    low = Math.min(low, values[index]);
    high = Math.max(high, values[index]);
  }
  return paddedRange(low, high);
}

function drawDiscs(context: Context, cloud: Cloud, { x, y }: Projection): void {
  const radius = cloud.indexes.length > 400 ? 2 : 3.5;
  context.globalAlpha = 0.85;
  for (const index of cloud.indexes) {
    const [across, down] = [x(cloud.tokens[index]), y(cloud.layer.seconds[index])];
    context.fillStyle = colorAt(index, cloud);
    context.beginPath();
    if (down > 0) context.arc(across, down, radius, 0, 2 * Math.PI);
    else
      for (const [dx, dy] of [
        [0, -6],
        [5, 3],
        [-5, 3],
      ])
        context.lineTo(across + dx, dy);
    context.fill();
  }
  context.globalAlpha = 1;
}

/** Points that share a cell get the colour of their mean step, so that late ones do not hide early ones. */
function drawCells({ context, width, height }: Plot, cloud: Cloud, { x, y }: Projection): void {
  const columns = Math.floor(width / CELL) + 1;
  const counts = new Uint32Array(columns * (Math.floor(height / CELL) + 1));
  const sums = new Float64Array(counts.length);
  for (const index of cloud.indexes) {
    const row = Math.floor(y(cloud.layer.seconds[index]) / CELL);
    const cell = row * columns + Math.floor(x(cloud.tokens[index]) / CELL);
    counts[cell]++;
    sums[cell] += index;
  }
  counts.forEach((count, cell) => {
    if (count === 0) return;
    context.fillStyle = colorAt(sums[cell] / count, cloud);
    context.fillRect(CELL * (cell % columns), CELL * Math.floor(cell / columns), CELL, CELL);
  });
}

function drawLine({ context, theme, width, height }: Plot, left: number, right: number): void {
  within(context, [0, 0, width, height], () => {
    context.strokeStyle = theme.text;
    context.lineWidth = 1;
    context.setLineDash([5, 4]);
    context.beginPath();
    context.moveTo(0, left);
    context.lineTo(width, right);
    context.stroke();
  });
}

/** The cloud must have a point. */
export function drawScatter(canvas: HTMLCanvasElement, room: number, cloud: Cloud): Projection {
  const { layer, tokens, fit, indexes } = cloud;
  const context = prepareCanvas(canvas, room, SCATTER_TOP + HEIGHT + FOOT + 16, devicePixelRatio);
  context.translate(LEFT, SCATTER_TOP);
  const plot = { context, theme: currentTheme(), width: Math.max(1, room - LEFT - RIGHT), height: HEIGHT };
  const [fewest, most] = rangeOf(tokens, indexes);
  const [low, high] = rangeOf(
    layer.seconds,
    indexes,
    giantLimit(new Float64Array(layer.seconds)) || Infinity,
  );
  const level = (seconds: number) => (HEIGHT * (high - seconds)) / (high - low);
  const projection: Projection = {
    x: (count) => (plot.width * (count - fewest)) / (most - fewest),
    y: (seconds) => Math.max(0, level(seconds)),
  };
  drawValueAxis(plot, low, high, timeUnit(high));
  const ticks = valueTicks(fewest, most, Math.max(2, plot.width / 70), countUnit(most));
  drawFoot(
    plot,
    ticks.map(({ value, label }) => ({ x: projection.x(value), label })),
  );
  context.textAlign = "center";
  context.fillText(`${cloud.unit} of a step`, plot.width / 2, HEIGHT + FOOT + 8);
  if (indexes.length > MOST_DISCS) drawCells(plot, cloud, projection);
  else drawDiscs(context, cloud, projection);
  if (fit) drawLine(plot, level(fit.fixed + fit.perToken * fewest), level(fit.fixed + fit.perToken * most));
  return projection;
}
