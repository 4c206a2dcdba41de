// One collective on all its ranks: each one's waiting, then the transfer.
import { type Context, textWidth } from "@report/canvas";
import { clamp, groupBy } from "@report/collections";
import { INK } from "@report/color";
import { duration } from "@report/format";
import type { Call, Part } from "./communication";
import { drawTag, tagWidth } from "./draw_culprits";
import { spansIn } from "./groups";
import { LABELLED_HEIGHT, type Row } from "./layout";
import type { Run } from "./run";
import type { Scene } from "./scene";
import type { Settings } from "./settings";

/** The same in both themes. They differ in lightness, and so for every kind of colour vision. */
export const CALL_COLORS = { wait: "#8fc2ff", transfer: "#1560bd" };
const VEIL = 0.75;
const TALLEST_BAR = 20;
const LOWEST_WITH_TEXT = LABELLED_HEIGHT - 2;
const LOWEST_WITH_GAP = 4;
const LAST_TAG = "last";

/** A link to another run's page can hold any number, so the time must agree too. */
export function markedCall(run: Run, { marked }: Settings): Call | undefined {
  const call = marked?.call === undefined ? undefined : run.communication.calls.at(marked.call);
  return call && marked && Math.abs(call.start - marked.time.start) < 1e3 ? call : undefined;
}

/** Each part with the row of the span that it runs in, or else its worker's first. */
export function partRows({ layout }: Scene, call: Call): [Part, Row][] {
  const byWorker = groupBy(layout.rows, (row) => row.group.worker.index);
  return call.parts.flatMap((part): [Part, Row][] => {
    const rows = byWorker.get(part.worker) ?? [];
    const holds = (row: Row) =>
      row.kind === "spans" && spansIn(row.track, part).some(({ stage }) => stage.index === call.row.stage);
    const row = rows.find(holds) ?? rows.at(0);
    return row ? [[part, row]] : [];
  });
}

interface Bar {
  part: Part;
  /** Where the waiting starts, where the transfer starts, and where it ends. */
  left: number;
  middle: number;
  right: number;
  top: number;
  height: number;
}

function barOf({ viewport, scroll }: Scene, part: Part, row: Row): Bar {
  // Canvas paths lose precision far outside the canvas.
  const x = (time: number) => Math.round(clamp(viewport.x(time), -10, viewport.width + 10));
  const gap = row.height >= LABELLED_HEIGHT ? 2 : row.height >= LOWEST_WITH_GAP ? 1 : 0;
  const height = clamp(gap > 0 ? Math.floor(row.height) - gap : Math.ceil(row.height), 1, TALLEST_BAR);
  const middle = x(part.start + part.wait);
  const top = Math.round(row.top - scroll + (row.height - height) / 2);
  return { part, left: x(part.start), middle, right: Math.max(middle + 1, x(part.end)), top, height };
}

function drawBar(context: Context, { left, middle, right, top, height }: Bar): void {
  // The rim sets the waiting off from a stage of a like colour.
  const rim = height >= LOWEST_WITH_TEXT ? 1 : 0;
  context.fillStyle = CALL_COLORS.transfer;
  context.fillRect(left, top, right - left, height);
  context.fillStyle = CALL_COLORS.wait;
  context.fillRect(left + rim, top + rim, Math.max(0, middle - left - rim), height - 2 * rim);
}

function drawTimes(context: Context, { viewport }: Scene, call: Call, bar: Bar): void {
  for (const [word, time, from, to, color] of [
    ["waits", bar.part.wait, bar.left, bar.middle, INK],
    [call.row.isMatched ? "transfer" : "lasts", call.transfer, bar.middle, bar.right, "#ffffff"],
  ] as const) {
    const [left, right] = [Math.max(0, from), Math.min(viewport.width, to)];
    const texts = [`${word} ${duration(time)}`, duration(time)];
    const text = texts.find((candidate) => textWidth(context, candidate) + 8 <= right - left);
    context.fillStyle = color;
    if (text) context.fillText(text, left + 4, bar.top + bar.height / 2 + 1);
  }
}

/** Thin rows have no names, so there the tag has the worker's. */
function drawLast(context: Context, scene: Scene, { part, left, right, top, height }: Bar): void {
  if (right < 0 || left > scene.viewport.width) return;
  const isThin = height < LOWEST_WITH_TEXT;
  const tag = isThin ? `${LAST_TAG}: ${scene.run.workers[part.worker].label}` : LAST_TAG;
  context.strokeStyle = scene.theme.loss;
  context.lineWidth = 2;
  context.strokeRect(left - 1, top - 1, right - left + 2, height + 2);
  const y = top + height / 2;
  const isInView = y >= 0 && y <= scene.height;
  drawTag(
    context,
    scene,
    tag,
    Math.max(left - 4, tagWidth(context, tag)),
    isInView ? clamp(y, 7, scene.height - 7) : y,
  );
}

export function drawCall(context: Context, scene: Scene, call: Call): void {
  // The bars stay visible under a veil, for they show what kept the last rank.
  context.globalAlpha = VEIL;
  context.fillStyle = scene.theme.page;
  context.fillRect(0, 0, scene.viewport.width, scene.height);
  context.globalAlpha = 1;
  const bars = partRows(scene, call).map(([part, row]) => barOf(scene, part, row));
  const last = bars.find(({ part }) => part.worker === call.last);
  // Thin rows share their pixels, so the last rank is drawn over the others.
  for (const bar of last ? [...bars.filter((other) => other !== last), last] : bars) {
    drawBar(context, bar);
    if (bar.height >= LOWEST_WITH_TEXT) drawTimes(context, scene, call, bar);
  }
  if (last) drawLast(context, scene, last);
}
