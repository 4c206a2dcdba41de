// The current view as a picture that explains itself: with title, finding, filters, colour bar and what is missing.
import { type Context, prepareCanvas, saveAsPng } from "@report/canvas";
import { element } from "@report/dom";
import { captionLines, drawTitle, PICTURE_SCALE } from "@report/picture";
import type { Shell } from "@report/shell";
import type { Chart } from "./chart";
import { drawChart } from "./draw_chart";
import { AXIS_HEIGHT, markBox } from "./layout";
import { caveat, COLOR_BAR, drawColorBar } from "./legend";
import { cellText, layerName } from "./words";

const MARGIN = 16;
const LINE = 26;
const CAPTION_LINE = 20;

function notesOf({ settings, pinned, rowsOnScreen, scene }: Chart): string[] {
  const filters = (["step", "role", "rank", "layer"] as const).flatMap((key) =>
    settings[key] === null ? [] : `${key} ${settings[key]}`,
  );
  return [
    ...(filters.length > 0 ? [`Filtered to ${filters.join(", ")}.`] : []),
    ...(rowsOnScreen
      ? [`Only ${rowsOnScreen[1]} of the ${scene.layout.layers.length} rows were on screen.`]
      : []),
    ...(pinned && markBox(scene, pinned)
      ? [`Marked in red: ${layerName(pinned.layer)}. ${cellText(pinned)}`]
      : []),
  ];
}

/** As heatmap.css draws the chosen cell. */
function drawMark(context: Context, [x, y, width, height]: number[]): void {
  context.lineWidth = 2;
  context.strokeStyle = "#fff";
  context.strokeRect(x - 1, y - 1, width + 2, height + 2);
  context.strokeStyle = "#f02d2d";
  context.strokeRect(x - 2, y - 2, width + 4, height + 4);
}

export function savePicture(shell: Shell, chart: Chart): void {
  const scene = { ...chart.scene, pixelRatio: PICTURE_SCALE };
  const { theme, layout } = scene;
  const height = scene.height + AXIS_HEIGHT;
  const cells = prepareCanvas(element("canvas"), layout.width, height, PICTURE_SCALE);
  drawChart(cells, scene);

  const width = Math.max(layout.width, COLOR_BAR.width);
  const caption = captionLines(cells, notesOf(chart), width);
  const above = CAPTION_LINE * caption.length;
  const context = prepareCanvas(
    element("canvas"),
    width + 2 * MARGIN,
    above + height + 3 * LINE + 2 * MARGIN,
    PICTURE_SCALE,
  );
  context.fillStyle = theme.page;
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  context.translate(MARGIN, MARGIN);
  drawTitle(context, shell, theme, width);
  context.fillText(caveat(scene), 0, above + 2.5 * LINE + height, width);
  context.fillStyle = theme.text;
  caption.forEach((line, i) => context.fillText(line, 0, LINE + CAPTION_LINE * (i + 0.5), width));
  context.translate(0, LINE + above);
  drawColorBar(context, scene);
  context.translate(0, LINE);
  context.drawImage(cells.canvas, 0, 0, layout.width, height);
  const box = chart.pinned && markBox(scene, chart.pinned);
  if (box) drawMark(context, box);
  saveAsPng(context.canvas, "gmm_heatmap_view.png");
}
