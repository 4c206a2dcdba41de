import { mix, type Pixel } from "./color";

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
  private readonly hits: Uint32Array;
  private rows = 0;
  private top = 0;
  private bottom = 0;

  /** The raster must hold its background, the same on every line. */
  constructor(private readonly raster: Raster) {
    this.background = raster.pixels.slice(0, raster.width);
    this.line = this.background.slice();
    this.hits = new Uint32Array(raster.width);
  }

  /** Rows come from top to bottom. */
  beginRow(top: number, bottom: number): void {
    if (top !== this.top) this.flush();
    this.top = top;
    this.bottom = bottom;
    this.rows++;
  }

  add(left: number, right: number, color: Pixel): void {
    const { line, hits } = this;
    for (let x = left; x < right; x++) {
      const count = ++hits[x];
      line[x] = count === 1 ? color : mix(line[x], color, 1 / count);
    }
  }

  flush(): void {
    const { line, hits, rows, background, raster } = this;
    if (rows === 0) return;
    for (let x = 0; rows > 1 && x < line.length; x++) {
      if (hits[x] === 0 || hits[x] >= rows) continue;
      line[x] = mix(background[x], line[x], Math.max(LEAST_OPACITY, hits[x] / rows));
    }
    for (let y = Math.max(0, this.top); y < Math.min(raster.height, this.bottom); y++) {
      raster.pixels.set(line, y * raster.width);
    }
    line.set(background);
    hits.fill(0);
    this.rows = 0;
  }
}
