import assert from "node:assert/strict";
import { test } from "node:test";
import { passingBlocks } from "src/views/memory/web/rank/filters";
import { parseView } from "src/views/memory/web/rank/settings";
import { capture } from "./capture.mjs";

const PASSING = {
  "": [0, 1, 2, 3, 4],
  "blocks=moment": [0, 1, 2, 3],
  "blocks=moment&at=0.00003": [2, 4],
  "blocks=kept": [2],
  "blocks=before": [0],
  "blocks=leaked": [2],
  "find=ADD": [2],
  "find= aten::add ": [2],
  "find=aten::mm at mlp.py(2): forward": [1, 4],
  "find=mlp.py(2): forward ← train.py(1): main": [1, 4],
  "find=mlp.py(2): forward, called from train.py(1): main": [1, 4],
  "find=aten::add at mlp.py(2): forward": [],
  "find=mlp.py(2): for…": [1, 4],
  "find=Held before the capture": [0],
  "find=Actor_update": [3, 4],
  "find=actor": [],
  "find=30 B": [2],
  "find=aten::mm 50 B": [1, 3, 4],
  "find=forward": [1, 4],
  "find=train.py": [1, 3, 4],
  "min=40&max=49 B": [0],
  "min=lots": [0, 1, 2, 3, 4],
  "allocated=0.000012,0.000022": [2, 3],
  "op=1&stack=1": [3],
};

for (const [fragment, blocks] of Object.entries(PASSING)) {
  test(`#${fragment} leaves the blocks ${blocks}`, () => {
    const passes = passingBlocks(capture, parseView(new URLSearchParams(fragment)).settings);
    assert.deepEqual(
      [...passes.keys()].filter((block) => passes[block]),
      blocks,
    );
  });
}
