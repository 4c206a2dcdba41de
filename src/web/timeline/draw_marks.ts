// What follows the pointer or marks a choice. It has its own canvas, so that hovering redraws no bars.
import { type Context, textWidth, within } from "../common/canvas";
import { clamp } from "../common/collections";
import { duration } from "../common/format";
import type { Range } from "../common/viewport";
import type { Row } from "./layout";
import type { Scene } from "./scene";
import { rowOf, type Target, targetRange } from "./targets";

export interface Marks {
  /** The time of the line across all ranks. */
  moment?: number;
  hovered?: Target;
  /** The current match of a search. */
  found?: Target;
}

/** Canvas paths lose precision far outside the canvas. */
function edges({ viewport }: Scene, range: Range): number[] {
  return [range.start, range.end].map((time) =>
    Math.round(clamp(viewport.x(time), -10, viewport.width + 10)),
  );
}

function outline(context: Context, scene: Scene, row: Row, range: Range, color: string): void {
  const [left, right] = edges(scene, range);
  const inset = row.height >= 14 ? 1 : -1;
  context.strokeStyle = color;
  context.lineWidth = 2;
  context.strokeRect(
    left - 1,
    Math.round(row.top - scene.scroll) + inset,
    right - left + 1,
    row.height - 2 * inset,
  );
}

function drawMeasured(context: Context, scene: Scene, range: Range): void {
  const { theme, top, height, viewport } = scene;
  const [left, right] = edges(scene, range);
  if (right < 0 || left > viewport.width) return;
  context.fillStyle = theme.accent;
  context.globalAlpha = 0.15;
  context.fillRect(left, 0, right - left, top + height);
  context.globalAlpha = 1;
  for (const x of [left, right]) context.fillRect(x, 0, 1, top + height);
  const text = duration(range.end - range.start);
  const width = textWidth(context, text) + 12;
  const x = clamp((left + right - width) / 2, 0, viewport.width - width);
  context.fillRect(x, top - 20, width, 18);
  context.fillStyle = theme.page;
  context.fillText(text, x + 6, top - 10);
}

export function drawMarks(context: Context, scene: Scene, marks: Marks): void {
  const { viewport, left, top, height, theme, settings } = scene;
  within(context, [left, top, viewport.width, height], () => {
    for (const [target, color] of [
      [marks.found, theme.loss],
      [marks.hovered, theme.text],
    ] as const) {
      const row = target && rowOf(scene.layout, target);
      if (row) outline(context, scene, row, targetRange(target), color);
    }
  });
  within(context, [left, 0, viewport.width, top + height], () => {
    if (settings.measured) drawMeasured(context, scene, settings.measured);
    context.fillStyle = theme.text;
    if (marks.moment !== undefined)
      context.fillRect(Math.round(viewport.x(marks.moment)), 0, 1, top + height);
  });
}
