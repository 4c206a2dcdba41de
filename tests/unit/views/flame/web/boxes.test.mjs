import assert from "node:assert/strict";
import { test } from "node:test";
import { BottomUp, TopDown } from "src/views/flame/web/boxes";
import { everything, NAMES, profile } from "./profile.mjs";

const outline = (graph, box = graph.root) =>
  graph
    .children(box)
    .map((child) => `${NAMES[child.fn]} ${child[graph.side]} (${outline(graph, child)})`.replace(" ()", ""))
    .join(", ");

test("from the top, callees stand widest first", () => {
  assert.equal(
    outline(new TopDown(profile, everything, "run")),
    "main 31 (gemm 16, step 14 (step 8, gemm 4))",
  );
  assert.equal(outline(new TopDown(profile, everything, "baseline")), "main 8 (step 8 (gemm 8))");
});

test("from the bottom, self time stands above its callers", () => {
  assert.equal(
    outline(new BottomUp(profile, everything, "run")),
    "gemm 20 (main 16, step 4 (main 4)), step 10 (step 8 (main 8), main 2), main 1",
  );
});

test("a box that has no width is found as the nearest one above it", () => {
  const innerStep = [4, 3];
  assert.equal(new TopDown(profile, everything, "run").find(...innerStep).depth, 3);
  assert.equal(new TopDown(profile, everything, "baseline").find(...innerStep).depth, 2);
});

test("from the bottom inside a frame, only the stacks through it count", () => {
  const graph = new BottomUp(profile, everything, "run", 2);
  assert.equal(graph.root.run, 14);
  assert.equal(outline(graph), "step 10 (step 8 (main 8), main 2), gemm 4 (step 4 (main 4))");
});
