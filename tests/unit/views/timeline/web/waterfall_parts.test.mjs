import assert from "node:assert/strict";
import { test } from "node:test";
import { breakdowns, meanParts } from "src/views/timeline/web/waterfall_parts";

const run = {
  stages: Array.from("abcdefgh", (name) => ({ name })),
  steps: [{ number: 1 }, { number: 2 }],
};
const shares = (times, unattributed = 0) => ({
  stages: times.map((attributed, stage) => ({ stage, attributed, wall: attributed })),
  unattributed,
  otherSteps: 0,
  outsideWork: 0,
});
const means = (...steps) => meanParts(breakdowns(run, steps));
const times = (parts) => parts.map(({ label, time }) => `${label} ${time}`).join(", ");

test("a mean is over all steps, also those without the stage, and points to the largest", () => {
  const parts = means(shares([10, 40], 6), shares([30]));
  assert.equal(times(parts), "a 20, b 20, no stage 3");
  assert.deepEqual(parts.map(({ step }) => step.number), [2, 1, 1]);
});

test("past seven stages, the smallest become one part", () => {
  assert.equal(times(means(shares([9, 1, 8, 7, 2, 6, 5]))), "a 9, b 1, c 8, d 7, e 2, f 6, g 5");
  assert.equal(times(means(shares([9, 1, 8, 7, 2, 6, 5, 4]))), "a 9, c 8, d 7, f 6, g 5, h 4, 2 other stages 3");
});

test("a plain step has its annotations, and what they leave by its cause", () => {
  const plain = { ...run, isPlain: true, steps: [{ number: 1, start: 0, end: 100 }] };
  const step = { phases: [{ name: "forward", time: 50 }], ownTime: 70, inSpans: 75 };
  assert.equal(
    times(breakdowns(plain, [step])[0].parts),
    "forward 50, no annotation 20, capture's start and end 5, ranks out of step 25",
  );
});
