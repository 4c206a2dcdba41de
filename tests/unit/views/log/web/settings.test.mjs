import assert from "node:assert/strict";
import { test } from "node:test";
import { parseView, viewFragment } from "src/views/log/web/settings";

const runs = [
  { name: "a", numbers: [1, 2, 3], layers: [] },
  { name: "b", numbers: [10, 11, 11, 50, 51], layers: [{ name: "gen" }] },
];
const viewOf = (fragment) => parseView(new URLSearchParams(fragment), runs, runs[0]);

test("the URL names steps by their numbers, which may repeat or be missing", () => {
  assert.deepEqual(viewOf("run=b&steps=11").zoom, { first: 1, last: 2 });
  assert.deepEqual(viewOf("run=b&steps=12,99").zoom, { first: 3, last: 4 });
  for (const steps of ["20,30", "51,10", "x", "", "10,x"]) {
    const { zoom } = viewOf(`run=b&steps=${steps}`);
    assert.equal(zoom, null, steps);
  }
});

test("a view comes back from its fragment, and defaults leave none", () => {
  const text =
    "run=b&steps=11%2C50&mark=50&timer=gen&hide=x&hide=y&stage=gen&metric=a%2Fb&height=full&scale=own";
  const written = (view) =>
    new URLSearchParams(
      Object.entries(viewFragment(view, runs[0])).flatMap(([key, values]) => values.map((one) => [key, one])),
    ).toString();
  assert.equal(written(viewOf(text)), text);
  assert.equal(written(viewOf("run=gone&timer=gone&height=tall")), "");
});
