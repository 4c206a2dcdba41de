import assert from "node:assert/strict";
import { test } from "node:test";
import { largestFirst } from "src/views/memory/web/rank/sorting";
import { capture } from "./capture.mjs";

test("blocks go by size and then by start, and one without a holder comes last", () => {
  assert.deepEqual([...largestFirst(capture).order], [1, 3, 4, 2, 0]);
});

test("sizes beyond 32 bits are sorted too", () => {
  const size = Float64Array.of(65535, 2 ** 32, 65536, 2 ** 32 + 1, 2 ** 31);
  const large = { ...capture, blocksBefore: 0, blocks: { ...capture.blocks, size } };
  assert.deepEqual([...largestFirst(large).order], [3, 1, 4, 2, 0]);
});
