import assert from "node:assert/strict";
import { test } from "node:test";
import { layOut, rowsBetween } from "src/views/timeline/web/layout";

/** One track for each worker; `counts` is by pool. */
function layoutOf(counts, room, size = "fit") {
  const groups = Object.entries(counts).flatMap(([pool, count]) => Array(count).fill({ worker: { pool }, tracks: [[]] }));
  return layOut(groups, { size, open: new Set() }, room, null);
}
const heights = ({ rows }) => Object.fromEntries(rows.map(({ group, height }) => [group.worker.pool, height]));

test("rows share the room, or stay readable and scroll", () => {
  assert.equal(layoutOf({ trainer: 100 }, 500).height, 500);
  assert.equal(layoutOf({ trainer: 100 }, 500, "readable").height, 3200);
});

test("beside a thousand ranks, the driver stays legible and a small pool visible", () => {
  const layout = layoutOf({ driver: 1, rollout: 2, trainer: 1000 }, 536);
  assert.deepEqual(heights(layout), { driver: 20, rollout: 8, trainer: 0.5 });
});

test("rows that are partly in view count", () => {
  assert.deepEqual(rowsBetween(layoutOf({ trainer: 10 }, 300), 45, 100).map(({ top }) => top), [30, 60, 90]);
});
