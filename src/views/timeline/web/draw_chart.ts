// One drawing of the chart: bars as pixels, then text and lines over them.
import { AXIS_HEIGHT, drawAxis, drawGaps, type Tick, timeTicks } from "@report/axis";
import { type Context, fitText, textWidth, within } from "@report/canvas";
import { parseColor } from "@report/color";
import { Raster } from "@report/raster";
import { drawLabels } from "./draw_labels";
import { drawPath } from "./draw_path";
import { CLOSEST_LINES, drawSteps, drawStepsTitle, STEPS_HEIGHT } from "./draw_steps";
import { type Row, rowsBetween } from "./layout";
import { BarPainter, type Caption } from "./paint_bars";
import { paintLanes } from "./paint_lanes";
import type { Run } from "./run";
import type { Scene } from "./scene";

const SHORTEST_STUMP = 12; // characters

export function headHeight(run: Run): number {
  return AXIS_HEIGHT + (run.steps.length > 0 ? STEPS_HEIGHT : 0);
}

let keptRaster: Raster | undefined; // allocating megabytes for each frame would show

function clearedRaster({ viewport, height, scale, theme }: Scene, ticks: Tick[]): Raster {
  const [columns, lines] = [viewport.width, height].map((length) => Math.max(1, Math.round(length * scale)));
  if (keptRaster?.width !== columns || keptRaster.height !== lines) keptRaster = new Raster(columns, lines);
  keptRaster.fill(0, columns, 0, 1, parseColor(theme.page));
  for (const tick of ticks) {
    const x = Math.round(Math.floor(tick.x) * scale);
    if (x >= 0 && x < columns) keptRaster.fill(x, x + 1, 0, 1, parseColor(theme.grid));
  }
  keptRaster.repeatFirstLine();
  return keptRaster;
}

function paintRows(scene: Scene, raster: Raster, rows: Row[]): Caption[] {
  const { scroll, scale, theme, viewport } = scene;
  const captions: Caption[] = [];
  const bars = new BarPainter(scene, raster, captions);
  for (const row of rows) {
    if (row.kind === "spans") {
      bars.paintRow(row, row.track);
      continue;
    }
    const y = row.top - scroll;
    raster.fill(
      0,
      raster.width,
      Math.floor(y * scale),
      Math.floor((y + row.height) * scale),
      parseColor(theme.panel),
    );
    if (row.kind === "lane") paintLanes(scene, raster, row, row.lanes, captions);
    else
      captions.push({
        text: row.text,
        suffix: "",
        x: 0,
        y: y + row.height / 2,
        room: viewport.width,
        color: theme.muted,
      });
  }
  bars.finish();
  return captions;
}

function captionText(context: Context, { text, suffix, room, isNamedByColor }: Caption): string {
  const fits = (candidate: string) => textWidth(context, candidate) <= room - 6;
  const fitted = fitText(context, text, room - 6);
  if (fitted === text) return suffix && fits(`${text}  ${suffix}`) ? `${text}  ${suffix}` : text;
  if (!isNamedByColor || fitted.length >= SHORTEST_STUMP) return fitted;
  return fits(suffix) ? suffix : "";
}

function drawCaptions(context: Context, captions: Caption[]): void {
  for (const caption of captions) {
    context.fillStyle = caption.color;
    context.fillText(captionText(context, caption), caption.x + 4, caption.y);
  }
}

function drawSectionLines(context: Context, scene: Scene, rows: Row[]): void {
  const starts = rows.filter((row, i) => i > 0 && rows[i - 1].group.section !== row.group.section);
  if (starts.length * CLOSEST_LINES > scene.height) return;
  context.fillStyle = scene.theme.line;
  for (const row of starts) {
    // Across thin rows, the line would cover a rank.
    const width = scene.left + (row.height >= CLOSEST_LINES ? scene.viewport.width : 0);
    context.fillRect(0, Math.floor(row.top - scene.scroll), width, 1);
  }
}

export function drawChart(context: Context, scene: Scene): void {
  const { viewport, theme, left, top, height, scale, scroll } = scene;
  const rows = rowsBetween(scene.layout, scroll, scroll + height);
  const ticks = timeTicks(viewport);
  const raster = clearedRaster(scene, ticks);
  const captions = paintRows(scene, raster, rows);
  context.putImageData(raster.image, Math.round(left * scale), Math.round(top * scale));
  within(context, [left, top, viewport.width, height], () => {
    if (scene.settings.showsPath) drawPath(context, scene);
    drawCaptions(context, captions);
    drawGaps(context, viewport, height, theme);
    if (rows.length > 0) return;
    context.fillStyle = theme.muted;
    context.fillText("Every stage is hidden. Click one in the legend to show it.", 8, height / 2);
  });
  within(context, [0, top, left + viewport.width, height], () => {
    drawSectionLines(context, scene, rows);
    drawLabels(context, scene, rows);
  });
  within(context, [left, top - AXIS_HEIGHT, viewport.width, AXIS_HEIGHT], () =>
    drawAxis(context, viewport, ticks, theme),
  );
  within(context, [left, 0, viewport.width, top + height], () => drawSteps(context, scene));
  drawStepsTitle(context, scene);
}
