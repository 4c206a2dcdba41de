import assert from "node:assert/strict";
import { test } from "node:test";
import { Activity } from "src/views/timeline/web/activity";
import { LaneType, WorkKind } from "src/views/timeline/web/detail";

// Four slices of 100 ns: compute, compute, communication, idle.
const run = { activity: Uint8Array.of(255, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 0) };
const span = { start: 0, length: 400, slices: 4, firstSlice: 0, activityGroup: 0, capture: { foldedBelow: 0 } };

function filled(columns, lanes) {
  const activity = new Activity(run, { lanesIfReady: () => lanes }, columns);
  activity.fill(span, { origin: 0, columnsPerNano: columns / 400, left: 0, right: columns }, true);
  return { compute: [...activity.compute], comm: [...activity.comm] };
}

test("a column is the mean of the slices in it", () => {
  assert.deepEqual(filled(1), { compute: [0.5], comm: [0.25] });
  assert.deepEqual(filled(2), { compute: [1, 0], comm: [0, 0.5] });
});

test("where slices look coarse, the capture's own intervals take over once they are decoded", () => {
  const items = { start: [25], length: [75], busy: [37.5], reach: [100], kind: [WorkKind.Compute] };
  const lanes = [{ type: LaneType.Activity, group: 0, items, first: 0, last: 1 }];
  assert.deepEqual(filled(16, lanes).compute.slice(0, 5), [0, 0.5, 0.5, 0.5, 0]);
  assert.deepEqual(filled(16).compute.slice(0, 5), [1, 1, 1, 1, 1]);
});
