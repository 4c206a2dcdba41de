import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryText, precise, shapeText } from "src/views/schedule/web/words";
import times from "tests/rules/iteration_times.json";
import memories from "tests/rules/schedule_memory.json";

test("iteration times follow the shared table", () => {
  for (const { nanos, text } of times) assert.equal(precise(nanos), text);
});

test("memory follows the shared table", () => {
  for (const { unit, memory, text } of memories) assert.equal(memoryText(memory, { memoryUnit: unit }), text);
});

test("a shape names chunks only if there are several", () => {
  assert.equal(shapeText({ stages: 1, microBatches: 1, chunks: 1 }), "1 rank × 1 micro-batch");
  assert.equal(shapeText({ stages: 4, microBatches: 1024, chunks: 2 }), "4 ranks × 1,024 micro-batches × 2 chunks");
});
