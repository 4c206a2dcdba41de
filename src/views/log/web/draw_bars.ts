// The stacked bars, for the chart and for the small ones in the table of runs.
import { textWidth } from "@report/canvas";
import { clamp } from "@report/collections";
import { parseColor, type Pixel } from "@report/color";
import { element } from "@report/dom";
import { Raster } from "@report/raster";
import type { Theme } from "@report/theme";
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
const PALE = 0.3;

const scratch = element("canvas");

export function clippedAt(bars: Bar[], ceiling: number): Pick<Stack, "ceiling" | "clipped"> {
  return { ceiling, clipped: new Set(bars.filter(({ most }) => most > ceiling)) };
}

/** The left and right edge of the steps' bars. */
export function edgesOf(x: Stack["x"], { first, last }: Steps): [number, number] {
  const slot = x(1) - x(0);
  const inset = slot < 4 ? 0 : Math.max(0.5, 0.08 * slot, (slot - WIDEST_BAR) / 2);
  return [x(first) + inset, x(last + 1) - inset];
}

function translucent(css: string, opacity: number): Pixel {
  return (parseColor(css) & 0xffffff) | (Math.round(255 * opacity) << 24);
}

/** `scale` is the raster's pixels for each of the layout. */
function paintBars(raster: Raster, scale: number, theme: Theme, stack: Stack): void {
  const { layers, bars, ceiling, clipped, lit, x } = stack;
  const y = (value: number) => Math.round(raster.height * (1 - Math.min(1, value / ceiling)));
  const colors = layers.map(({ name, color }) => translucent(color, lit && name !== lit ? PALE : 1));
  const [stem, dot] = [translucent(theme.muted, 0.1), translucent(theme.muted, lit ? PALE : 0.9)];
  const cap = Math.round(scale * (raster.height > 60 * scale ? 4 : 2));
  for (const bar of bars) {
    const [from, to] = edgesOf(x, bar).map((edge) => Math.round(edge * scale));
    const [left, right] = [from, Math.max(to, from + 1)].map((edge) => clamp(edge, 0, raster.width));
    let below = 0;
    bar.parts.forEach((part, layer) => {
      raster.fill(left, right, y(below + part), y(below), colors[layer]);
      below += part;
    });
    const [longest, top] = [y(bar.most), y(bar.mean)];
    raster.fill(left, right, longest, top, clipped.has(bar) ? dot : stem);
    raster.fill(left, right, longest, Math.min(longest + Math.round(1.5 * scale), top), dot);
    if (!clipped.has(bar)) continue;
    // A clipped bar is broken below a dark cap.
    raster.fill(left, right, 0, cap, parseColor(theme.text));
    raster.fill(left, right, cap, 2 * cap, 0);
  }
}

export function drawBars({ context, theme, width, height }: Plot, stack: Stack): void {
  const { a: scale, e: left, f: top } = context.getTransform();
  const raster = new Raster(Math.ceil(width * scale), Math.ceil(height * scale));
  paintBars(raster, scale, theme, stack);
  // Pixels that are put would replace the grid, so they go by another canvas.
  [scratch.width, scratch.height] = [raster.width, raster.height];
  scratch.getContext("2d")?.putImageData(raster.image, 0, 0);
  context.save();
  context.resetTransform();
  context.drawImage(scratch, Math.round(left), Math.round(top));
  context.restore();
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
