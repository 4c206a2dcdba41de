// Points out the rows that a finding blames, however thin they are.
import { type Context, textWidth } from "@report/canvas";
import type { Row } from "./layout";
import type { Scene } from "./scene";

const TAG_PADDING = 4;
const POINTER = 6;

export function tagWidth(context: Context, tag: string | undefined): number {
  return tag ? textWidth(context, tag) + 2 * TAG_PADDING + POINTER : 0;
}

/** A filled label that ends at `right`. */
export function drawTag(context: Context, { theme }: Scene, tag: string, right: number, y: number): void {
  const width = tagWidth(context, tag) - POINTER;
  context.fillStyle = theme.loss;
  context.fillRect(right - width, Math.round(y) - 7, width, 14);
  context.fillStyle = theme.page;
  context.fillText(tag, right - width + TAG_PADDING, y + 1);
}

/** An arrowhead at each end of the row, for a line along it would hide its bars. */
export function drawPointers(context: Context, { theme, left, viewport, scroll }: Scene, head: Row): void {
  const y = head.top + head.height / 2 - scroll;
  const right = left + viewport.width;
  const arrows =
    head.height < 2 * POINTER
      ? [
          [left + 1, -POINTER],
          [right - POINTER, POINTER],
        ]
      : [[left - 1, -POINTER]];
  context.fillStyle = theme.loss;
  for (const [tip, back] of arrows) {
    context.beginPath();
    context.moveTo(tip, y);
    context.lineTo(tip + back, y - 4);
    context.lineTo(tip + back, y + 4);
    context.fill();
  }
}
