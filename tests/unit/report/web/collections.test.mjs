import assert from "node:assert/strict";
import { test } from "node:test";
import { firstIndex, groupBy, largest, toggled } from "src/report/web/collections";

test("firstIndex finds the first of equals, and the end if none passes", () => {
  const values = [1, 3, 3, 7];
  const found = [0, 3, 4, 8].map((least) => firstIndex(0, values.length, (i) => values[i] >= least));
  assert.deepEqual(found, [0, 1, 3, 4]);
  assert.equal(firstIndex(2, 2, assert.fail), 2);
});

test("groups keep the order of their first items", () => {
  assert.deepEqual([...groupBy([3, 4, 5], (n) => n % 2)], [[1, [3, 5]], [0, [4]]]);
});

test("toggling makes a copy", () => {
  const items = new Set(["a"]);
  assert.deepEqual([toggled(items, "a"), toggled(items, "b"), items], [new Set(), new Set("ab"), new Set("a")]);
});

test("the largest is the first among equals", () => {
  const length = (text) => text.length;
  assert.deepEqual([largest(["a", "bb", "cc"], length), largest([], length)], ["bb", undefined]);
});
