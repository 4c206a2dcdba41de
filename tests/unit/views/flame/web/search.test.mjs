import assert from "node:assert/strict";
import { test } from "node:test";
import { findMatches, matchingFunctions } from "src/views/flame/web/search";
import { everything, profile } from "./profile.mjs";

test("a query is plain text in a name or a file, unless it is between slashes", () => {
  assert.deepEqual(matchingFunctions(profile, "STE"), [false, true, false]);
  assert.deepEqual(matchingFunctions(profile, "ops(1"), [false, false, true]);
  assert.deepEqual(matchingFunctions(profile, "/^(main|gemm)$/"), [true, false, true]);
  assert.equal(matchingFunctions(profile, "/(/"), null);
});

test("a stack with several matches counts once", () => {
  const { amount, holdsMatch } = findMatches(profile, everything, [false, true, false]);
  assert.deepEqual(amount, { run: 14, baseline: 8 });
  assert.deepEqual([...holdsMatch], [1, 1, 1, 0, 1, 0]);
});
