import assert from "node:assert/strict";
import { test } from "node:test";
import { wholePixels } from "src/views/timeline/web/paint_bars";

test("a span gets at least one pixel, within the raster", () => {
  assert.deepEqual(wholePixels(10.1, 10.2, 100), { left: 10, right: 11 });
  assert.deepEqual(wholePixels(100, 100.1, 100), { left: 99, right: 100 });
  assert.deepEqual(wholePixels(-1e12, 1e12, 100), { left: 0, right: 100 });
});

test("a wide span leaves a pixel before its neighbour", () => {
  assert.deepEqual([wholePixels(10, 13, 100).right, wholePixels(10, 20, 100).right], [13, 19]);
});
