import assert from "node:assert/strict";
import { test } from "node:test";
import { MinHeap } from "src/views/memory/web/rank/min_heap";

test("items come out by their keys", () => {
  const heap = new MinHeap();
  const items = Array.from({ length: 101 }, (_, i) => i);
  for (const i of items) heap.push((i * 37) % 101, ((i * 37) % 101) / 2);
  assert.deepEqual(items.map(() => heap.pop()), items);
  assert.equal(heap.leastKey, Infinity);
});
