import assert from "node:assert/strict";
import { test } from "node:test";
import { hasTerms, namesDump, termsOf } from "src/views/precision/web/search";

const op = { index: 1207, name: "Torch.isfinite.0.forward", status: "fine", reason: "", baselineName: "" };
const finds = (search) => hasTerms({ ...op, inputError: null, error: 0.25, magnitude: 3 }, termsOf(search));

test("a status is one term, and a copied row finds its op", () => {
  assert.equal(finds("not finite"), false);
  assert.equal(finds("1,207\tTorch.isfinite.0.forward\tnot flagged\t–\t25%\t3"), true);
});

test("a number in a dump's label is matched whole", () => {
  const found = ["step 1, rank 2", "step 1, rank 28"].map((label) => namesDump("Rank 2 ", { label }));
  assert.deepEqual(found, [true, false]);
});
