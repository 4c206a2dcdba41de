import { cssColor, mix, parseColor } from "../common/color";
import type { Theme } from "../common/theme";

/** Blue against orange, which colour-blind readers can tell apart. parts.css has the same two. */
export function memoryColors({ isDark, page, muted }: Theme) {
  const [allocated, reserved] = isDark ? ["#5aa9f5", "#e8a33d"] : ["#1668c1", "#c9770a"];
  const pale = (color: string, share: number) => cssColor(mix(parseColor(page), parseColor(color), share));
  return {
    allocated,
    reserved,
    reservedFill: pale(reserved, 0.45),
    neverFreed: isDark ? "#e887c0" : "#b8347f",
    before: pale(muted, 0.75),
  };
}
