// The current view as a picture that explains itself: with title, colour bar and what is missing.
import { prepareCanvas, saveAsPng } from "@report/canvas";
import { element } from "@report/dom";
import { drawTitle, PICTURE_SCALE } from "@report/picture";
import type { Shell } from "@report/shell";
import { drawChart } from "./draw_chart";
import { AXIS_HEIGHT } from "./layout";
import { caveat, COLOR_BAR, drawColorBar } from "./legend";
import type { Scene } from "./scene";

const MARGIN = 16;
const LINE = 26;

export function savePicture(shell: Shell, onScreen: Scene): void {
  const scene = { ...onScreen, pixelRatio: PICTURE_SCALE };
  const { theme, layout } = scene;
  const height = scene.height + AXIS_HEIGHT;
  const chart = prepareCanvas(element("canvas"), layout.width, height, PICTURE_SCALE);
  drawChart(chart, scene);

  const width = Math.max(layout.width, COLOR_BAR.width);
  const context = prepareCanvas(element("canvas"), width + 2 * MARGIN, height + 3 * LINE + 2 * MARGIN, PICTURE_SCALE);
  context.fillStyle = theme.page;
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  context.translate(MARGIN, MARGIN);
  drawTitle(context, shell, theme, width);
  context.fillText(caveat(scene), 0, 2.5 * LINE + height, width);
  context.drawImage(chart.canvas, 0, 2 * LINE, layout.width, height);
  context.translate(0, LINE);
  drawColorBar(context, scene);
  saveAsPng(context.canvas, "gmm_heatmap_view.png");
}
