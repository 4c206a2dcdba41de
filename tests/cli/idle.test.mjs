// Why a device was idle, from each profiler's files to the summaries.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { FORMATS, analysed, gemm, plant } from './planted_runs.mjs';

const stalled = { rank: 0, ranges: [['actor_update', 0, 100], ['# collate', 5, 80]], ops: [gemm(0, 10), gemm(81, 100, { launch: 80 })] };
const causes = (run) => run.idle_causes.map((cause) => [cause.activity, cause.name, cause.time_ms]);

for (const format of FORMATS) {
  test(`${format}: the range in which the host kept its device waiting is named`, () => {
    const run = analysed(plant(format, [stalled]));
    const { host_wait_ms: host, queued_ms: queued, idle_unknown_ms: unknown } = run.stages.actor_update;
    assert.deepEqual([host, queued, unknown, causes(run)], [70, 1, 0, [['function', '# collate', 70]]]);
    assert.deepEqual(run.longest_gaps.map((gap) => [gap.rank, gap.start_ms, gap.duration_ms, gap.stack]), [[0, 10, 71, ['actor_update', '# collate']]]);
    assert.match(run.findings[0].message, /it spent 70\.0 ms in # collate/);
    assert.match(fs.readFileSync(path.join(run.run.out, 'summary.md'), 'utf8'), /Why devices were idle/);
  });
}

test("torch_npu's garbage collections are read", () => {
  const folder = plant('mstx', [{ ...stalled, stem: 'a' }]);
  const file = path.join(folder, 'job/a_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json');
  const events = JSON.parse(fs.readFileSync(file, 'utf8'));
  const { ts, tid } = events.find((event) => event.name === '# collate');
  fs.writeFileSync(file, JSON.stringify([...events, { ph: 'X', cat: 'GC', name: 'GC', pid: 102_528, tid, ts, dur: 65_000, args: {} }]));
  assert.deepEqual(causes(analysed(folder)), [['garbage_collection', null, 60], ['function', '# collate', 10]]);
});
