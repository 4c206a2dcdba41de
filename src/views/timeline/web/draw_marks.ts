// What follows the pointer or marks a choice. It has its own canvas, so that hovering redraws no bars.
import { type Context, textWidth, within } from "@report/canvas";
import { clamp } from "@report/collections";
import { duration } from "@report/format";
import type { Range } from "@report/viewport";
import { drawCall, markedCall } from "./draw_call";
import { markedLeg } from "./draw_path";
import { spansIn } from "./groups";
import type { Row } from "./layout";
import { legRow } from "./leg_rows";
import type { Scene } from "./scene";
import type { Marked } from "./settings";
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

/** From the first to the last row that holds the evidence; all rows if it names no stage or worker. */
function markedRows({ run, settings, layout }: Scene, { time, stage, worker }: Marked): Row[] {
  const leg = markedLeg(run, settings);
  if (leg) return [legRow(layout, leg) ?? []].flat();
  return layout.rows.filter(
    (row) =>
      (worker === null || row.group.worker.label === worker) &&
      (stage === null ||
        (row.kind === "spans" && spansIn(row.track, time).some((span) => span.stage.name === stage))),
  );
}

function drawMarked(context: Context, scene: Scene, marked: Marked): void {
  const rows = markedRows(scene, marked);
  if (rows.length === 0) return;
  const last = rows[rows.length - 1];
  const [left, right] = edges(scene, marked.time);
  const top = Math.round(rows[0].top - scene.scroll) + 1;
  const height = Math.max(2, Math.round(last.top + last.height - rows[0].top) - 2);
  // The rim in the page's colour keeps the frame visible on a bar of any colour.
  for (const [color, width] of [
    [scene.theme.page, 5],
    [scene.theme.loss, 3],
  ] as const) {
    context.strokeStyle = color;
    context.lineWidth = width;
    context.strokeRect(left - 0.5, top + 0.5, right - left + 1, height - 1);
  }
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
    const call = markedCall(scene.run, settings);
    if (call) drawCall(context, scene, call);
    else if (settings.marked) drawMarked(context, scene, settings.marked);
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
