import assert from "node:assert/strict";
import { test } from "node:test";
import { pixel } from "src/report/web/color";
import { LineBlender } from "src/report/web/raster";

test("rows that share a line are averaged, and what only some cover is paler", () => {
  const [page, one, other] = [pixel(0, 0, 0), pixel(200, 40, 0), pixel(100, 80, 20)];
  const raster = { width: 4, height: 2, pixels: new Int32Array(8).fill(page) };
  const blender = new LineBlender(raster);
  blender.beginRow(0, 1);
  blender.add(0, 2, one);
  blender.beginRow(0, 1);
  blender.add(1, 2, other);
  blender.beginRow(1, 2);
  blender.add(2, 4, other);
  blender.flush();
  assert.deepEqual([...raster.pixels], [pixel(150, 30, 0), pixel(150, 60, 10), page, page, page, page, other, other]);
});
