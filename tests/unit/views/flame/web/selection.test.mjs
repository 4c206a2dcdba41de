import assert from "node:assert/strict";
import { test } from "node:test";
import { functionRows, select } from "src/views/flame/web/selection";
import { everything, NAMES, profile } from "./profile.mjs";

test("a node's total is its own time and its callees'", () => {
  assert.deepEqual([...everything.total.run], [31, 31, 14, 4, 8, 16]);
  assert.deepEqual([...everything.total.baseline], [8, 8, 8, 8, 0, 0]);
});

test("filters keep the stacks of some groups, or the idle time", () => {
  assert.deepEqual([...select(profile, ({ rank }) => rank === "1", false).total.run], [18, 18, 2, 0, 0, 16]);
  assert.deepEqual([...select(profile, () => true, true).total.run], [5, 5, 0, 0, 0, 5]);
});

test("a recursive function's total counts each stack once", () => {
  const rows = functionRows(profile, everything).map(({ fn, self, total }) => [NAMES[fn], self.run, total.run]);
  assert.deepEqual(rows, [["main", 1, 31], ["step", 10, 14], ["gemm", 20, 20]]);
});
