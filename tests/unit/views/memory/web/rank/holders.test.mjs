import assert from "node:assert/strict";
import { test } from "node:test";
import { highestMoment, largestLive, liveAt, shares } from "src/views/memory/web/rank/holders";
import { capture } from "./capture.mjs";

const parts = (list) => list.map((part) => [part.label ?? capture.names[part.op], part.bytes]);

test("operators and what was held before add up to the level", () => {
  const [early, late] = [17, 35].map((time) => liveAt(capture, time));
  assert.deepEqual([early.allocated, late.allocated], [180, 140]);
  assert.deepEqual(parts(shares(early, 9)), [["Held before the capture", 100], ["aten::mm", 50], ["aten::add", 30]]);
  assert.deepEqual(parts(shares(late, 9)), [["Held before the capture", 60], ["aten::mm", 50], ["aten::add", 30]]);
});

test("holders that do not fit are summed, not dropped", () => {
  assert.deepEqual(parts(shares(liveAt(capture, 17), 2)), [["Held before the capture", 100], ["2 others", 80]]);
});

test("the highest moment of a range lies within it", () => {
  assert.equal(highestMoment(capture, { start: 12, end: 35 }), 20);
  assert.equal(highestMoment(capture, { start: 27, end: 45 }), 27);
});

test("the largest live block has a known holder", () => {
  assert.deepEqual([5, 17, 45].map((time) => largestLive(capture, time)), [null, 1, 2]);
});
