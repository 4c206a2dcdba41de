/** A colour as one pixel of an ImageData on a little-endian machine: red is the lowest byte. */
export type Pixel = number;

export function pixel(red: number, green: number, blue: number): Pixel {
  return red | (green << 8) | (blue << 16) | 0xff000000;
}

export const red = (color: Pixel) => color & 0xff;
export const green = (color: Pixel) => (color >> 8) & 0xff;
export const blue = (color: Pixel) => (color >> 16) & 0xff;

/** From "#rrggbb" or "#rgb". */
export function parseColor(css: string): Pixel {
  const digits = css.length === 4 ? css.slice(1).replace(/./g, "$&$&") : css.slice(1);
  const value = parseInt(digits, 16);
  return pixel(value >> 16, (value >> 8) & 0xff, value & 0xff);
}

export function cssColor(color: Pixel): string {
  return `rgb(${red(color)} ${green(color)} ${blue(color)})`;
}

/** `from`, moved by `share` (0 to 1) towards `to`. */
export function mix(from: Pixel, to: Pixel, share: number): Pixel {
  return pixel(
    red(from) + (red(to) - red(from)) * share,
    green(from) + (green(to) - green(from)) * share,
    blue(from) + (blue(to) - blue(from)) * share,
  );
}

export function textColorOn(background: Pixel): string {
  return 0.3 * red(background) + 0.59 * green(background) + 0.11 * blue(background) > 135 ? "#111" : "#fff";
}
