/** A colour as one pixel of an ImageData on a little-endian machine: red is the lowest byte. */
export type Pixel = number;

function pixel(red: number, green: number, blue: number): Pixel {
  return red | (green << 8) | (blue << 16) | 0xff000000;
}

const red = (color: Pixel) => color & 0xff;
const green = (color: Pixel) => (color >> 8) & 0xff;
const blue = (color: Pixel) => (color >> 16) & 0xff;

/** From "#rrggbb" or "#rgb". */
export function parseColor(css: string): Pixel {
  const digits = css.length === 4 ? css.slice(1).replace(/./g, "$&$&") : css.slice(1);
  const value = parseInt(digits, 16);
  return pixel(value >> 16, (value >> 8) & 0xff, value & 0xff);
}

export function cssColor(color: Pixel): string {
  return `rgb(${red(color)} ${green(color)} ${blue(color)})`;
}

// Red and blue lie far enough apart to be scaled by one multiplication.
const RED_BLUE = 0xff00ff;
const GREEN = 0xff00;

/** The mean of four colours. Weights are whole 256ths, and `d` gets what the others leave. */
export function blend(a: Pixel, b: Pixel, c: Pixel, d: Pixel, ofA: number, ofB: number, ofC: number): Pixel {
  const ofD = 256 - ofA - ofB - ofC;
  const { imul } = Math;
  const outer =
    imul(a & RED_BLUE, ofA) + imul(b & RED_BLUE, ofB) + imul(c & RED_BLUE, ofC) + imul(d & RED_BLUE, ofD);
  const inner = imul(a & GREEN, ofA) + imul(b & GREEN, ofB) + imul(c & GREEN, ofC) + imul(d & GREEN, ofD);
  return ((outer >> 8) & RED_BLUE) | ((inner >> 8) & GREEN) | 0xff000000;
}

/** `from`, moved by `share` (0 to 1) towards `to`. */
export function mix(from: Pixel, to: Pixel, share: number): Pixel {
  const ofTo = (share * 256) | 0;
  const outer = Math.imul(from & RED_BLUE, 256 - ofTo) + Math.imul(to & RED_BLUE, ofTo);
  const inner = Math.imul(from & GREEN, 256 - ofTo) + Math.imul(to & GREEN, ofTo);
  return ((outer >> 8) & RED_BLUE) | ((inner >> 8) & GREEN) | 0xff000000;
}

export function textColorOn(background: Pixel): string {
  return 0.3 * red(background) + 0.59 * green(background) + 0.11 * blue(background) > 135 ? "#111" : "#fff";
}
