// The things on the chart that can be pointed at or found.
import type { Point } from "@report/navigation";
import type { Range } from "@report/viewport";
import { itemRange, itemsIn, type Lane } from "./detail";
import { spansIn } from "./groups";
import { type Layout, type Row, rowsBetween } from "./layout";
import type { Span } from "./run";
import type { Scene } from "./scene";

export type Target = { span: Span; row?: Row } | { lane: Lane; item: number; row?: Row };

/** How far, in pixels, the pointer may miss a hairline. */
const REACH = 3;
const SNAP = 5;

export function targetRange(target: Target): Range {
  return "span" in target ? target.span : itemRange(target.lane, target.item);
}

export function rowOf(layout: Layout, target: Target): Row | undefined {
  if (target.row) return target.row;
  return layout.rows.find((row) =>
    "span" in target
      ? row.kind === "spans" && row.group.worker === target.span.worker && row.track.includes(target.span)
      : row.kind === "lane" && row.lanes.includes(target.lane),
  );
}

function rowAt({ layout, scroll }: Scene, { y }: Point): Row | undefined {
  return y < 0 ? undefined : rowsBetween(layout, scroll + y, scroll + y).at(0);
}

function targetsIn(row: Row, range: Range): Target[] {
  if (row.kind === "note") return [];
  if (row.kind === "spans") return spansIn(row.track, range).map((span) => ({ span, row }));
  return row.lanes.flatMap((lane) => {
    const [from, to] = itemsIn(lane, range);
    const all = Array.from({ length: to - from }, (_, i) => ({ lane, item: from + i, row }));
    return all.filter((target) => targetRange(target).end >= range.start);
  });
}

function around({ viewport }: Scene, x: number, pixels: number): Range {
  return { start: viewport.timeAt(x - pixels), end: viewport.timeAt(x + pixels) };
}

/** The nearest target, and how many others share the pointer's pixel with it. */
export function targetAt(scene: Scene, point: Point): { target: Target; others: number } | undefined {
  if (point.x < 0 || point.y < 0) return undefined;
  const y = scene.scroll + point.y;
  const isThin = scene.layout.trackHeight < 1;
  const rows = rowsBetween(scene.layout, y, isThin ? y + 1 : y);
  const time = scene.viewport.timeAt(point.x);
  const distance = (target: Target) => {
    const { start, end } = targetRange(target);
    return Math.max(0, start - time, time - end);
  };
  const near = rows.flatMap((row) => targetsIn(row, around(scene, point.x, REACH)));
  if (near.length === 0) return undefined;
  // Among equals the later one wins, as it does in painting.
  const target = near.reduce((best, next) => (distance(next) <= distance(best) ? next : best));
  const sharing = near.filter(
    (other) => other !== target && distance(other) <= scene.viewport.timePerPixel / 2,
  );
  return { target, others: sharing.length };
}

/** The time at a point, or that of a bar's edge close to it. */
export function snappedTime(scene: Scene, point: Point): number {
  const time = scene.viewport.timeAt(point.x);
  const row = rowAt(scene, point);
  const window = around(scene, point.x, SNAP);
  const edges = (row ? targetsIn(row, window) : [])
    .map(targetRange)
    .flatMap(({ start, end }) => [start, end])
    .filter((edge) => edge >= window.start && edge <= window.end);
  return edges.reduce(
    (best, edge) => (Math.abs(edge - time) < Math.abs(best - time) ? edge : best),
    edges[0] ?? time,
  );
}
