import assert from "node:assert/strict";
import { test } from "node:test";
import { TopDown } from "src/views/flame/web/boxes";
import { layOut } from "src/views/flame/web/layout";
import { everything, NAMES, profile } from "./profile.mjs";

const graph = new TopDown(profile, everything, "run");
const whole = { box: graph.root, skipped: null };
const cells = (row) => row.map(({ kind, box, x, width }) => [kind, NAMES[box.fn] ?? "all", x, width]);

test("boxes are as wide as their share, from their parent's left edge", () => {
  const { rows, isCut } = layOut(graph, whole, 310, 10);
  assert.deepEqual(cells(rows[2]), [["box", "gemm", 0, 160], ["box", "step", 160, 140]]);
  assert.deepEqual(cells(rows[3]), [["box", "step", 160, 80], ["box", "gemm", 240, 40]]);
  assert.deepEqual([rows.length, isCut, layOut(graph, whole, 310, 3).isCut], [4, false, true]);
});

test("children below two pixels become one cell of their parent's, which keeps their width", () => {
  assert.deepEqual(cells(layOut(graph, whole, 31 / 4, 10).rows[3]), [["box", "step", 4, 2], ["narrow", "step", 6, 1]]);
});

test("a zoomed box fills the width below its callers", () => {
  const { rows } = layOut(graph, { box: graph.find(2, 2), skipped: null }, 140, 10);
  assert.deepEqual(rows.map(cells), [
    [["above", "all", 0, 140]],
    [["above", "main", 0, 140]],
    [["box", "step", 0, 140]],
    [["box", "step", 0, 80], ["box", "gemm", 80, 40]],
  ]);
});
