// Collectives and blame, on traces whose times are written out here.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';
import { assertFitsSchema, demo, folderWith, rlinsight, root } from './harness.mjs';

const kernel = (name, start, ms, tid = 7, args = {}) => ({ ph: 'X', cat: 'kernel', name, pid: 0, tid, ts: 1e6 + start * 1000, dur: ms * 1000, args });
const allReduce = (start, ms, args) => kernel('ncclDevKernel_AllReduce_Sum_f32_RING_LL', start, ms, 20, args);
const range = (name, start, ms) => ({ ph: 'X', cat: 'user_annotation', name, pid: 1, tid: 1, ts: 1e6 + start * 1000, dur: ms * 1000 });
const inGroup = (name, ranks, elements) => ({
  'Collective name': 'allreduce', 'In msg nelems': elements, 'Out msg nelems': elements, dtype: 'Float',
  'Group size': ranks.length, 'Process Group Name': name, 'Process Group Ranks': JSON.stringify(ranks),
});

/** `eventsOf` gives each rank's events. */
function job(ranks, world, eventsOf) {
  const trace = (rank) => JSON.stringify({
    distributedInfo: { rank, world_size: world }, baseTimeNanoseconds: 1767189312000000000, traceEvents: eventsOf(rank),
  });
  return folderWith(Object.fromEntries(ranks.map((rank) => [`rank${rank}.pt.trace.json`, trace(rank)])));
}

// Four rounds of 100 ms. Rank r computes 50 + 10 r ms, all meet at 80 ms, and 100 MB take 20 ms.
const staggered = (args) => (rank) => [range('update_actor', 0, 400), ...[0, 100, 200, 300].flatMap((at) => [
  kernel('gemm', at, 50 + 10 * rank),
  allReduce(at + 50 + 10 * rank, 50 - 10 * rank, args),
])];

test('a call splits into transfer and waiting, with or without its arguments', () => {
  for (const args of [inGroup('0', [0, 1, 2, 3], 25e6), {}]) {
    const summary = rlinsight(`input.path=${job([0, 1, 2, 3], 4, staggered(args))}`).summary();
    assertFitsSchema(summary);
    const { matched, unmatched, transfer_ms: transfer, ranks } = summary.timeline.communication;
    assert.deepEqual([matched, unmatched, transfer], [4, 0, 80]);
    assert.deepEqual(ranks.map((one) => [one.wait_ms, one.last, one.caused_wait_ms]), [[120, 0, 0], [80, 0, 0], [40, 0, 0], [0, 4, 240]]);
    // 100 MB in 20 ms are 5 GB/s, and each link of a ring of four carries 1.5 times that.
    const [row] = summary.timeline.collectives;
    assert.deepEqual([row.op, row.ranks, row.total_bytes, row.bus_gbps], ['all_reduce', [0, 1, 2, 3], ...(args.dtype ? [4e8, 7.5] : [null, null])]);
  }
});

test('the network is not blamed for ranks that were not profiled', () => {
  const summary = rlinsight(`input.path=${job([0, 1], 4, staggered(inGroup('0', [0, 1, 2, 3], 25e6)))}`).summary();
  const [row] = summary.timeline.collectives;
  assert.deepEqual([row.transfer_ms, row.all_profiled, row.bus_gbps], [160, false, null]);
  const exposed = summary.findings.find(({ kind }) => kind === 'exposed_comm');
  assert.equal(exposed.cause, null);
  assert.match(exposed.message, /Not all ranks of the groups were profiled/);
});

test('a rank that is last only because it waited is not blamed', () => {
  // Rank 3 computes 60 ms instead of 30. Rank 2 waits for it, and is then last in its group with rank 0.
  const events = (rank) => [range('update_actor', 0, 400), ...[0, 100, 200, 300].flatMap((at) => {
    const [work, met] = [rank === 3 ? 60 : 30, rank < 2 ? 30 : 60];
    const [pair, across] = [[rank - (rank % 2), rank - (rank % 2) + 1], [rank % 2, (rank % 2) + 2]];
    return [
      kernel('gemm', at, work),
      allReduce(at + work, met + 5 - work, inGroup(`tp${pair[0]}`, pair, 1000)),
      kernel('gemm', at + met + 5, 30),
      allReduce(at + met + 35, 65 - met, inGroup(`dp${across[0]}`, across, 2000)),
    ];
  })];
  const { findings, timeline } = rlinsight(`input.path=${job([0, 1, 2, 3], 4, events)}`).summary();
  assert.deepEqual(findings.map(({ kind, rank, cost_ms: cost }) => [kind, rank, cost]), [['straggler', 3, 120]]);
  assert.deepEqual(timeline.communication.ranks.map((one) => one.caused_wait_ms), [0, 0, 0, 360]);
});

