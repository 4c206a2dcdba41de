import { type Context, fitText, textWidth } from "@report/canvas";
import { cssColor, mix, parseColor, type Pixel, textColorOn } from "@report/color";
import { counted, percent } from "@report/format";
import type { Theme } from "@report/theme";
import { boxColor, MATCH } from "./colors";
import type { Explorer } from "./explorer";
import type { Cell } from "./layout";
import { change, functionFile, functionName, withoutFolders } from "./words";

export const ROW_HEIGHT = 19;
const PADDING = 4;
const NARROWEST_LABEL = 26;

function hidesMatch({ graph, matches, isBottomUp }: Explorer, { box, skipped }: Cell): boolean {
  if (!matches) return false;
  return graph
    .children(box)
    .some(
      (child, i) => i >= skipped && (isBottomUp ? matches.isMatch[child.fn] : matches.holdsMatch[child.node]),
    );
}

function isMatch({ matches }: Explorer, { kind, box }: Cell): boolean {
  return (kind === "box" || kind === "above") && matches?.isMatch[box.fn] === true;
}

/** In a comparison a match keeps the colour of its change, inside a frame. */
function paintFrame(context: Context, { x, width }: Cell, top: number, { isDark }: Theme): void {
  context.strokeStyle = cssColor(isDark ? mix(MATCH, parseColor("#ffffff"), 0.5) : MATCH);
  context.lineWidth = 2;
  context.strokeRect(x + 1, top + 1, Math.max(0.5, width - 3), ROW_HEIGHT - 3);
}

function cellColor(explorer: Explorer, cell: Cell, theme: Theme): Pixel {
  const page = parseColor(theme.page);
  if (cell.kind === "gap") return parseColor(theme.panel);
  if (cell.kind === "narrow")
    return hidesMatch(explorer, cell) ? mix(MATCH, page, 0.55) : parseColor(theme.line);
  const color = boxColor(explorer, cell.box, theme);
  if (isMatch(explorer, cell)) return explorer.isCompared ? color : MATCH;
  // A function from the table is read together with its callees, so only a search fades the rest.
  const isFaded = cell.kind === "above" || (explorer.matches !== null && explorer.chosen === null);
  return isFaded ? mix(color, page, 0.6) : color;
}

export function cellName({ graph, profile }: Explorer, { kind, box, skipped }: Cell): string {
  if (kind === "gap") return `… ${counted(box.depth, "more frame")}`;
  if (kind === "narrow") return counted(graph.children(box).length - skipped, "narrow frame");
  return (box.parent || box.fn < 0 ? "" : "inside ") + functionName(profile, box.fn);
}

/** The name, then its share, its change and its file where they fit. */
function paintLabel(context: Context, explorer: Explorer, cell: Cell, middle: number): void {
  const name = cellName(explorer, cell);
  const room = cell.width - 2 * PADDING;
  const shown = fitText(context, name, room);
  context.fillText(shown, cell.x + PADDING, middle);
  if (shown !== name || cell.kind === "gap" || cell.kind === "narrow") return;
  const { side } = explorer.graph;
  const share = percent(cell.box[side], explorer.whole[side]);
  const difference = explorer.isCompared ? change(explorer, cell.box) : "0";
  const figures = difference === "0" ? share : `${share} (${difference})`;
  const file = withoutFolders(functionFile(explorer.profile, cell.box.fn));
  const used = textWidth(context, name) + 2 * PADDING;
  const extra = [`${figures}  ${file}`, figures, share].find(
    (text) => textWidth(context, text) <= room - used,
  );
  context.globalAlpha = 0.7;
  context.fillText(extra ?? "", cell.x + PADDING + used, middle);
  context.globalAlpha = 1;
}

export function paintRow(context: Context, explorer: Explorer, row: Cell[], top: number, theme: Theme): void {
  for (const cell of row) {
    const color = cellColor(explorer, cell, theme);
    context.fillStyle = cssColor(color);
    context.fillRect(cell.x, top, Math.max(0.5, cell.width - Math.min(1, cell.width / 4)), ROW_HEIGHT - 1);
    if (explorer.isCompared && isMatch(explorer, cell)) paintFrame(context, cell, top, theme);
    if (cell.width < NARROWEST_LABEL) continue;
    context.fillStyle = textColorOn(color);
    paintLabel(context, explorer, cell, top + ROW_HEIGHT / 2);
  }
}
