import { AXIS_HEIGHT, drawAxis, type Tick, timeTicks } from "@report/axis";
import { type Context, fitText, FONT, within } from "@report/canvas";
import { parseColor } from "@report/color";
import { Raster } from "@report/raster";
import { PHASE_COLORS } from "./colors";
import { HEADING_HEIGHT, LABEL_HEIGHT, type Panel, panelsWithin, type Row } from "./layout";
import { RowPainter } from "./paint_row";
import { LEFT, RIGHT, type Scene } from "./scene";
import { memoryText, panelFigures, panelName, pct } from "./words";

// Within the column at the rows' end.
const BAR_LEFT = 10;
const BAR_WIDTH = 48;
const BUBBLE_RIGHT = 108;

interface PlacedRow {
  panel: Panel;
  row: Row;
  index: number;
  y: number;
}

function rowsInView(panels: Panel[], { layout: { rowHeight }, scroll, height }: Scene): PlacedRow[] {
  return panels
    .flatMap((panel) =>
      panel.rows.map((row, index) => ({ panel, row, index, y: panel.top + index * rowHeight - scroll })),
    )
    .filter(({ y }) => y + rowHeight > 0 && y < height);
}

function drawPlot(context: Context, scene: Scene, rows: PlacedRow[], ticks: Tick[]): void {
  const { viewport, scale, height, theme } = scene;
  const [wide, tall] = [viewport.width, height].map((length) => Math.max(1, Math.round(length * scale)));
  const raster = new Raster(wide, tall);
  raster.fill(0, wide, 0, 1, parseColor(theme.page));
  for (const x of ticks.map((tick) => Math.floor(tick.x * scale))) {
    if (x >= 0 && x < wide) raster.fill(x, x + 1, 0, 1, parseColor(theme.grid));
  }
  raster.repeatFirstLine();
  const painter = new RowPainter(context, raster, scene);
  for (const { panel, row, y } of rows) {
    const ops = row.figures && scene.ops.get(panel.iteration)?.get(row.figures);
    if (row.figures && ops) painter.paint(panel, row.figures, ops, y);
  }
  context.putImageData(raster.image, Math.round(LEFT * scale), Math.round(AXIS_HEIGHT * scale));
  within(context, [LEFT, AXIS_HEIGHT, viewport.width, height], () => painter.writeNumbers());
}

/** `longest` is the largest share of any bubble in the chart, which fills the bar. */
function drawRowEnds(
  context: Context,
  scene: Scene,
  { panel, row, index, y }: PlacedRow,
  longest: number,
): void {
  const { theme, layout, viewport } = scene;
  const [right, middle] = [LEFT + viewport.width, y + layout.rowHeight / 2];
  const thickness = Math.min(8, layout.rowHeight - 1);
  let x = right + BAR_LEFT;
  row.figures?.bubble.forEach((time, phase) => {
    const width = (BAR_WIDTH * 100 * time) / (panel.iteration.time * longest);
    context.fillStyle = PHASE_COLORS[phase];
    context.fillRect(x, Math.round(middle - thickness / 2), width, thickness);
    x += width;
  });
  const every = Math.ceil(LABEL_HEIGHT / layout.rowHeight);
  if (index % every !== 0) return;
  context.textAlign = "right";
  context.fillStyle = row.figures ? theme.text : theme.loss;
  context.fillText(`rank ${row.rank}`, LEFT - 6, middle, LEFT - 6);
  if (row.figures) {
    context.fillText(pct(row.figures.bubblePct), right + BUBBLE_RIGHT, middle);
    context.fillText(memoryText(row.figures.memory, panel.run), right + RIGHT - 6, middle);
  } else {
    context.textAlign = "left";
    context.fillText("missing", LEFT + 6, middle);
  }
}

/** It stays in view for as long as its rows do. */
function drawHeading(context: Context, scene: Scene, { run, iteration, top, rows }: Panel): void {
  const { theme, scroll, layout, viewport } = scene;
  const width = LEFT + viewport.width + RIGHT;
  const bottom = Math.min(
    Math.max(top - scroll, HEADING_HEIGHT),
    top + rows.length * layout.rowHeight - scroll,
  );
  context.fillStyle = theme.page;
  context.fillRect(0, bottom - HEADING_HEIGHT + (bottom > top - scroll ? 0 : 5), width, HEADING_HEIGHT - 5);
  context.fillRect(LEFT, bottom - HEADING_HEIGHT, viewport.width, HEADING_HEIGHT);
  const name = panelName(run, iteration);
  context.textAlign = "left";
  context.fillStyle = theme.text;
  context.font = `bold ${FONT}`;
  context.fillText(name, 0, bottom - 11);
  const x = context.measureText(name).width + 12;
  context.font = FONT;
  context.fillStyle = theme.muted;
  context.fillText(fitText(context, panelFigures(run, iteration), width - x), x, bottom - 11);
}

export function drawChart(context: Context, scene: Scene): void {
  const { viewport, theme, layout, scroll, height } = scene;
  const ticks = timeTicks(viewport);
  const panels = panelsWithin(layout, scroll, scroll + height);
  const rows = rowsInView(panels, scene);
  const right = LEFT + viewport.width;
  drawPlot(context, scene, rows, ticks);
  within(context, [LEFT, 0, viewport.width, AXIS_HEIGHT], () => drawAxis(context, viewport, ticks, theme));
  const longest = layout.panels
    .flatMap(({ iteration }) => iteration.ranks)
    .reduce((most, { bubblePct }) => Math.max(most, bubblePct), 1);
  within(context, [0, AXIS_HEIGHT, right + RIGHT, height], () => {
    for (const row of rows) drawRowEnds(context, scene, row, longest);
    for (const panel of panels) drawHeading(context, scene, panel);
  });
  context.fillStyle = theme.muted;
  if (layout.panels.length === 0) {
    context.fillText(
      "Nothing is chosen. Tick a run in the table, or pick another iteration.",
      LEFT,
      2 * AXIS_HEIGHT,
    );
  }
  context.textAlign = "right";
  context.fillText("bubble", right + BUBBLE_RIGHT, AXIS_HEIGHT / 2 + 1);
  context.fillText("memory", right + RIGHT - 6, AXIS_HEIGHT / 2 + 1);
  context.textAlign = "left";
}
