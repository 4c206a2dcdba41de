// Input past the limits in docs/limits.md is refused under `ulimit -v`, and costs a run nothing else.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { BOMBS, confined } from './bombs.mjs';
import { folderWith, torchTrace } from './harness.mjs';
import { OVERSIZED, runOversized } from './oversized.mjs';

const summaryOf = (run) => JSON.parse(fs.readFileSync(path.join(run.out, 'summary.json'), 'utf8'));

const soundFiles = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, rank) => [`prof_rank-${rank}.json`, torchTrace(rank, 5)]));

/** Returns the losses. */
function assertSoundFilesKept(run, count) {
  assert.equal(run.code, 4, run.stderr);
  const { diagnostics, timeline } = summaryOf(run);
  assert.equal(timeline.spans.filter((span) => span.file.startsWith('prof_rank-')).length, count);
  const losses = diagnostics.filter((one) => one.severity === 'loss');
  for (const loss of losses) assert.match(loss.file, /^bad/);
  return losses;
}

Object.entries(BOMBS).forEach(([what, [content, cause]], index) => {
  const [mebibytes, jobs] = [[1024, 256], [2048, 64], [1024, 1]][index % 3];
  test(`a trace of endless ${what} is refused in ${mebibytes} MiB with pipeline.jobs=${jobs}`, () => {
    const run = confined(mebibytes, folderWith({ ...soundFiles(40), 'bad.json.gz': content() }), `pipeline.jobs=${jobs}`);
    const loss = assertSoundFilesKept(run, 40).find((one) => cause.test(one.message));
    assert.ok(loss, run.stderr);
    assert.match(loss.message, /\. .*(again|unpack it)/, 'the cause is followed by a remedy');
    assert.ok(run.stderr.includes(`bad.json.gz: ${loss.message}`), run.stderr);
  });
});

test('files that together exhaust the memory are each refused for their own fault', () => {
  const [content, cause] = BOMBS['one string'];
  const bomb = content().subarray(0, 100_000);
  const bad = Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`bad${index}.json.gz`, bomb]));
  const losses = assertSoundFilesKept(confined(512, folderWith({ ...soundFiles(100), ...bad }), 'pipeline.jobs=64'), 100);
  assert.equal(losses.length, 12);
  for (const loss of losses) assert.match(loss.message, cause);
});

test('a trace that does not fit in memory is left out alone', () => {
  const [content] = BOMBS['one kernel over and over'];
  const run = confined(160, folderWith({ ...soundFiles(40), 'bad.json.gz': content() }), 'pipeline.jobs=8');
  assert.deepEqual(assertSoundFilesKept(run, 40).map((loss) => loss.code), ['out_of_memory']);
});

for (const [what, one] of Object.entries(OVERSIZED).filter(([, { costly }]) => !costly)) {
  test(`oversized input: ${what}`, () => {
    const run = runOversized(one);
    assert.equal(run.code, one.code, run.stderr);
    assert.match(run.stderr, one.cause);
    if (one.code === 4) assert.ok(summaryOf(run).timeline.spans.some((span) => span.file === 'prof_rank-0.json'));
  });
}
