import { cssColor, mix, parseColor, pixel, type Pixel } from "@report/color";
import type { Theme } from "@report/theme";

/** A variable of parts.css, such as "91 47 214". */
function styleColor(name: string): Pixel {
  const channels = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  const [red, green, blue] = channels.trim().split(" ").map(Number);
  return pixel(red, green, blue);
}

function readColors({ isDark, page, muted }: Theme) {
  const pale = (color: Pixel, share: number) => cssColor(mix(parseColor(page), color, share));
  const reserved = styleColor("reserved");
  return {
    allocated: cssColor(styleColor("allocated")),
    reserved: cssColor(reserved),
    reservedFill: pale(reserved, 0.3),
    neverFreed: isDark ? "#e887c0" : "#b8347f",
    before: pale(parseColor(muted), 0.75),
  };
}

const known = new WeakMap<Theme, ReturnType<typeof readColors>>();

/** Remembered, because every row of every frame asks. */
export function memoryColors(theme: Theme) {
  const colors = known.get(theme) ?? readColors(theme);
  known.set(theme, colors);
  return colors;
}
