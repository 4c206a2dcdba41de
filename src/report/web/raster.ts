import { mix, type Pixel, pixel } from "./color";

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
const LEAST_OPACITY = 0.75;

/** Paints thin rows. Whatever shares a pixel is averaged, so that nothing hides anything else. */
export class LineBlender {
  private readonly background: Int32Array;
  private readonly line: Int32Array;
  /**
   * For each column, how the sums of red, green and blue and their count differ from those of the column before.
   * So a bar costs the same however wide it is.
   */
  private readonly changes: Int32Array;
  private rows = 0;
  private top = 0;
  private bottom = 0;

  /** The raster must hold its background, the same on every line. */
  constructor(private readonly raster: Raster) {
    this.background = raster.pixels.slice(0, raster.width);
    this.line = this.background.slice();
    this.changes = new Int32Array(4 * (raster.width + 1));
  }

  /** Rows come from top to bottom. */
  beginRow(top: number, bottom: number): void {
    if (top !== this.top) this.flush();
    this.top = top;
    this.bottom = bottom;
    this.rows++;
  }

  add(left: number, right: number, color: Pixel): void {
    if (left >= right) return;
    const { changes } = this;
    const red = color & 0xff;
    const green = (color >> 8) & 0xff;
    const blue = (color >> 16) & 0xff;
    changes[4 * left] += red;
    changes[4 * left + 1] += green;
    changes[4 * left + 2] += blue;
    changes[4 * left + 3]++;
    changes[4 * right] -= red;
    changes[4 * right + 1] -= green;
    changes[4 * right + 2] -= blue;
    changes[4 * right + 3]--;
  }

  flush(): void {
    const { line, raster } = this;
    if (this.rows === 0) return;
    this.average();
    for (let y = Math.max(0, this.top); y < Math.min(raster.height, this.bottom); y++) {
      raster.pixels.set(line, y * raster.width);
    }
    this.changes.fill(0);
    this.rows = 0;
  }

  private average(): void {
    const { line, changes, rows, background } = this;
    let red = 0;
    let green = 0;
    let blue = 0;
    let hits = 0;
    let mean = 0;
    for (let x = 0, at = 0; x < line.length; x++, at += 4) {
      if ((changes[at] | changes[at + 1] | changes[at + 2] | changes[at + 3]) !== 0) {
        red += changes[at];
        green += changes[at + 1];
        blue += changes[at + 2];
        hits += changes[at + 3];
        const weight = 1 / hits;
        mean = pixel((red * weight + 0.5) | 0, (green * weight + 0.5) | 0, (blue * weight + 0.5) | 0);
      }
      if (hits === 0) line[x] = background[x];
      else line[x] = hits >= rows ? mean : mix(background[x], mean, Math.max(LEAST_OPACITY, hits / rows));
    }
  }
}
