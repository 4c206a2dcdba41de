import assert from "node:assert/strict";
import { test } from "node:test";
import { Lanes } from "src/views/memory/web/rank/lanes";
import { parseView } from "src/views/memory/web/rank/settings";
import { capture } from "./capture.mjs";

const lanesFor = (fragment) => new Lanes(capture, parseView(new URLSearchParams(fragment)).settings);
const contents = (lanes, range) => [...lanes.during(range)].map((lane) => [...lanes.blocksIn(lane, range)]);
const ALL = { start: 0, end: 50 };

test("blocks of one size and operator take turns in a lane", () => {
  assert.deepEqual(contents(lanesFor(""), ALL), [[1, 4], [3], [2], [0]]);
});

test("only lanes with a block in the range are shown", () => {
  assert.deepEqual(contents(lanesFor(""), { start: 35, end: 50 }), [[4], [2]]);
});

test("each block can have its own row, and one that is filtered out has none", () => {
  const lanes = lanesFor("rows=start&find=mm");
  assert.deepEqual(contents(lanes, ALL), [[1], [3], [4]]);
  assert.deepEqual([lanes.laneOf(3), lanes.laneOf(2)], [1, -1]);
});
