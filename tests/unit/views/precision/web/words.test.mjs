import assert from "node:assert/strict";
import { test } from "node:test";
import { errorText, figure, isFlagged, STATUSES } from "src/views/precision/web/words";

test("a figure has three digits, and an exponent only when it is very small or large", () => {
  const values = [0, 0.012345, 65504, 1.2e-7, 3e38];
  assert.deepEqual(values.map(figure), ["0", "0.0123", "65500", "1.2e-7", "3e38"]);
  assert.deepEqual([0, 0.0525].map(errorText), ["0", "5.25%"]);
});

test("an op on only one side is not flagged", () => {
  assert.deepEqual(Object.keys(STATUSES).filter(isFlagged), ["warning", "error", "non_finite"]);
});
