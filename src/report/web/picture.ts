// A chart as a picture that explains itself: with title, legend and what is missing.
import { type Context, fitText, FONT, prepareCanvas, saveAsPng, textWidth } from "./canvas";
import { element } from "./dom";
import { shortened } from "./format";
import type { Shell } from "./shell";
import { currentTheme, type Theme } from "./theme";
import { chosenFinding } from "./trail";

export interface KeyEntry {
  label: string;
  color: string;
  stripe?: string;
}

export const PICTURE_SCALE = 2;
const MARGIN = 16;
const LINE = 20;
const SWATCH = 11;

/** Each entry's place, flowing into lines of `width`. Every list starts a new line. */
function flow(
  context: Context,
  lists: KeyEntry[][],
  width: number,
): (KeyEntry & { x: number; line: number })[] {
  let line = -1;
  return lists.flatMap((entries) => {
    let x = Infinity;
    return entries.map((entry) => {
      const room = SWATCH + 5 + textWidth(context, entry.label);
      if (x + room > width) [x, line] = [0, line + 1];
      x += room + 14;
      return { ...entry, x: x - room - 14, line };
    });
  });
}

function drawEntry(
  context: Context,
  { label, color, stripe }: KeyEntry,
  x: number,
  y: number,
  text: string,
): void {
  context.fillStyle = color;
  context.fillRect(x, y - 6, SWATCH, SWATCH);
  context.fillStyle = stripe ?? color;
  for (let i = 0; i < SWATCH * SWATCH; i++) {
    const [across, down] = [i % SWATCH, Math.floor(i / SWATCH)];
    if ((across + down) & 2) context.fillRect(x + across, y - 6 + down, 1, 1);
  }
  context.fillStyle = text;
  context.fillText(label, x + SWATCH + 5, y);
}

/** The chosen finding, then `notes`, broken into lines of `width`. */
export function captionLines(context: Context, notes: string[], width: number): string[] {
  context.font = FONT;
  const finding = chosenFinding();
  return [...(finding ? [`${finding.title}: ${finding.message}`] : []), ...notes].flatMap((text) => {
    const lines: string[] = [];
    for (const word of text.split(" ")) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length > 0 && context.measureText(longer).width <= width) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    return lines;
  });
}

/** Leaves the context ready for a line of muted text. */
export function drawTitle(context: Context, shell: Shell, theme: Theme, width: number): void {
  context.font = `bold ${FONT.replace("12px", "16px")}`;
  const isIncomplete = shell.diagnostics.some((entry) => entry.severity === "loss");
  const remarks = [
    shell.synthetic ? " (synthetic)" : "",
    isIncomplete ? " (incomplete: input was lost)" : "",
  ];
  context.fillStyle = isIncomplete ? theme.loss : theme.text;
  context.fillText(`${shell.view}: ${shortened(shell.title, 80)}${remarks.join("")}`, 0, LINE / 2, width);
  context.font = FONT;
  context.fillStyle = theme.muted;
}

/**
 * `chart` is drawn at PICTURE_SCALE. Each list of `legend` gets lines of its own. `notes` are sentences on the
 * reader's choices that change the picture, such as a search or a filter.
 */
export function saveWithLegend(
  shell: Shell,
  chart: Context,
  legend: KeyEntry[][],
  fileName: string,
  notes: string[] = [],
): void {
  const theme = currentTheme();
  const [width, height] = [chart.canvas.width / PICTURE_SCALE, chart.canvas.height / PICTURE_SCALE];
  const entries = flow(chart, legend, width);
  const caption = captionLines(chart, notes, width);
  const above = LINE * (3 + caption.length + (entries.at(-1)?.line ?? 0)) + 8;
  const [wide, tall] = [width + 2 * MARGIN, above + height + 2 * MARGIN];
  const context = prepareCanvas(element("canvas"), wide, tall, PICTURE_SCALE);
  context.fillStyle = theme.page;
  context.fillRect(0, 0, wide, tall);
  context.translate(MARGIN, MARGIN);
  drawTitle(context, shell, theme, width);
  context.fillText(fitText(context, shell.subtitle.textContent ?? "", width), 0, 1.5 * LINE);
  context.fillStyle = theme.text;
  caption.forEach((line, i) => context.fillText(line, 0, LINE * (2.5 + i), width));
  for (const entry of entries)
    drawEntry(context, entry, entry.x, LINE * (2.5 + caption.length + entry.line), theme.text);
  context.drawImage(chart.canvas, 0, above, width, height);
  saveAsPng(context.canvas, fileName);
}
