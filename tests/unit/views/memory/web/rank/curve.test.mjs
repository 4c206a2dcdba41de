import assert from "node:assert/strict";
import { test } from "node:test";
import { Curve, levelAt, levelBefore } from "src/views/memory/web/rank/curve";

test("the extremes of every run of levels are those of a plain scan", () => {
  const values = Float64Array.from({ length: 200 }, (_, i) => (i * 7919) % 1009);
  const curve = new Curve(values);
  for (let first = 0; first < values.length; first++) {
    for (let last = first; last < values.length; last++) {
      const run = values.subarray(first, last + 1);
      assert.deepEqual(curve.extremes(first, last), { low: Math.min(...run), high: Math.max(...run) });
    }
  }
});

test("of levels that share a time, the last holds from then on", () => {
  const times = Float64Array.of(10, 20, 20, 30);
  assert.deepEqual([5, 20, 25].map((time) => levelAt(times, time)), [0, 2, 2]);
  assert.deepEqual([5, 20, 25].map((time) => levelBefore(times, time)), [0, 0, 2]);
});
