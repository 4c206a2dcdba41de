import assert from "node:assert/strict";
import { test } from "node:test";
import { colorOf, labelStep, scaleFor, valuesOf } from "src/views/heatmap/web/scale";
import levels from "tests/rules/colormap_levels.json";

/** The only layer of a step, summed over ranks. */
function layerOf(loads, before) {
  const tokens = loads.reduce((sum, load) => sum + load);
  const group = { drift: before && { from: before.band.group } };
  group.sum = { group };
  const layer = { band: group.sum, index: 0, loads: Float64Array.from(loads), tokens, mean: tokens / loads.length };
  group.sum.layers = [layer];
  return layer;
}

test("a value's colour follows the shared table", () => {
  const scale = { colors: Array.from({ length: 256 }, (_, level) => level), low: 0, high: 1 };
  for (const { share, level } of levels) assert.equal(colorOf(scale, share), level, String(share));
});

test("a cell is tokens, their ratio to the mean, or that ratio's change since the step before", () => {
  const layer = layerOf([24, 8, 0, 0], layerOf([4, 4, 4, 4]));
  assert.deepEqual([...valuesOf(layer, "tokens")], [24, 8, 0, 0]);
  assert.deepEqual([...valuesOf(layer, "ratio")], [3, 1, 0, 0]);
  assert.deepEqual([...valuesOf(layer, "change")], [2, 0, -1, -1]);
});

test("a lost layer has no values, and a first step no change", () => {
  assert.equal(valuesOf({ ...layerOf([1, 2]), isLost: true }, "tokens").length, 0);
  assert.equal(valuesOf(layerOf([1, 2]), "change").length, 0);
});

test("clipping ends the scale below the top 1% of cells", () => {
  const layers = [layerOf([1000, ...Array(199).fill(10)])];
  const ends = (range) => {
    const { low, high, isClipped } = scaleFor({}, layers, { measure: "tokens", range });
    return [low, high, isClipped];
  };
  assert.deepEqual([ends("full"), ends("clipped")], [[0, 1000, false], [0, 10, true]]);
});

test("a change has its own colours, centred on zero", () => {
  const run = { colors: ["load"], changeColors: ["change"] };
  const { low, high, colors } = scaleFor(run, [layerOf([24, 8, 0, 0], layerOf([4, 4, 4, 4]))], { measure: "change" });
  assert.deepEqual([low, high, colors], [-2, 2, ["change"]]);
});

test("labels skip a round number of cells", () => {
  assert.deepEqual([40, 10, 3].map((pitch) => labelStep(30, pitch)), [1, 5, 10]);
});
