// From the left: band names, layer numbers, cells and MaxVio bars; above them, the experts' numbers.
import { type Context, fitText, textWidth, within } from "@report/canvas";
import { clamp } from "@report/collections";
import { textColorOn } from "@report/color";
import {
  AXIS_HEIGHT,
  BARS_GAP,
  BARS_WIDTH,
  NUMBERS_WIDTH,
  type Panel,
  READABLE_ROW,
  type Rows,
  rowsWithin,
} from "./layout";
import { paintCells } from "./paint_cells";
import { colorOf, labelStep, valuesOf, valueText } from "./scale";
import type { Scene } from "./scene";
import { figure, nameParts } from "./words";

const LINE = 14;
const NAME_PADDING = 9;

function nameLines({ band, top, bottom }: Panel): string[] {
  const parts = nameParts(band);
  return bottom - top >= LINE * parts.length ? parts : [parts.join(" · ")];
}

export function namesWidth(context: Context, { panels }: Rows): number {
  const widths = panels.flatMap(nameLines).map((line) => textWidth(context, line));
  return widths.reduce((most, width) => Math.max(most, width), 0) + 2 * NAME_PADDING;
}

function panelsOnScreen({ layout, scroll, height }: Scene): Panel[] {
  return layout.panels.filter(({ top, bottom }) => bottom > scroll && top < scroll + height);
}

/** Cuts the role, since step and rank are what tells neighbours apart. */
function fittedName(context: Context, line: string, role: string, room: number): string {
  const excess = textWidth(context, line) - room;
  if (excess <= 0) return line;
  const cutRole = fitText(context, role, textWidth(context, role) - excess) || "…";
  return fitText(
    context,
    line.replace(role, () => cutRole),
    room,
  );
}

function drawNames(context: Context, scene: Scene): void {
  const { layout, scroll, height, theme } = scene;
  const width = layout.left - NUMBERS_WIDTH;
  const panels = panelsOnScreen(scene);
  let isOdd = false;
  layout.panels.forEach(({ band, top, bottom }, i) => {
    if (i > 0 && band.group !== layout.panels[i - 1].band.group) isOdd = !isOdd;
    if (bottom < scroll || top > scroll + height) return;
    context.fillStyle = theme.panel;
    context.fillRect(0, top, width, bottom - top);
    context.fillStyle = isOdd ? theme.muted : theme.line;
    context.fillRect(0, top, 3, bottom - top);
  });
  context.fillStyle = theme.text;
  let taken = scroll - 1;
  for (const panel of panels) {
    const lines = nameLines(panel);
    // In the middle of what is on screen, so that a tall band is always named.
    const middle = (Math.max(panel.top, scroll) + Math.min(panel.bottom, scroll + height)) / 2;
    const top = middle - (LINE * lines.length) / 2;
    if (top < taken || top + LINE * lines.length > scroll + height + 1) continue;
    lines.forEach((line, i) => {
      const text = fittedName(context, line, panel.band.role, width - 2 * NAME_PADDING + 2);
      context.fillText(text, NAME_PADDING, top + LINE * (i + 0.5) + 1);
    });
    taken = top + LINE * lines.length - 1;
  }
}

function drawLayerNumbers(context: Context, scene: Scene): void {
  const { left, rowHeight } = scene.layout;
  const step = labelStep(rowHeight >= LINE ? LINE : 1.6 * LINE, rowHeight);
  context.fillStyle = scene.theme.muted;
  context.textAlign = "right";
  let taken = -Infinity;
  for (const { layers, top, bottom } of panelsOnScreen(scene)) {
    if (bottom - top < (layers.length > 1 ? 2 * LINE : LINE) && rowHeight < LINE) continue;
    // A band with fewer layers than the step also gets its last number, so that there are two to read a scale from.
    const stride = clamp(layers.length - 1, 1, step);
    for (let i = 0; i < layers.length; i += stride) {
      const y = clamp(top + (i + 0.5) * rowHeight, top + 5, bottom - 6);
      if (y < taken) continue;
      context.fillText(String(layers[i].index), left - 6, y + 1);
      taken = y + LINE - 3;
    }
  }
}

