// What is pointed out above the bars, and the marked steps.
import { fitText, textWidth } from "@report/canvas";
import { clamp } from "@report/collections";
import { cssColor, mix, parseColor } from "@report/color";
import { Lane, type StepPlot } from "./axes";
import type { Flag, Steps } from "./data";
import { drawLabel, edgesOf } from "./draw_bars";

const LANE = 19;
export const FLAGS_HEIGHT = 2 * LANE + 2;

/** `y` is the middle of the text. */
export interface FlagLabel {
  flag: Flag;
  text: string;
  left: number;
  right: number;
  y: number;
}

function spanOf({ x, width }: StepPlot, steps: Steps): [number, number] | null {
  const [from, to] = edgesOf(x, steps);
  if (to < 0 || from > width) return null;
  const widening = Math.max(0, 1 - (to - from) / 2);
  return [Math.max(0, from - widening), Math.min(width, to + widening)];
}

/** The lane is -1 where there is no room. One that is free for the line too keeps two flags from reading as one. */
function placeLabel(lanes: Lane[], [from, to]: number[], size: number, width: number) {
  const lefts = [(from + to - size) / 2, from, to - size].map((left) => clamp(left, 0, width - size));
  for (const withLine of [true, false]) {
    for (const left of lefts) {
      const [start, end] = withLine ? [Math.min(from, left), Math.max(to, left + size)] : [left, left + size];
      const lane = lanes.findIndex((one) => one.take(start, end));
      if (lane >= 0) return { lane, left };
    }
  }
  return { lane: -1, left: 0 };
}

/** A flag without room for its label keeps its line, and the tooltip names it. */
export function drawFlags(plot: StepPlot, flags: Flag[]): FlagLabel[] {
  const { context, theme, width, height } = plot;
  const [lanes, labels] = [[new Lane(), new Lane()], [] as FlagLabel[]];
  for (const flag of flags) {
    const span = spanOf(plot, flag);
    if (!span) continue;
    const [from, to] = span;
    const text = fitText(context, flag.label, 300);
    const size = textWidth(context, text);
    const { lane, left } = placeLabel(lanes, span, size, width);
    const line = -4 - Math.max(0, lane) * LANE;
    context.fillStyle = flag.color;
    context.fillRect(from, line, to - from, 2);
    if (lane < 0) continue;
    context.globalAlpha = 0.08;
    context.fillRect(from, line, to - from, height - line);
    context.globalAlpha = 1;
    labels.push({ flag, text, left, right: left + size, y: line - 8 });
  }
  for (const { flag, text, left, y } of labels)
    drawLabel(plot, text, left, y, cssColor(mix(parseColor(flag.color), parseColor(theme.text), 0.3)));
  return labels;
}

export function drawMarked(plot: StepPlot, marked: Steps | null): void {
  const span = marked && spanOf(plot, marked);
  if (!span) return;
  const { context, theme, height } = plot;
  context.strokeStyle = theme.accent;
  context.lineWidth = 2;
  context.strokeRect(Math.round(span[0]) - 1, 0, Math.round(span[1] - span[0]) + 2, height);
}
