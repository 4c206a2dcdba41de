import assert from "node:assert/strict";
import { test } from "node:test";
import { groupSpans, spansIn } from "src/views/timeline/web/groups";

const workers = [0, 1].map((index) => ({ index, label: `rank ${index}`, pool: "trainer" }));
const [generate, update] = ["generate", "update"].map((name, index) => ({ index, name }));
const span = (worker, stage, start, end) => ({ worker: workers[worker], stage, start, end });
const run = { spans: [span(1, update, 0, 5), span(0, update, 0, 4), span(0, generate, 0, 10), span(0, update, 10, 20)] };

const groups = (rows, hidden = [], culprits = []) => groupSpans(run, { rows, hidden: new Set(hidden) }, culprits);
const labels = (...settings) => groups(...settings).map(({ label }) => label);
const times = (spans) => spans.map(({ start, end }) => `${start}-${end}`);

test("an enclosing span lies above what it encloses, and one that only touches it shares its track", () => {
  assert.deepEqual(groups("rank")[0].tracks.map(times), [["0-10", "10-20"], ["0-4"]]);
});

test("rows go by rank or by stage, without the hidden stages", () => {
  assert.deepEqual(labels("rank"), ["rank 0", "rank 1"]);
  assert.deepEqual(labels("stage-rank"), ["generate · rank 0", "update · rank 0", "update · rank 1"]);
  assert.deepEqual(labels("rank-stage", ["update"]), ["rank 0 · generate"]);
});

test("a culprit's tag is on its worker's row, or on that of the blamed stage", () => {
  const tags = (rows) => groups(rows, [], [{ worker: 0, stage: 1, tag: "straggler" }]).map(({ tag }) => tag);
  assert.deepEqual(tags("rank"), ["straggler", undefined]);
  assert.deepEqual(tags("stage-rank"), [undefined, "straggler", undefined]);
});

test("a range holds the spans that touch it", () => {
  const track = [0, 10, 20, 30].map((start) => ({ start, end: start + 5 }));
  assert.deepEqual(times(spansIn(track, { start: 15, end: 20 })), ["10-15", "20-25"]);
  assert.deepEqual(spansIn(track, { start: 6, end: 9 }), []);
});