function drawBars(context: Context, { layout, scroll, height, theme, worst, pixelRatio }: Scene): void {
  const { rowHeight, layers, tops } = layout;
  const left = layout.right + BARS_GAP;
  const hasFigures = rowHeight >= LINE;
  const drawBar = (row: number) => {
    const length = (BARS_WIDTH * layers[row].maxVio) / (worst?.maxVio || 1);
    const top = Math.floor(tops[row] * pixelRatio) / pixelRatio;
    context.fillRect(left, top, length, Math.max(rowHeight >= 4 ? rowHeight - 1 : Math.ceil(rowHeight), 1));
  };
  const [first, end] = rowsWithin(layout, scroll, scroll + height);
  context.fillStyle = hasFigures ? theme.line : theme.muted;
  for (let row = first; row < end; row++) drawBar(row);
  context.fillStyle = theme.loss;
  context.globalAlpha = hasFigures ? 0.35 : 1;
  if (worst) drawBar(layers.indexOf(worst));
  context.globalAlpha = 1;
  context.fillStyle = theme.text;
  context.textAlign = "right";
  for (let row = first; hasFigures && row < end; row++) {
    if (layers[row].isLost) continue;
    context.fillText(figure(layers[row].maxVio), left + BARS_WIDTH - 3, tops[row] + rowHeight / 2 + 1);
  }
}

function drawValues(context: Context, { layout, scale, scroll, height }: Scene): void {
  const { cellWidth, rowHeight } = layout;
  if (rowHeight < READABLE_ROW || textWidth(context, valueText(scale, scale.high)) + 6 > cellWidth) return;
  context.textAlign = "center";
  const [first, end] = rowsWithin(layout, scroll, scroll + height);
  for (let row = first; row < end; row++) {
    valuesOf(layout.layers[row], scale.measure).forEach((value, expert) => {
      const [x, y] = [layout.left + (expert + 0.5) * cellWidth, layout.tops[row] + rowHeight / 2 + 1];
      context.fillStyle = textColorOn(colorOf(scale, value));
      context.fillText(valueText(scale, value), x, y, cellWidth - 2);
    });
  }
}

function explainBlanks(context: Context, scene: Scene): void {
  const { layout, scroll, height } = scene;
  const middle = (layout.left + layout.right) / 2;
  context.textAlign = "center";
  const [first, end] = rowsWithin(layout, scroll, scroll + height);
  for (let row = first; layout.rowHeight >= LINE && row < end; row++) {
    const { isLost, isAbsent } = layout.layers[row];
    if (!isLost) continue;
    context.fillStyle = isAbsent ? scene.theme.muted : scene.theme.loss;
    const text = isAbsent ? "no experts here" : "lost";
    context.fillText(text, middle, layout.tops[row] + layout.rowHeight / 2 + 1);
  }
  if (scene.scale.measure !== "change") return;
  context.fillStyle = scene.theme.muted;
  for (const { band, top, bottom } of panelsOnScreen(scene)) {
    if (band.group.drift || bottom - top < LINE) continue;
    context.fillText("No previous step", middle, (top + bottom) / 2 + 1);
  }
}

export function drawExpertNumbers(context: Context, { layout, theme }: Scene, y: number): void {
  const { experts, left, cellWidth } = layout;
  const widest = textWidth(context, String(experts - 1));
  const step = labelStep(widest + (cellWidth >= widest + 6 ? 6 : 24), cellWidth);
  context.fillStyle = theme.muted;
  context.textAlign = "center";
  for (let expert = 0; expert < experts; expert += step) {
    const x = left + (expert + 0.5) * cellWidth;
    if (x + widest / 2 < layout.right + BARS_GAP) context.fillText(String(expert), x, y);
  }
}

export function drawChart(context: Context, scene: Scene): void {
  const { layout, pixelRatio } = scene;
  drawExpertNumbers(context, scene, AXIS_HEIGHT / 2);
  context.textAlign = "right";
  context.fillText("layer ↓  expert →", layout.left - 10, AXIS_HEIGHT / 2);
  context.fillText("MaxVio", layout.width - 3, AXIS_HEIGHT / 2);
  context.textAlign = "left";
  const [x, y] = [layout.left, AXIS_HEIGHT].map((length) => Math.round(length * pixelRatio));
  context.putImageData(paintCells(scene), x, y);
  within(context, [0, AXIS_HEIGHT, layout.width, scene.height], () => {
    context.translate(0, -scene.scroll);
    for (const draw of [drawNames, drawLayerNumbers, drawBars, drawValues, explainBlanks])
      draw(context, scene);
  });
}
