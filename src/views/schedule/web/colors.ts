import type { KeyEntry } from "@report/picture";
import type { Theme } from "@report/theme";
import { KINDS, PHASES, type Schedule } from "./data";
import type { Settings } from "./settings";

// These differ from the ops' colours in hue, and from each other in lightness too.
export const PHASE_COLORS = ["#7766cc", "#d55e00", "#e3a7c8"];

export const bubbleColor = (schedule: Schedule, { isDark }: Theme) =>
  isDark ? "#2b313b" : schedule.bubbleColor;

export function legendEntries(schedule: Schedule, { coloring }: Settings, theme: Theme): KeyEntry[] {
  const { runs, kindColors } = schedule;
  if (coloring === "bubbles") {
    return PHASES.map((name, i) => ({ label: `${name} bubble`, color: PHASE_COLORS[i] }));
  }
  const kinds = runs.some((run) => run.splitsBackward) ? KINDS : KINDS.slice(0, -1);
  return [
    ...kinds.map((label, i) => ({ label, color: kindColors[i] })),
    { label: "bubble", color: bubbleColor(schedule, theme) },
  ];
}
