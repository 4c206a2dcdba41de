import { mix, parseColor, type Pixel } from "@report/color";
import type { Theme } from "@report/theme";
import type { Box } from "./boxes";
import type { Profile } from "./data";
import type { Explorer } from "./explorer";

const DARK = { unchanged: "#363d48", more: "#c4402c", less: "#2470c0" };

export const MATCH = parseColor("#b5179e");

/** `change` runs from -1, only in the baseline, to 1, only in the run. */
export function changeColor({ changeColors }: Profile, change: number, { isDark }: Theme): Pixel {
  const { unchanged, more, less } = isDark ? DARK : changeColors;
  return mix(parseColor(unchanged), parseColor(change > 0 ? more : less), Math.abs(change));
}

export function boxColor(explorer: Explorer, box: Box, theme: Theme): Pixel {
  if (explorer.isCompared) {
    const { run, baseline } = explorer.compared(box);
    return changeColor(explorer.profile, (run - baseline) / Math.max(run, baseline), theme);
  }
  if (box.fn < 0) return changeColor(explorer.profile, 0, theme);
  return mix(
    parseColor(explorer.profile.functions[box.fn].color),
    parseColor(theme.page),
    theme.isDark ? 0.12 : 0,
  );
}
