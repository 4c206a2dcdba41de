import { parseColor } from "@report/color";
import { Raster } from "@report/raster";
import { rowsWithin } from "./layout";
import { colorOf, valuesOf } from "./scale";
import type { Scene } from "./scene";

/** Keeps the larger size of each expert; NaN is no value yet. */
function keepLarger(kept: Float64Array, values: Float64Array): void {
  for (let i = 0; i < values.length; i++) {
    if (!(Math.abs(kept[i]) >= Math.abs(values[i]))) kept[i] = values[i];
  }
}

/**
 * The cells on screen, in device pixels. Those that share a pixel show the one of the largest size: a mean, or
 * a sample, would hide the one hot expert that the reader looks for.
 */
export function paintCells({ layout, scale, scroll, height, pixelRatio, theme }: Scene): ImageData {
  const pixel = (length: number) => Math.floor(length * pixelRatio + 1e-6);
  const raster = new Raster(Math.max(1, pixel(layout.right - layout.left)), Math.max(1, pixel(height)));
  raster.pixels.fill(parseColor(theme.page));
  const blank = parseColor(theme.panel);
  const edge = (expert: number) => Math.floor((expert * raster.width) / layout.experts);
  const kept = new Float64Array(layout.experts).fill(NaN);

  function paintLine(top: number, bottom: number): void {
    for (let expert = 0; expert < kept.length; expert++) {
      const left = edge(expert);
      const sharesPixel = expert > 0 && left === edge(expert - 1);
      if (sharesPixel && !(Math.abs(kept[expert]) > Math.abs(kept[expert - 1])))
        kept[expert] = kept[expert - 1];
      const color = Number.isNaN(kept[expert]) ? blank : colorOf(scale, kept[expert]);
      raster.fill(left, Math.max(edge(expert + 1), left + 1), top, Math.max(bottom, top + 1), color);
    }
    kept.fill(NaN);
  }

  const [first, end] = rowsWithin(layout, scroll, scroll + height);
  const lineOf = (row: number) => Math.min(pixel(layout.tops[row] - scroll), raster.height - 1);
  for (let row = first; row < end; row++) {
    keepLarger(kept, valuesOf(layout.layers[row], scale.measure));
    if (row + 1 < end && lineOf(row + 1) === lineOf(row)) continue;
    paintLine(lineOf(row), pixel(layout.tops[row] + layout.rowHeight - scroll));
  }
  return raster.image;
}
