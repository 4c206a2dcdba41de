import { mix, parseColor, type Pixel } from "@report/color";
import type { Theme } from "@report/theme";
import type { Box } from "./boxes";
import type { Explorer } from "./explorer";

// The light ones are those of src/visualizers/flame_svg.cpp.
const LIGHT = { unchanged: "#e4e6ea", more: "#f07058", less: "#58a0e8" };
const DARK = { unchanged: "#363d48", more: "#c4402c", less: "#2470c0" };

export const MATCH = parseColor("#b5179e");

/** `change` runs from -1, only in the baseline, to 1, only in the run. */
export function changeColor(change: number, { isDark }: Theme): Pixel {
  const { unchanged, more, less } = isDark ? DARK : LIGHT;
  return mix(parseColor(unchanged), parseColor(change > 0 ? more : less), Math.abs(change));
}

export function boxColor(explorer: Explorer, box: Box, theme: Theme): Pixel {
  if (explorer.profile.hasBaseline) {
    const { run, baseline } = explorer.compared(box);
    return changeColor((run - baseline) / Math.max(run, baseline), theme);
  }
  if (box.fn < 0) return changeColor(0, theme);
  return mix(
    parseColor(explorer.profile.functions[box.fn].color),
    parseColor(theme.page),
    theme.isDark ? 0.12 : 0,
  );
}
