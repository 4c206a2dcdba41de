import assert from "node:assert/strict";
import { test } from "node:test";
import { layOut } from "src/views/schedule/web/layout";
import { parseView } from "src/views/schedule/web/settings";

const iteration = (number) => ({ number, extent: 100 * number, ranks: [{ rank: 0 }, { rank: 2 }] });
const runs = [
  { name: "measured", axis: 0, typical: 1, missingRanks: [1], iterations: [4, 5, 6].map(iteration) },
  { name: "simulated", axis: 0, typical: 0, missingRanks: [], iterations: [iteration(1)] },
];

const layoutFor = (fragment, room = 1000) =>
  layOut(runs, parseView(new URLSearchParams(fragment), { runs, iterationsChosen: false }).settings, room);
const shown = (fragment) => layoutFor(fragment).panels.map(({ run, iteration }) => `${run.name} ${iteration.number}`);

test("the URL chooses iterations, and a run with only one stays", () => {
  assert.deepEqual(shown(""), ["measured 5", "simulated 1"]);
  assert.deepEqual(shown("iteration=6,4"), ["measured 4", "measured 6", "simulated 1"]);
  assert.deepEqual(shown("iteration=99&hide=simulated"), ["measured 5"]);
});

test("a lost rank keeps its row", () => {
  const rows = layoutFor("").panels[0].rows.map(({ rank, figures }) => [rank, figures !== undefined]);
  assert.deepEqual(rows, [[0, true], [1, false], [2, true]]);
});

test("five rows share what two headings leave, and stay readable unless told to fit", () => {
  const { rowHeight, height, axes } = layoutFor("", 152);
  assert.deepEqual([rowHeight, height, axes[0].extent], [20, 152, 500]);
  assert.deepEqual([layoutFor("", 77).rowHeight, layoutFor("rows=fit", 77).rowHeight], [15, 5]);
});
