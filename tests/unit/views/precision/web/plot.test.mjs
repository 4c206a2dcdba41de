import assert from "node:assert/strict";
import { test } from "node:test";
import { BOTTOM, Plot, STRIPS, TOP } from "src/views/precision/web/plot";

function plotOf(measure, values) {
  const ops = values.map((value, index) => ({ index, status: "fine", reason: "", [measure]: value }));
  const plot = new Plot({ ops: 100 }, { ops, bins: [] });
  plot.viewport.width = 1000;
  plot.setMeasure(measure);
  return plot;
}

test("the axis spans whole decades, but not below 1e-8", () => {
  assert.deepEqual(plotOf("magnitude", [0.002, 0, 300]).decades, [-3, 3]);
  assert.deepEqual(plotOf("magnitude", [1e-30, 5]).decades, [-8, 1]);
});

test("errors are always seen against 0.1% to 100%", () => {
  assert.deepEqual(plotOf("error", [0.02]).decades, [-3, 0]);
});

test("values stand by their logarithm, and those without one in strips", () => {
  const plot = plotOf("magnitude", [0.002, 300]);
  assert.deepEqual([1000, 1, 1e-9, 0].map((value) => plot.y(value)), [TOP, (TOP + BOTTOM) / 2, BOTTOM, STRIPS.zero]);
  const heights = ["non_finite", "run_only", "fine"].map((status) => plot.yOf({ status, magnitude: null, reason: "" }));
  assert.deepEqual(heights, [STRIPS.nonFinite, STRIPS.oneSided, null]);
});

test("pointing finds the nearest op, unless none is near", () => {
  const plot = plotOf("magnitude", [1, 1, 1]);
  plot.show(0, 9);
  assert.equal(plot.x(1), 150);
  assert.equal(plot.opAt(155, plot.y(1)).index, 1);
  assert.equal(plot.opAt(200, plot.y(1)), undefined);
});
