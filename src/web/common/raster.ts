import { blue, green, mix, pixel, type Pixel, red } from "./color";

/** Pixels written directly: a canvas call for each of 50,000 bars would take several frames. */
export class Raster {
  readonly image: ImageData;
  readonly pixels: Int32Array;

  constructor(
    readonly width: number,
    readonly height: number,
  ) {
    this.image = new ImageData(width, height);
    this.pixels = new Int32Array(this.image.data.buffer);
  }

  /** Copies the first line over all the others. */
  repeatFirstLine(): void {
    for (let y = 1; y < this.height; y++) this.pixels.copyWithin(y * this.width, 0, this.width);
  }

  /** Whole pixels; `left` and `right` lie within the raster, `top` and `bottom` need not. */
  fill(left: number, right: number, top: number, bottom: number, color: Pixel): void {
    const { pixels, width } = this;
    const end = Math.min(bottom, this.height) * width;
    for (let line = Math.max(top, 0) * width; line < end; line += width) {
      // For a few pixels, a loop is much cheaper than the call.
      if (right - left > 32) pixels.fill(color, line + left, line + right);
      else for (let x = left; x < right; x++) pixels[line + x] = color;
    }
  }
}

/** A pixel that only some of its rows cover is paler, but never fainter than this. */
const LEAST_OPACITY = 0.6;

/** Averages the rows that share a line of pixels, so that none of them hides another. */
export class LineBlender {
  private readonly sums: Int32Array; // red, green, blue and a count for each pixel
  private rows = 0;
  private top = 0;
  private bottom = 0;

  constructor(private readonly raster: Raster) {
    this.sums = new Int32Array(4 * raster.width);
  }

  /** Rows come from top to bottom. */
  beginRow(top: number, bottom: number): void {
    if (top !== this.top) this.flush();
    this.top = top;
    this.bottom = bottom;
    this.rows++;
  }

  add(x: number, color: Pixel): void {
    const { sums } = this;
    sums[4 * x] += red(color);
    sums[4 * x + 1] += green(color);
    sums[4 * x + 2] += blue(color);
    sums[4 * x + 3]++;
  }

  flush(): void {
    const { sums, rows } = this;
    if (rows === 0) return;
    const { pixels, width, height } = this.raster;
    for (let y = Math.max(0, this.top); y < Math.min(height, this.bottom); y++) {
      for (let x = 0, at = y * width; x < width; x++, at++) {
        const count = sums[4 * x + 3];
        if (count === 0) continue;
        const mean = pixel(sums[4 * x] / count, sums[4 * x + 1] / count, sums[4 * x + 2] / count);
        pixels[at] = count >= rows ? mean : mix(pixels[at], mean, Math.max(LEAST_OPACITY, count / rows));
      }
    }
    sums.fill(0);
    this.rows = 0;
  }
}
