import assert from "node:assert/strict";
import { test } from "node:test";
import { stepTicks } from "src/views/log/web/axes";
import { barsOf, ceilingOf } from "src/views/log/web/bars";
import { curveOfColumn, samplesOf } from "src/views/log/web/curve";
import ceilings from "tests/rules/log_ceilings.json";

test("ceilings follow the shared table", () => {
  for (const { means, works = means, mosts = means, ceiling, why } of ceilings)
    assert.equal(ceilingOf(means.map((mean, i) => ({ mean, work: works[i], most: mosts[i] }))), ceiling, why);
});

test("folded bars hold every step once, and do not move with the view", () => {
  const layers = [
    [1, 2, 3, 4, 5],
    [NaN, 10, NaN, -1, NaN],
  ].map((seconds, i) => ({ seconds, use: i ? "checkpoint" : "stage" }));
  const bars = barsOf(layers, { first: 0, last: 4 }, 2, 5);
  assert.deepEqual(bars, [
    { first: 0, last: 1, parts: [1.5, 5], mean: 6.5, work: 1.5, most: 12, longest: 1 },
    { first: 2, last: 3, parts: [3.5, 0], mean: 3.5, work: 3.5, most: 4, longest: 3 },
    { first: 4, last: 4, parts: [5, 0], mean: 5, work: 5, most: 5, longest: 4 },
  ]);
  assert.deepEqual(barsOf(layers, { first: 3, last: 4 }, 2, 5), bars.slice(1));
});

test("a folded curve keeps its extremes, and skips what was not logged", () => {
  const curve = curveOfColumn(Float32Array.of(1, 9, 2, NaN, 4, NaN));
  assert.deepEqual(samplesOf(curve, { first: 0, last: 5 }, 3), [
    { first: 0, last: 2, count: 3, mean: 4, least: 1, most: 9 },
    { first: 4, last: 4, count: 1, mean: 4, least: 4, most: 4 },
  ]);
});

test("the axis prefers round numbers, and has a label on each side of a gap", () => {
  const numbers = Float64Array.of(3, 4, 5, 6, 7, 901, 901, 902, 903, 904, 906);
  const ticks = stepTicks(numbers, { first: 0, last: 10 }, 5);
  assert.deepEqual(
    ticks.map((index) => numbers[index]),
    [5, 901],
  );
});
