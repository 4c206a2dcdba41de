import assert from "node:assert/strict";
import { test } from "node:test";
import { niceStep } from "src/report/web/ticks";
import steps from "tests/rules/nice_steps.json";

test("whole steps follow the shared table", () => {
  for (const { length, parts, step } of steps) assert.equal(niceStep(Math.max(1, length / parts)), step);
});

test("steps go on below 1", () => {
  assert.deepEqual([0.15, 0.3, 0.7].map(niceStep), [0.2, 0.5, 1]);
});