test('one culprit in three stages is one story, and three rows for gates', () => {
  const { folder } = demo('torch', '--replicas', '0', '--ranks', '4', '--steps', '2', '--kernels', '30', '--slow-rank', '2');
  const run = rlinsight(`input.path=${folder}`, "gate.rules=['findings[kind=straggler,stage=ref_compute_log_prob].#==0']");
  assert.equal(run.code, 3);
  const stragglers = run.summary().findings.filter(({ kind }) => kind === 'straggler');
  assert.deepEqual(stragglers.map(({ rank, cause }) => [rank, cause]), Array(3).fill([2, 'slow_device']));
  const told = run.read('summary.md').split('\n').filter((line) => line.startsWith('- straggler'));
  assert.equal(told.length, 1);
  assert.match(told[0], /also holds up actor.*prob .* and ref.*prob .* Try: Check that device/);
});

test("gloo's calls of a recorded job are matched, but for those of a group of one", () => {
  const { timeline } = rlinsight(`input.path=${path.join(root, 'tests/samples/torch-2.5.1/steps')}`, 'preset=timeline').summary();
  const calls = (op, matched) => timeline.collectives.filter((row) => row.op === op && row.matched === matched).reduce((sum, row) => sum + row.calls, 0);
  // In each of three steps both ranks all-reduce twice, and rank 1 once more alone.
  assert.deepEqual([calls('all_reduce', true), calls('all_reduce', false), calls('all_gather', true)], [6, 3, 3]);
});

const blamed = (folder) => rlinsight(`input.path=${folder}`, 'preset=timeline').summary().findings
  .filter(({ kind }) => kind !== 'exposed_comm' && kind !== 'low_utilization')
  .map(({ kind, rank, ranks, cause }) => [kind, rank ?? ranks.join(), cause]).sort();
const smallJob = (...options) => demo('torch', '--replicas', '0', '--stages', '1', '--ranks', '4', '--kernels', '60', ...options).folder;

test('shapes show the slow devices although they are most', () => {
  assert.deepEqual(blamed(smallJob('--fault', 'slow_device:0,slow_device:1,slow_device:3')), [0, 1, 3].map((rank) => ['straggler', rank, 'slow_device']));
});

test('a whole pipeline stage is late for its devices or its hosts, and not for its layers', () => {
  assert.deepEqual(blamed(smallJob('--pipeline', '4', '--fault', 'slow_device:1')), [['pipeline_imbalance', '1', 'slow_device']]);
  assert.deepEqual(blamed(smallJob('--pipeline', '2', '--fault', 'host:0,host:1')), [['pipeline_imbalance', '0,1', 'host']]);
});

test('a rank of a rollout engine can hold up the others', () => {
  const events = (rank) => [range('agent_loop_rollout_replica_0', 0, 400), ...[0, 100, 200, 300].flatMap((at) => {
    const work = rank === 2 ? 95 : 50;
    return [kernel('gemm', at, work), allReduce(at + work, 100 - work, inGroup('0', [0, 1, 2], 1000))];
  })];
  assert.deepEqual(blamed(job([0, 1, 2], 3, events)), [['straggler', 2, null]]);
});

test('sends show the offset between two pipeline stages that share nothing else', () => {
  const pair = (name) => ({ ...inGroup('pp', [0, 1], 1000), 'Collective name': name });
  // The receiver, whose clock is 3 s ahead, is ready at the previous send's end.
  const ends = [0, 41, 97, 130, 188, 233, 300];
  const events = (rank) => [range('update_actor', 3000 * rank, 300), ...ends.slice(1).flatMap((end, i) => (rank === 0
    ? [kernel('gemm', ends[i], end - 1 - ends[i]), kernel('ncclDevKernel_SendRecv', end - 1, 1, 20, pair('send'))]
    : [kernel('ncclDevKernel_SendRecv', 3000 + ends[i], end - ends[i], 20, pair('recv')), kernel('gemm', 3000 + end, 0.5)]))];
  const { findings } = rlinsight(`input.path=${job([0, 1], 2, events)}`).summary();
  assert.match(findings.find(({ kind }) => kind === 'clock_skew').message, /rank 1 is 3.00 s ahead/);
  assert.equal(findings.some(({ kind }) => kind === 'idle_gap'), false);
});
