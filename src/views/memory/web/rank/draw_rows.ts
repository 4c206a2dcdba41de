// The Gantt chart of the blocks' lifetimes.
import { bytes } from "@report/bytes";
import { type Context, fitText, within } from "@report/canvas";
import { clamp, firstIndex } from "@report/collections";
import { memoryColors } from "../colors";
import { blockName } from "./capture";
import { drawMoment, drawStageBands, drawTimeFilter, extentOf } from "./draw_marks";
import { ROW_HEIGHT, type Scene } from "./scene";

const SIZE_WIDTH = 74;
const BAR_MARGIN = 2;

function drawLabel(context: Context, { capture, theme, left }: Scene, block: number, y: number): void {
  const { size } = capture.blocks;
  context.fillStyle = theme.muted;
  context.fillText(fitText(context, blockName(capture, block), left - SIZE_WIDTH - 4), 0, y);
  context.fillStyle = theme.text;
  context.textAlign = "right";
  context.fillText(bytes(size[block]), left - 8, y);
  context.textAlign = "left";
}

/** Blocks that end within a pixel already painted are skipped, and touching bars are painted as one. */
function drawBars(context: Context, scene: Scene, blocks: Uint32Array, top: number): void {
  const { viewport, scale } = scene;
  const { start, end } = scene.capture.blocks;
  const colors = memoryColors(scene.theme);
  const pixel = (time: number) => Math.floor(clamp(viewport.x(time), 0, viewport.width) * scale);
  const paint = (from: number, to: number, color: string) => {
    context.fillStyle = color;
    context.fillRect(from / scale, top + BAR_MARGIN, (to - from) / scale, ROW_HEIGHT - 2 * BAR_MARGIN);
  };
  let [from, to] = [0, 0];
  for (let i = 0; i < blocks.length;) {
    const block = blocks[i];
    const left = pixel(start[block]);
    const width = pixel(end[block]) - left;
    // A wide bar gives up its last pixel, to stand apart from the next.
    const right = left + Math.max(Math.ceil(scale), width > 5 * scale ? width - 1 : width);
    if (left > to) {
      paint(from, to, colors.allocated);
      from = to = left;
    }
    if (start[block] === -Infinity || end[block] === Infinity) {
      paint(from, to, colors.allocated);
      paint(left, right, start[block] === -Infinity ? colors.before : colors.neverFreed);
      from = right;
    }
    to = Math.max(to, right);
    const painted = viewport.timeAt(to / scale);
    i = firstIndex(i + 1, blocks.length, (next) => end[blocks[next]] >= painted);
  }
  paint(from, to, colors.allocated);
}

function drawSelection(context: Context, scene: Scene, blocks: Uint32Array, top: number): void {
  const { block } = scene.settings;
  if (block === null || blocks[firstIndex(0, blocks.length, (i) => blocks[i] >= block)] !== block) return;
  const { start, end } = scene.capture.blocks;
  const [left, width] = extentOf(scene, { start: start[block], end: end[block] });
  context.strokeStyle = scene.theme.text;
  context.lineWidth = 2;
  context.strokeRect(left - 2, top + 1, width + 4, ROW_HEIGHT - 2);
}

function emptyText({ capture, lanes }: Scene): string {
  if (capture.blocks.size.length === 0) return "This capture lists no blocks, only the totals above.";
  return lanes.order.length === 0
    ? "No block passes the filters."
    : "No block is live in this stretch of time.";
}

export function drawRows(context: Context, scene: Scene): void {
  const { rows, lanes, viewport, scroll, rowsHeight, left, theme } = scene;
  const first = Math.floor(scroll / ROW_HEIGHT);
  const shown = [...rows.subarray(first, Math.ceil((scroll + rowsHeight) / ROW_HEIGHT))].map((lane, i) => ({
    blocks: lanes.blocksIn(lane, viewport.range),
    top: (first + i) * ROW_HEIGHT - scroll,
  }));
  within(context, [0, 0, left, rowsHeight], () => {
    for (const { blocks, top } of shown) drawLabel(context, scene, blocks[0], top + ROW_HEIGHT / 2 + 1);
  });
  within(context, [left, 0, viewport.width, rowsHeight], () => {
    drawStageBands(context, scene, rowsHeight);
    drawTimeFilter(context, scene, rowsHeight);
    drawMoment(context, scene, rowsHeight);
    for (const { blocks, top } of shown) {
      context.fillStyle = theme.grid;
      context.fillRect(0, top + ROW_HEIGHT - 1, viewport.width, 1);
      drawBars(context, scene, blocks, top);
      drawSelection(context, scene, blocks, top);
    }
    context.fillStyle = theme.muted;
    if (rows.length === 0) context.fillText(emptyText(scene), 8, ROW_HEIGHT);
  });
}
