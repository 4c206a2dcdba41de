import { cssColor, mix, parseColor } from "@report/color";
import type { Theme } from "@report/theme";

/** Violet against a neutral, since the stages have the blues, greens and oranges. parts.css has the same two. */
export function memoryColors({ isDark, page, muted }: Theme) {
  const [allocated, reserved] = isDark ? ["#a98bff", "#d5dae3"] : ["#5b2fd6", "#343b47"];
  const pale = (color: string, share: number) => cssColor(mix(parseColor(page), parseColor(color), share));
  return {
    allocated,
    reserved,
    reservedFill: pale(reserved, 0.3),
    neverFreed: isDark ? "#e887c0" : "#b8347f",
    before: pale(muted, 0.75),
  };
}
