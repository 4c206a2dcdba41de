import assert from "node:assert/strict";
import { test } from "node:test";
import { changeText, figure, nameParts } from "src/views/heatmap/web/words";

test("a figure has two decimals below 100, rounded as in the summary", () => {
  assert.deepEqual([0.125, 12.3, 127].map(figure), ["0.12", "12.30", "127"]);
});

test("a change has a sign unless it shows as zero", () => {
  assert.deepEqual([0.5, -0.5, -0.001].map(changeText), ["+0.50×", "−0.50×", "0.00×"]);
});

test("a band is named by what is known of it, and a sum by what it adds up", () => {
  const group = { missingRanks: 0 };
  const band = (rank) => ({ group, step: 0, role: "actor", rank, distinction: "", layers: [{ summed: 2 }] });
  Object.assign(group, { sum: band(null), bands: [band(0), band(1)] });
  assert.deepEqual(nameParts(group.bands[0]), ["step 0", "actor", "rank 0"]);
  assert.deepEqual(nameParts(group.sum), ["step 0", "actor", "2 ranks"]);
  group.sum.layers.push({ summed: 1 });
  assert.equal(nameParts(group.sum).at(-1), "1–2 of 2 ranks");
  group.missingRanks = 1;
  assert.equal(nameParts(group.sum, [{ summed: 2 }]).at(-1), "2 of 3 ranks");
  group.bands.shift();
  assert.deepEqual(nameParts(group.sum), ["step 0", "actor", "rank 1"]);
});
