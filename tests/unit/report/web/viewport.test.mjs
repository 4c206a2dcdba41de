import assert from "node:assert/strict";
import { test } from "node:test";
import { Viewport } from "src/report/web/viewport";

function assertNear(actual, expected) {
  assert.ok(Math.abs(actual - expected) < 1e-3, `${actual} is not ${expected}`);
}

/** 1000 pixels that show 200,000 to 300,000 of a million. */
function zoomedIn() {
  const viewport = new Viewport({ start: 0, end: 1e6 });
  viewport.width = 1000;
  viewport.show({ start: 2e5, end: 3e5 });
  return viewport;
}

test("times and pixels map to each other", () => {
  const viewport = zoomedIn();
  assert.deepEqual([viewport.x(2.5e5), viewport.timeAt(100), viewport.timePerPixel], [500, 2.1e5, 100]);
});

test("zooming keeps the time under the pointer, and stops at 200 ns", () => {
  const viewport = zoomedIn();
  viewport.zoom(4, 200);
  assert.deepEqual(viewport.range, { start: 215_000, end: 240_000 });
  viewport.zoom(1e9, 200);
  assert.deepEqual(viewport.range, { start: 219_960, end: 220_160 });
});

test("panning and zooming out stop just beyond the extent", () => {
  const viewport = zoomedIn();
  viewport.pan(-1e9);
  assert.deepEqual([viewport.range, viewport.isZoomed], [{ start: -4000, end: 96_000 }, true]);
  viewport.zoom(1e-9);
  assert.deepEqual([viewport.range, viewport.isZoomed], [{ start: -4000, end: 1_004_000 }, false]);
});

test("a folded gap takes 3% of the time that is left, and can still be pointed into", () => {
  const viewport = new Viewport({ start: 0, end: 1e12 + 1e6 });
  viewport.width = 1030;
  viewport.foldGaps([{ start: 5e5, end: 1e12 + 5e5 }]);
  viewport.show({ start: 0, end: 1e12 + 1e6 });
  assertNear(viewport.x(5e5), 500);
  assertNear(viewport.x(1e12 + 5e5), 530);
  assertNear(viewport.timeAt(515), 5e11 + 5e5);
  assertNear(viewport.timeAt(630), 1e12 + 6e5);
});

test("many gaps together take a fifth of the time that is left", () => {
  const gaps = Array.from({ length: 20 }, (_, i) => ({ start: i * 1e9 + 1e6, end: (i + 1) * 1e9 }));
  const viewport = new Viewport({ start: 0, end: 20e9 + 1e6 });
  viewport.foldGaps(gaps);
  const folded = gaps.reduce((sum, { start, end }) => sum + viewport.x(end) - viewport.x(start), 0);
  assertNear(folded * viewport.timePerPixel, 21e6 / 5);
});

test("folding a gap or widening the extent keeps a zoomed range", () => {
  const viewport = zoomedIn();
  viewport.foldGaps([{ start: 1e4, end: 1e5 }]);
  viewport.include({ start: 0, end: 5e6 });
  assertNear(viewport.range.start, 2e5);
  assertNear(viewport.range.end, 3e5);
  viewport.reset();
  assert.ok(viewport.range.end > 5e6);
});
