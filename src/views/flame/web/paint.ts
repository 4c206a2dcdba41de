import { type Context, fitText, textWidth } from "@report/canvas";
import { cssColor, mix, parseColor, type Pixel, textColorOn } from "@report/color";
import { counted, percent } from "@report/format";
import type { Theme } from "@report/theme";
import { boxColor, MATCH } from "./colors";
import type { Explorer } from "./explorer";
import type { Cell } from "./layout";
import { functionFile, functionName } from "./words";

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

function cellColor(explorer: Explorer, cell: Cell, theme: Theme): Pixel {
  const page = parseColor(theme.page);
  if (cell.kind === "gap") return parseColor(theme.panel);
  if (cell.kind === "narrow")
    return hidesMatch(explorer, cell) ? mix(MATCH, page, 0.55) : parseColor(theme.line);
  if (explorer.matches?.isMatch[cell.box.fn]) return MATCH;
  const color = boxColor(explorer, cell.box, theme);
  return cell.kind === "above" || explorer.matches ? mix(color, page, 0.6) : color;
}

export function cellName({ graph, profile }: Explorer, { kind, box, skipped }: Cell): string {
  if (kind === "gap") return `… ${counted(box.depth, "more frame")}`;
  if (kind === "narrow") return counted(graph.children(box).length - skipped, "narrow frame");
  return functionName(profile, box.fn);
}

/** The name, then its share and its file where they fit. */
function paintLabel(context: Context, explorer: Explorer, cell: Cell, middle: number): void {
  const name = cellName(explorer, cell);
  const room = cell.width - 2 * PADDING;
  const shown = fitText(context, name, room);
  context.fillText(shown, cell.x + PADDING, middle);
  if (shown !== name || cell.kind === "gap" || cell.kind === "narrow") return;
  const { side } = explorer.graph;
  const share = percent(cell.box[side], explorer.whole[side]);
  const file = functionFile(explorer.profile, cell.box.fn).replace(/.*[/\\]/, "");
  const used = textWidth(context, name) + 2 * PADDING;
  const extra = [`${share}  ${file}`, share].find((text) => textWidth(context, text) <= room - used);
  context.globalAlpha = 0.7;
  context.fillText(extra ?? "", cell.x + PADDING + used, middle);
  context.globalAlpha = 1;
}

export function paintRow(context: Context, explorer: Explorer, row: Cell[], top: number, theme: Theme): void {
  for (const cell of row) {
    const color = cellColor(explorer, cell, theme);
    context.fillStyle = cssColor(color);
    context.fillRect(cell.x, top, Math.max(0.5, cell.width - Math.min(1, cell.width / 4)), ROW_HEIGHT - 1);
    if (cell.width < NARROWEST_LABEL) continue;
    context.fillStyle = textColorOn(color);
    paintLabel(context, explorer, cell, top + ROW_HEIGHT / 2);
  }
}
