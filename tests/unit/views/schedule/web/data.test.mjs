import assert from "node:assert/strict";
import { test } from "node:test";
import { byPhase, chunkOf, kindOf, readOps } from "src/views/schedule/web/data";
import { marksOf } from "src/views/schedule/web/marks";
import { setBlocks, varints } from "tests/support/page_blocks.mjs";

test("ops are read rank after rank, with starts as differences", async () => {
  // Per op: start, length, micro-batch + 1, style.
  setBlocks({ ops: varints([2, ...[10, 90, 0, 0], ...[20, 5, 8, 5], 0]) });
  const ranks = [{ rank: 0 }, { rank: 1 }];
  const [first, second] = (await readOps({ block: "ops", ranks })).values();
  const { start, end, reach, microBatch, style } = first;
  assert.deepEqual([[...start], [...end], [...reach], [...microBatch]], [[10, 30], [100, 35], [100, 100], [-1, 7]]);
  assert.deepEqual([kindOf(style[1]), chunkOf(style[1]), second.start.length], [2, 1, 0]);
});

test("a folded iteration counts the ops of each entry, and has the times of several", async () => {
  // After each: the count, and for several their time by kind and their busy time.
  setBlocks({ ops: varints([2, ...[10, 90, 0, 0, 7, 20, 40, 0, 55], ...[100, 5, 8, 1, 1]]) });
  const [ops] = (await readOps({ block: "ops", detail: "folded", ranks: [{ rank: 0 }] })).values();
  assert.deepEqual([[...ops.start], [...ops.end], [...ops.microBatch]], [[10, 110], [100, 115], [-1, 7]]);
  assert.deepEqual(ops.folds, [{ count: 7, work: [20, 40, 0], busy: 55 }, undefined]);
  const [{ work, busy }] = marksOf(ops, { start: 0, end: 200 }, 100);
  assert.deepEqual([work, busy], [[20, 45, 0], 60]);
});

test("a bubble is cut at the ends of the steady state", () => {
  const lengths = (steady) => byPhase({ steady }, { start: 10, end: 100 }).map(({ start, end }) => Math.max(0, end - start));
  assert.deepEqual(lengths({ start: 30, end: 60 }), [20, 30, 40]);
  assert.deepEqual(lengths({ start: 0, end: 200 }), [0, 90, 0]);
  assert.deepEqual(lengths({ start: 60, end: 30 }), [50, 0, 40]);
});
