import assert from "node:assert/strict";
import { test } from "node:test";
import { linkOpacity, pathMarks } from "src/views/timeline/web/path_marks";
import cases from "tests/rules/path_marks.json";

const placed = ([left, right, y, inferred]) => ({ left, right, y, isInferred: inferred !== undefined });

for (const { why, legs, strokes, links, bridges = [] } of cases) {
  test(why, () => {
    const marks = pathMarks(legs.map(placed));
    assert.deepEqual(marks.strokes, strokes.map(placed));
    assert.deepEqual(marks.bridges, bridges.map(placed));
    assert.deepEqual(marks.links.map(({ x, top, bottom }, i) => [x, top, bottom, linkOpacity(marks.links, i)]), links);
  });
}
