// What follows the pointer or marks a choice. It has its own canvas, so that hovering redraws no bars.
import { type Context, textWidth, within } from "@report/canvas";
import { clamp } from "@report/collections";
import { duration } from "@report/format";
import type { Range } from "@report/viewport";
import { drawCall, markedCall } from "./draw_call";
import type { Group } from "./groups";
import type { Row } from "./layout";
import { markedRows, matchRows, matchTime } from "./marked_rows";
import type { Scene } from "./scene";
import { rowOf, type Target, targetRange } from "./targets";

export interface Marks {
  /** The time of the line across all ranks. */
  moment?: number;
  hovered?: Target;
  /** The row that the keyboard is on. */
  cursor?: Group;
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

/** The top and bottom of each run of rows that touch. */
function blocksOf(rows: Row[]): number[][] {
  const blocks: number[][] = [];
  for (const { top, height } of rows) {
    const last = blocks.at(-1);
    if (last && top - last[1] < 1) last[1] = top + height;
    else blocks.push([top, top + height]);
  }
  return blocks;
}

/** `inset` is negative for a frame that leaves all of a low bar visible. */
function drawFrames(context: Context, scene: Scene, blocks: number[][], time: Range, inset: number): void {
  const [left, right] = edges(scene, time);
  // The rim in the page's colour keeps the frame visible on a bar of any colour.
  for (const [color, width] of [
    [scene.theme.page, 7],
    [scene.theme.loss, 3],
  ] as const) {
    context.strokeStyle = color;
    context.lineWidth = width;
    for (const [top, bottom] of blocks) {
      const [y, height] = [Math.round(top - scene.scroll) + inset, Math.round(bottom - top) - 2 * inset];
      context.strokeRect(left - 2.5, y + 0.5, right - left + 5, Math.max(2, height) - 1);
    }
  }
}

/** Workers get frames of their own, so that none between them seems to be blamed. A stage gets one in all. */
function drawMarked(context: Context, scene: Scene): void {
  const { marked } = scene.settings;
  const blocks = blocksOf(markedRows(scene));
  if (!marked || blocks.length === 0) return;
  const whole = [[blocks[0][0], blocks[blocks.length - 1][1]]];
  drawFrames(context, scene, marked.workers.length > 0 ? blocks : whole, marked.time, 1);
}

function drawCursor(context: Context, { layout, theme, scroll, left, viewport }: Scene, group: Group): void {
  const head = layout.heads.find((row) => row.group === group);
  if (!head) return;
  context.strokeStyle = theme.accent;
  context.lineWidth = 2;
  context.strokeRect(1, Math.round(head.top - scroll) + 1, left + viewport.width - 2, head.height - 2);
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
  const { viewport, left, top, height, theme, settings, found } = scene;
  within(context, [left, top, viewport.width, height], () => {
    const call = markedCall(scene.run, settings);
    if (call) drawCall(context, scene, call);
    else drawMarked(context, scene);
    if (found) drawFrames(context, scene, blocksOf(matchRows(scene, found)), matchTime(scene, found), -1);
    const row = marks.hovered && rowOf(scene.layout, marks.hovered);
    if (row && marks.hovered) outline(context, scene, row, targetRange(marks.hovered), theme.text);
  });
  const { cursor } = marks;
  if (cursor)
    within(context, [0, top, left + viewport.width, height], () => drawCursor(context, scene, cursor));
  within(context, [left, 0, viewport.width, top + height], () => {
    if (settings.measured) drawMeasured(context, scene, settings.measured);
    context.fillStyle = theme.text;
    if (marks.moment !== undefined)
      context.fillRect(Math.round(viewport.x(marks.moment)), 0, 1, top + height);
  });
}
