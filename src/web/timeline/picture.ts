// The current view as a picture that explains itself: with title, legend and what is missing.
import { type Context, fitText, FONT, prepareCanvas, saveAsPng, textWidth } from "../common/canvas";
import { element } from "../common/dom";
import { shortened } from "../common/format";
import type { Shell } from "../common/shell";
import { drawChart } from "./draw_chart";
import { drawMarks } from "./draw_marks";
import { activityKey, type KeyEntry } from "./legend";
import type { Scene } from "./scene";

const SCALE = 2;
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

function drawTitle(context: Context, shell: Shell, { theme }: Scene, width: number): void {
  const subtitle = fitText(context, shell.subtitle.textContent ?? "", width);
  context.fillStyle = theme.muted;
  context.fillText(subtitle, 0, 1.5 * LINE);
  context.font = `bold ${FONT.replace("12px", "16px")}`;
  const isIncomplete = shell.diagnostics.some((entry) => entry.severity === "loss");
  const remarks = [
    shell.synthetic ? " (synthetic)" : "",
    isIncomplete ? " (incomplete: input was lost)" : "",
  ];
  context.fillStyle = isIncomplete ? theme.loss : theme.text;
  context.fillText(`${shell.view}: ${shortened(shell.title, 80)}${remarks.join("")}`, 0, LINE / 2, width);
  context.font = FONT;
}

export function savePicture(shell: Shell, onScreen: Scene): void {
  const scene = { ...onScreen, scale: SCALE };
  const { run, theme, settings } = scene;
  const [width, height] = [scene.left + scene.viewport.width, scene.top + scene.height];
  const chart = prepareCanvas(element("canvas"), width, height, SCALE);
  drawChart(chart, scene);
  drawMarks(chart, scene, {});

  const stages = run.stages.filter((stage) => !settings.hidden.has(stage.name));
  const stageEntries = stages.map(({ name, color }) => ({ label: shortened(name, 48), color }));
  const entries = flow(chart, [stageEntries, activityKey(run, theme)], width);
  const above = LINE * (3 + (entries.at(-1)?.line ?? 0)) + 8;
  const context = prepareCanvas(element("canvas"), width + 2 * MARGIN, above + height + 2 * MARGIN, SCALE);
  context.fillStyle = theme.page;
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  context.translate(MARGIN, MARGIN);
  drawTitle(context, shell, scene, width);
  for (const entry of entries) drawEntry(context, entry, entry.x, LINE * (2.5 + entry.line), theme.text);
  context.drawImage(chart.canvas, 0, above, width, height);
  saveAsPng(context.canvas, "rl_timeline_view.png");
}
