/** A colour as one pixel of an ImageData on a little-endian machine: red is the lowest byte. */
export type Pixel = number;

export function pixel(red: number, green: number, blue: number): Pixel {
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
// Half a step in each channel, added before the shift to round to the nearest.
const [HALF_RED_BLUE, HALF_GREEN] = [0x800080, 0x8000];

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
  const outer = Math.imul(from & RED_BLUE, 256 - ofTo) + Math.imul(to & RED_BLUE, ofTo) + HALF_RED_BLUE;
  const inner = Math.imul(from & GREEN, 256 - ofTo) + Math.imul(to & GREEN, ofTo) + HALF_GREEN;
  return ((outer >> 8) & RED_BLUE) | ((inner >> 8) & GREEN) | 0xff000000;
}

export const INK = "#1b1f24";

const LINEAR_LIGHT = Float64Array.from({ length: 256 }, (_, channel) => {
  const value = channel / 255;
  return value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
});

/** From 0 to 1, in Björn Ottosson's colour space Oklab. */
function lightness(color: Pixel): number {
  const [r, g, b] = [LINEAR_LIGHT[red(color)], LINEAR_LIGHT[green(color)], LINEAR_LIGHT[blue(color)]];
  return (
    0.2104542553 * Math.cbrt(0.4122214708 * r + 0.5363325363 * g + 0.0514459929 * b) +
    0.793617785 * Math.cbrt(0.2119034982 * r + 0.6806995451 * g + 0.1073969566 * b) -
    0.0040720468 * Math.cbrt(0.0883024619 * r + 0.2817188376 * g + 0.6299787005 * b)
  );
}

/** White or ink, whichever reads better. */
export function textColorOn(background: Pixel): string {
  return lightness(background) < 0.645 ? "#ffffff" : INK;
}
