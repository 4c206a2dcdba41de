import assert from "node:assert/strict";
import { test } from "node:test";
import { briefFrame } from "src/views/memory/web/words";

test("a frame keeps its file's own folder, and slashes elsewhere stay", () => {
  assert.equal(briefFrame("/srv/model/layers/mlp.py(12): a/b"), "layers/mlp.py(12): a/b");
  assert.equal(briefFrame("a/b/c::op"), "a/b/c::op");
});
