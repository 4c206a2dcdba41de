// From a cell to its value, and from a value to its colour.
import { clamp } from "@report/collections";
import type { Pixel } from "@report/color";
import { integer } from "@report/format";
import { niceStep } from "@report/ticks";
import { type Layer, previousLayer, type Run } from "./run";
import type { Settings } from "./settings";
import { changeText, ratioText } from "./words";

export interface Scale {
  measure: Settings["measure"];
  colors: Pixel[];
  low: number;
  high: number;
  isClipped: boolean;
}

const KEPT_SHARE = 0.99;
const HISTOGRAM_BINS = 1 << 14;
const FORMATS = { tokens: integer, ratio: ratioText, change: changeText };

let scratch = new Float64Array();

/** By expert, and valid until the next call. Empty for a lost layer, and for a change that has no previous step. */
export function valuesOf(layer: Layer, measure: Scale["measure"]): Float64Array {
  const { loads, mean } = layer;
  if (layer.isLost) return new Float64Array();
  if (measure === "tokens") return loads;
  const before = measure === "change" ? previousLayer(layer) : null;
  if (before === undefined) return new Float64Array();
  if (scratch.length !== loads.length) scratch = new Float64Array(loads.length);
  const factor = mean > 0 ? 1 / mean : 0;
  for (let i = 0; i < loads.length; i++) scratch[i] = loads[i] * factor;
  for (let i = 0; before && i < loads.length; i++) scratch[i] -= before.loads[i] / before.mean;
  return scratch;
}

function largestSize(layers: Layer[], measure: Scale["measure"]): number {
  let most = 0;
  for (const layer of layers) {
    const values = valuesOf(layer, measure);
    for (let i = 0; i < values.length; i++) most = Math.max(most, Math.abs(values[i]));
  }
  return most;
}

/** The size that KEPT_SHARE of the cells stay within. A histogram spares sorting millions of them. */
function usualSize(layers: Layer[], measure: Scale["measure"], most: number): number {
  const bins = new Uint32Array(HISTOGRAM_BINS + 1);
  for (const layer of layers) {
    const values = valuesOf(layer, measure);
    for (let i = 0; i < values.length; i++) bins[Math.ceil((Math.abs(values[i]) / most) * HISTOGRAM_BINS)]++;
  }
  let wanted = KEPT_SHARE * bins.reduce((sum, count) => sum + count, 0);
  const size = (most * bins.findIndex((count) => (wanted -= count) <= 0)) / HISTOGRAM_BINS;
  return measure === "tokens" ? Math.round(size) : size;
}

export function scaleFor(run: Run, layers: Layer[], { measure, range }: Settings): Scale {
  const most = largestSize(layers, measure) || 1;
  const high = (range === "clipped" && usualSize(layers, measure, most)) || most;
  const common = { measure, high, isClipped: high < most };
  return measure === "change"
    ? { ...common, low: -high, colors: run.changeColors }
    : { ...common, low: 0, colors: run.colors };
}

export function colorOf({ colors, low, high }: Scale, value: number): Pixel {
  return colors[clamp(Math.floor(((value - low) / (high - low)) * colors.length), 0, colors.length - 1)];
}

export function valueText({ measure }: Scale, value: number): string {
  return FORMATS[measure](value);
}

/** The round step at which whole-numbered labels, `pitch` apart, each have `room`. */
export function labelStep(room: number, pitch: number): number {
  return niceStep(Math.max(1, room / pitch));
}
