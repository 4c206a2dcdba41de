import assert from "node:assert/strict";
import { test } from "node:test";
import { forEachBubble, marksOf } from "src/views/schedule/web/marks";
import cases from "tests/rules/schedule_marks.json";

function opsOf(rows) {
  const [start, end, style] = [0, 1, 2].map((column) => rows.map((row) => row[column]));
  return { start, end, style, reach: end.map((_, i) => Math.max(...end.slice(0, i + 1))) };
}

for (const { why, ops, window, pixel, marks } of cases) {
  test(why, () => assert.deepEqual(marksOf(opsOf(ops), { start: window[0], end: window[1] }, pixel), marks));
}

test("bubbles lie before, between and after the ops, but not under a long one", () => {
  const bubbles = [];
  const ops = opsOf([[10, 50], [20, 30], [40, 45], [60, 80]]);
  forEachBubble(ops, { start: 0, end: 100 }, 100, ({ start, end }) => bubbles.push([start, end]));
  assert.deepEqual(bubbles, [[0, 10], [50, 60], [80, 100]]);
});
