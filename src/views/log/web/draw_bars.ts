// The stacked bars, for the chart and for the small ones in the table of runs.
import { textWidth } from "@report/canvas";
import { Lane, type Plot } from "./axes";
import type { Bar } from "./bars";
import type { Layer, Steps } from "./data";
import { time } from "./words";

export interface Stack {
  layers: Layer[];
  bars: Bar[];
  ceiling: number;
  clipped: ReadonlySet<Bar>;
  /** The name of the only layer that is not pale; empty for all. */
  lit: string;
  x: (index: number) => number;
}

const WIDEST_BAR = 80;
const MOST_HEIGHTS = 8;

export function clippedAt(bars: Bar[], ceiling: number): Pick<Stack, "ceiling" | "clipped"> {
  return { ceiling, clipped: new Set(bars.filter(({ most }) => most > ceiling)) };
}

/** The left and right edge of the steps' bars. */
export function edgesOf(x: Stack["x"], { first, last }: Steps): [number, number] {
  const slot = x(1) - x(0);
  const inset = slot < 4 ? 0 : Math.max(0.5, 0.08 * slot, (slot - WIDEST_BAR) / 2);
  return [x(first) + inset, x(last + 1) - inset];
}

export function drawBars(
  { context, theme, height }: Plot,
  { layers, bars, ceiling, clipped, lit, x }: Stack,
): void {
  const scale = context.getTransform().a;
  const snapped = (position: number) => Math.round(position * scale) / scale;
  const y = (value: number) => snapped(height * (1 - Math.min(1, value / ceiling)));
  const edges = bars.map((bar) => edgesOf(x, bar).map(snapped));
  const fill = (i: number, top: number, bottom: number) => {
    const [left, right] = edges[i];
    if (bottom > top) context.fillRect(left, top, Math.max(right - left, 1 / scale), bottom - top);
  };
  const below = new Float64Array(bars.length);
  layers.forEach(({ name, color }, layer) => {
    context.fillStyle = color;
    context.globalAlpha = lit && name !== lit ? 0.3 : 1;
    bars.forEach(({ parts }, i) => {
      fill(i, y(below[i] + parts[layer]), y(below[i]));
      below[i] += parts[layer];
    });
  });
  context.fillStyle = theme.muted;
  context.globalAlpha = 0.1;
  bars.forEach(({ mean, most }, i) => fill(i, y(most), y(mean)));
  context.globalAlpha = lit ? 0.3 : 0.9;
  bars.forEach(({ mean, most }, i) => fill(i, y(most), Math.min(y(most) + 1.5, y(mean))));
  context.globalAlpha = 1;
  // A clipped bar is broken below a dark cap.
  const cap = height > 60 ? 4 : 2;
  bars.forEach((bar, i) => {
    if (!clipped.has(bar)) return;
    context.fillStyle = theme.text;
    fill(i, 0, cap);
    context.fillStyle = theme.page;
    fill(i, cap, 2 * cap);
  });
}

/** On the page's colour, so that it can be read anywhere. */
export function drawLabel(
  { context, theme }: Plot,
  text: string,
  left: number,
  y: number,
  color: string,
): void {
  context.fillStyle = theme.page;
  context.fillRect(left - 2, y - 7, textWidth(context, text) + 4, 14);
  context.fillStyle = color;
  context.fillText(text, left, y);
}

/** Says how high the clipped bars are, the highest first. */
export function drawClippedHeights(plot: Plot, { clipped, x }: Stack): void {
  const highest = [...clipped].sort((a, b) => b.most - a.most);
  const lane = new Lane();
  for (const bar of highest.slice(0, MOST_HEIGHTS)) {
    const text = `↑ ${time(bar.most)}`;
    const [size, [from, to]] = [textWidth(plot.context, text), edgesOf(x, bar)];
    const left = to + 5 + size < plot.width ? to + 5 : from - 5 - size;
    if (lane.take(left, left + size)) drawLabel(plot, text, left, 12, plot.theme.text);
  }
}
