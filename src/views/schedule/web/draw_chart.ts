import { AXIS_HEIGHT, drawAxis, timeTicks } from "@report/axis";
import { type Context, fitText, FONT, within } from "@report/canvas";
import { parseColor } from "@report/color";
import { Raster } from "@report/raster";
import type { Viewport } from "@report/viewport";
import { PHASE_COLORS } from "./colors";
import { type Axis, HEADING_HEIGHT, LABEL_HEIGHT, type Panel, panelsWithin, type Row } from "./layout";
import { markedBands } from "./marked";
import { RowPainter } from "./paint_row";
import { LEFT, RIGHT, type Scene, viewportOf } from "./scene";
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

/** A time axis, at the zoom of the chart. */
interface Scale extends Axis {
  viewport: Viewport;
}

function drawPlot(context: Context, scene: Scene, rows: PlacedRow[], scales: Scale[]): void {
  const { scale, height, theme, scroll } = scene;
  const { width } = scene.viewport;
  const [wide, tall] = [width, height].map((length) => Math.max(1, Math.round(length * scale)));
  const raster = new Raster(wide, tall);
  raster.pixels.fill(parseColor(theme.page));
  const painters = scales.map(({ id, top, bottom, viewport }) => {
    const [from, to] = [top, bottom].map((edge) => Math.round((edge - scroll) * scale));
    for (const x of timeTicks(viewport).map((tick) => Math.floor(tick.x * scale))) {
      if (x >= 0 && x < wide) raster.fill(x, x + 1, from, to, parseColor(theme.grid));
    }
    const painter = new RowPainter(context, raster, { ...scene, viewport });
    for (const { panel, row, y } of rows.filter((one) => one.panel.run.axis === id)) {
      const ops = row.figures && scene.ops.get(panel.iteration)?.get(row.figures);
      if (row.figures && ops) painter.paint(panel, row.figures, ops, y);
    }
    return painter;
  });
  context.putImageData(raster.image, Math.round(LEFT * scale), Math.round(AXIS_HEIGHT * scale));
  for (const painter of painters)
    within(context, [LEFT, AXIS_HEIGHT, width, height], () => painter.writeNumbers());
}

/** The axis of the topmost rows stays above the chart. Any other stands above its own rows. */
function drawAxes(context: Context, { theme, scroll, viewport: { width } }: Scene, scales: Scale[]): void {
  scales.forEach(({ top, viewport }, i) => {
    const y = i ? top - scroll : 0;
    const above = Math.max(y, i ? AXIS_HEIGHT : 0);
    within(context, [0, above, LEFT + width + RIGHT, y + AXIS_HEIGHT - above], () => {
      context.translate(LEFT, y - above);
      drawAxis(context, viewport, timeTicks(viewport), theme);
      if (i) context.fillText("another time scale", width + BAR_LEFT, AXIS_HEIGHT / 2 + 1);
    });
  });
}

/** In the text's colour and edged with the page's, so that it shows beside any op. */
function drawMark(context: Context, { layout, settings, scroll, viewport, theme }: Scene): void {
  for (const { top, bottom } of markedBands(layout, settings.marked)) {
    const box = [1, top - scroll - 1, LEFT + viewport.width + RIGHT - 2, bottom - top + 1] as const;
    for (const [color, width] of [
      [theme.page, 4],
      [theme.text, 2],
    ] as const) {
      [context.strokeStyle, context.lineWidth] = [color, width];
      context.strokeRect(...box);
    }
  }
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
  const scales = layout.axes
    .filter(({ top, bottom }) => bottom > scroll && top - AXIS_HEIGHT < scroll + height)
    .map((axis) => ({ ...axis, viewport: viewportOf(axis.id, scene) }));
  const panels = panelsWithin(layout, scroll, scroll + height);
  const rows = rowsInView(panels, scene);
  const right = LEFT + viewport.width;
  drawPlot(context, scene, rows, scales);
  drawAxes(context, scene, scales);
  const longest = layout.panels
    .flatMap(({ iteration }) => iteration.ranks)
    .reduce((most, { bubblePct }) => Math.max(most, bubblePct), 1);
  within(context, [0, AXIS_HEIGHT, right + RIGHT, height], () => {
    for (const row of rows) drawRowEnds(context, scene, row, longest);
    for (const panel of panels) drawHeading(context, scene, panel);
    drawMark(context, scene);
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
