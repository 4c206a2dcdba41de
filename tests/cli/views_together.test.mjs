// Views that share the reading of a trace must each give what they give alone.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { folderWith, rlinsight } from './harness.mjs';

const event = (cat, name, ts, dur) => ({ ph: 'X', cat, name, pid: 0, tid: cat === 'kernel' ? 7 : 1, ts, dur });
const allocation = { ph: 'i', name: '[memory]', pid: 0, tid: 1, ts: 1100, args: { 'Device Type': 1, 'Device Id': 0, Addr: 64, Bytes: 512, 'Total Allocated': 512, 'Total Reserved': 1024 } };

/** Two ranks with an operator, its kernel and one allocation. Rank 1 has the further events too. */
const run = (...further) => folderWith(Object.fromEntries([0, 1].map((rank) => [`actor_update/prof_rank-${rank}.json`, JSON.stringify({
  distributedInfo: { rank, world_size: 2 },
  baseTimeNanoseconds: 1767189312000000000,
  traceEvents: [event('cpu_op', 'aten::mm', 1000, 500), event('kernel', 'gemm', 1200, 30000), allocation, ...(rank === 1 ? further : [])],
})])));

const losses = (result) => result.summary().diagnostics.filter(({ severity }) => severity === 'loss').map(({ code, file }) => `${code} ${file}`);

function aloneAndTogether(folder) {
  const together = rlinsight(`input.path=${folder}`, 'preset=[timeline,flame,memory]');
  const alone = Object.fromEntries(['timeline', 'flame', 'memory'].map((view) => [view, rlinsight(`input.path=${folder}`, `preset=${view}`)]));
  for (const [view, result] of Object.entries(alone)) assert.deepEqual(together.summary()[view], result.summary()[view], view);
  return { together, alone };
}

test('three views of a sound trace need one reading', () => {
  const { together } = aloneAndTogether(run());
  assert.equal(together.code, 0);
  assert.equal(together.stderr.match(/reading /g).length, 1);
  assert.equal(together.summary().memory.peak_allocated_bytes, 512);
});

test('a host operator without a time costs only the flame graph', () => {
  const { together, alone } = aloneAndTogether(run(event('cpu_op', 'aten::add', 1600, -5)));
  assert.deepEqual([alone.timeline.code, alone.memory.code, alone.flame.code, together.code], [0, 0, 4, 4]);
  assert.deepEqual(losses(together), ['bad_record actor_update/prof_rank-1.json']);
});

test('a kernel without a time is reported once', () => {
  const { together } = aloneAndTogether(run(event('kernel', 'gemm', 40000, -5)));
  assert.deepEqual(losses(together), ['bad_record actor_update/prof_rank-1.json']);
});
