// The current view as a picture that explains itself: with title, colour bar and what is missing.
import { FONT, prepareCanvas, saveAsPng } from "../common/canvas";
import { element } from "../common/dom";
import { shortened } from "../common/format";
import type { Shell } from "../common/shell";
import { drawChart } from "./draw_chart";
import { AXIS_HEIGHT } from "./layout";
import { caveat, COLOR_BAR, drawColorBar } from "./legend";
import type { Scene } from "./scene";

const SCALE = 2;
const MARGIN = 16;
const LINE = 26;

export function savePicture(shell: Shell, onScreen: Scene): void {
  const scene = { ...onScreen, pixelRatio: SCALE };
  const { theme, layout } = scene;
  const height = scene.height + AXIS_HEIGHT;
  const chart = prepareCanvas(element("canvas"), layout.width, height, SCALE);
  drawChart(chart, scene);

  const width = Math.max(layout.width, COLOR_BAR.width);
  const context = prepareCanvas(element("canvas"), width + 2 * MARGIN, height + 3 * LINE + 2 * MARGIN, SCALE);
  context.fillStyle = theme.page;
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  context.translate(MARGIN, MARGIN);
  const isIncomplete = shell.diagnostics.some((entry) => entry.severity === "loss");
  const remarks = `${shell.synthetic ? " (synthetic)" : ""}${isIncomplete ? " (incomplete: input was lost)" : ""}`;
  context.font = `bold ${FONT.replace("12px", "16px")}`;
  context.fillStyle = isIncomplete ? theme.loss : theme.text;
  context.fillText(`${shell.view}: ${shortened(shell.title, 80)}${remarks}`, 0, LINE / 2, width);
  context.font = FONT;
  context.fillStyle = theme.muted;
  context.fillText(caveat(scene), 0, 2.5 * LINE + height, width);
  context.drawImage(chart.canvas, 0, 2 * LINE, layout.width, height);
  context.translate(0, LINE);
  drawColorBar(context, scene);
  saveAsPng(context.canvas, "gmm_heatmap_view.png");
}
