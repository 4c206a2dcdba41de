import assert from "node:assert/strict";
import { test } from "node:test";
import { timeTicks } from "src/report/web/axis";
import { DAY, MINUTE, SECOND } from "src/report/web/format";
import { Viewport } from "src/report/web/viewport";

function labels(end, width, gaps = []) {
  const viewport = new Viewport({ start: 0, end });
  viewport.width = width;
  viewport.foldGaps(gaps);
  return timeTicks(viewport).map(({ label }) => label);
}

test("ticks are round, and in one unit", () => {
  assert.deepEqual(labels(2 * SECOND, 400), ["0", "0.5 s", "1.0 s", "1.5 s", "2.0 s"]);
});

test("minutes are cut as on a clock", () => {
  assert.deepEqual(labels(20 * MINUTE, 400), ["0", "5:00", "10:00", "15:00", "20:00"]);
});

test("no tick falls into a folded gap", () => {
  const gap = { start: SECOND, end: DAY };
  assert.deepEqual(labels(DAY + SECOND, 400, [gap]), ["0", "1 s", "1d 0:00:00", "1d 0:00:01"]);
});
