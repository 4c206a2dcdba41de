// The Perfetto export, decoded into slice rows and compared with what the inputs hold.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { build, demo, folderWith, rlinsight, root } from './harness.mjs';
import { perfettoRows } from './perfetto_rows.mjs';

const BASE = 1767189312000000000n;
const START_US = 100_000_000;

function exported(input, ...args) {
  const run = rlinsight(`input.path=${input}`, 'timeline.visualizer.type=perfetto', ...args);
  assert.equal(run.code, 0, run.stderr);
  const bytes = fs.readFileSync(path.join(run.out, 'rl_timeline.pftrace'));
  return { ...run, bytes, ...perfettoRows(bytes) };
}

const event = (cat, name, ts, dur, args = {}, tid = 5) => ({ ph: 'X', cat, name, pid: 9, tid, ts: START_US + ts, dur, args });
const kernel = (name, ts, dur, correlation) => ({ ...event('kernel', name, ts, dur, { device: 0, stream: 7, correlation }, 7), pid: 0 });
const memory = (ts, bytes) => ({
  ph: 'i', cat: 'cpu_instant_event', name: '[memory]', pid: 9, tid: 5, ts: START_US + ts,
  args: { 'Total Allocated': bytes, 'Device Type': 1, 'Device Id': 0 },
});
const trace = (traceEvents, rank = 0) => JSON.stringify({ distributedInfo: { rank }, baseTimeNanoseconds: Number(BASE), traceEvents });
const run = (events) => folderWith({ 'rank0.json': trace(events) });
const micros = (ts) => Number(ts - BASE) / 1000 - START_US;
const rowsOn = ({ slices }, track) => slices.filter((slice) => slice.path.includes(track))
  .map(({ name, ts, dur, depth }) => [name, micros(ts), dur / 1000, depth]);
const sorted = (rows) => rows.map(String).sort();

const TWO_STAGES = [
  event('user_annotation', 'compute_log_prob', 0, 100),
  event('cuda_runtime', 'cudaGraphLaunch', 10, 5, { correlation: 1 }),
  kernel('first', 20, 10, 1),
  kernel('second', 30, 10, 1),
  event('cuda_runtime', 'late launch', 90, 5, { correlation: 2 }),
  memory(50, 4096),
  event('user_annotation', 'update_actor', 100, 100),
  kernel('third', 110, 10, 2),
  memory(150, 1024),
];

test('slices that nest, touch, partly overlap or have no length keep their times', () => {
  const rows = exported(run([
    event('cpu_op', 'inner', 0, 40), event('cpu_op', 'outer', 0, 100), event('cpu_op', 'touching', 40, 60),
    event('cpu_op', 'crossing', 50, 100), event('cpu_op', 'empty', 100, 0), event('cpu_op', 'next', 160, 10),
    kernel('a', 10, 50, 1), kernel('b', 20, 10, 1), kernel('c', 40, 50, 1),
  ]));
  assert.deepEqual(sorted(rowsOn(rows, 'thread 5')), sorted([
    ['outer', 0, 100, 0], ['inner', 0, 40, 1], ['touching', 40, 60, 1], ['crossing', 50, 100, 0], ['empty', 100, 0, 0], ['next', 160, 10, 0],
  ]));
  assert.deepEqual(rowsOn(rows, 'stream 7'), [['a', 10, 50, 0], ['b', 20, 10, 0], ['c', 40, 50, 0]]);
});

test('calls nested deeper than Perfetto allows go on in further tracks', () => {
  const planted = Array.from({ length: 600 }, (_, index) => [`call ${index}`, index, 2000 - 2 * index]);
  const rows = rowsOn(exported(run(planted.map((call) => event('python_function', ...call)))), 'thread 5');
  assert.deepEqual(sorted(rows), sorted(planted.map((call, index) => [...call, index % 255])));
});

test('random intervals come back unchanged, across several compressed packets', () => {
  let seed = 1;
  const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const planted = Array.from({ length: 12_000 }, (_, index) => [`op ${index}`, random(20_000), random(30)]);
  const rows = exported(run(planted.map((op) => event('cpu_op', ...op))));
  assert.deepEqual(sorted(rowsOn(rows, 'thread 5').map((row) => row.slice(0, 3))), sorted(planted));
});

test('flows join launches and kernels, and counters follow memory', () => {
  const rows = exported(run([...TWO_STAGES, event('cuda_runtime', 'skewed', 180, 5, { correlation: 3 }), kernel('early', 179, 2, 3)]));
  assert.deepEqual(rows.flows.map((ends) => ends.map(({ name }) => name)),
    [['cudaGraphLaunch', 'first'], ['cudaGraphLaunch', 'second'], ['late launch', 'third'], ['early', 'skewed']]);
  assert.deepEqual(rows.samples.map(({ ts, value }) => [micros(ts), value]), [[50, 4096], [150, 1024]]);
  assert.deepEqual(rows.paths.slice(-4), ['stages', 'thread 5', 'device 0 stream 7', 'GPU 0 allocated'].map((name) => `Training ranks/rank 0/${name}`));
});

test("a collective's kernels are joined in order of arrival, and carry its arguments", () => {
  const allReduce = (Seq, start, end) => {
    const one = kernel('ncclDevKernel_AllReduce_Sum_f32_RING_LL', start, end - start, Seq);
    Object.assign(one.args, {
      'Collective name': 'allreduce', 'In msg nelems': 256, 'Out msg nelems': 256, dtype: 'Float', 'Group size': 3,
      'Process Group Name': '4', 'Process Group Ranks': '[0, 1, 2]', Seq,
    });
    return one;
  };
  const input = folderWith(Object.fromEntries([300, 700, 100].map((arrival, rank) => [`rank${rank}.json`, trace([
    kernel('gemm', 0, arrival), allReduce(1, arrival, 1000), allReduce(2, 1100 + rank, 1500), ...(rank === 0 ? [allReduce(3, 1600, 1700)] : []),
  ], rank)])));
  for (const level of ['device', 'all']) {
    const { slices, sharedFlows } = exported(input, `timeline.visualizer.perfetto_detail=${level}`);
    assert.deepEqual(sharedFlows.map((flow) => flow.map((slice) => slice.path.split('/')[1])),
      [['rank 2', 'rank 0', 'rank 1'], ['rank 0', 'rank 1', 'rank 2']]);
    const recorded = { kind: 'all_reduce', group: '4', ranks: '0, 1, 2', group_size: 3, input_bytes: 1024, output_bytes: 1024, dtype: 'float32' };
    const [{ call }] = sharedFlows[0].map(({ args }) => args);
    assert.deepEqual(sharedFlows[0].map(({ args }) => args), [0.6, 0.4, 0].map((wait_ms) =>
      ({ ...recorded, sequence: 1, call, matched_ranks: 3, transfer_ms: 0.3, wait_ms, last: 'rank 1' })));
    assert.deepEqual(slices.at(-1).args, { ...recorded, sequence: 3 });
  }
});

test('the critical path runs through the rank that is last at each call, at every level', () => {
  const allReduce = (Seq, start, end) => {
    const one = kernel('ncclDevKernel_AllReduce_Sum_f32_RING_LL', start, end - start, Seq);
    Object.assign(one.args, { 'Collective name': 'allreduce', 'Group size': 2, 'Process Group Name': '4', 'Process Group Ranks': '[0, 1]', Seq });
    return one;
  };
  const input = folderWith(Object.fromEntries([[3000, 8000], [7000, 2000]].map(([first, second], rank) => [`rank${rank}.json`, trace([
    event('user_annotation', 'update_actor', 0, 20_000),
    kernel('gemm', 0, first), allReduce(1, first, 10_000), kernel('gemm', 10_000, second), allReduce(2, 10_000 + second, 20_000),
  ], rank)])));
  for (const level of ['stages', 'device', 'all']) {
    const legs = exported(input, `timeline.visualizer.perfetto_detail=${level}`).slices.filter(({ path: track }) => track === 'Critical path');
    const total = (name, rank) => legs.reduce((sum, { args }) => sum + (args.rank === (rank ?? args.rank) ? args[name] ?? 0 : 0), 0);
    assert.deepEqual([total('matmul_ms', 1), total('matmul_ms', 0), total('transfer_ms')], [7, 8, 5]);
    assert.deepEqual([...legs.map(({ ts }) => micros(ts)), 20_000], [0, ...legs.map(({ ts, dur }) => micros(ts) + dur / 1000)]);
    assert.deepEqual([legs[0].name, legs[0].args.stage], ['rank 1: device', 'actor_update']);
  }
});

const argumentsOf = ({ slices }, name) => slices.find((slice) => slice.name === name).args;

test("torch: operators and their kernels have shapes, and the profiler's arguments without its ids", () => {
  const withArgs = (one, args, more) => ({ ...one, ...more, args: { ...one.args, 'External id': 7, command: 'SECRET', ...args } });
  const input = run([
    event('cpu_op', 'aten::mm', 0, 50, { 'Input Dims': [[8, 16], [16, 4]], 'Input type': ['c10::BFloat16', 'float'], 'Ev Idx': 3, num_warps: 4 }),
    event('cuda_runtime', 'hipLaunchKernel', 10, 5, { correlation: 1, grid: [2, 1, 1], src: '0x7f52' }),
    withArgs(kernel('gemm', 20, 10, 1), {
      'registers per thread': 20, 'shared memory': 1024, 'blocks per SM': 0.05, 'warps per SM': 0.2, grid: [4, 1, 1], block: [128, 2, 1], 'est. achieved occupancy %': 13,
    }),
    withArgs(kernel('Memcpy HtoD', 60, 2, 2), { bytes: 8000, 'memory bandwidth (GB/s)': 4 }, { cat: 'gpu_memcpy' }),
  ]);
  const shape = { dims: '[[8,16],[16,4]]', types: 'bf16,fp32' };
  const [all, device] = ['all', 'device'].map((level) => exported(input, `timeline.visualizer.perfetto_detail=${level}`));
  assert.deepEqual(argumentsOf(all, 'aten::mm'), { ...shape, num_warps: 4 });
  assert.deepEqual(argumentsOf(all, 'hipLaunchKernel'), { grid: '[2,1,1]' });
  for (const rows of [all, device]) {
    assert.deepEqual(argumentsOf(rows, 'gemm'), {
      operator: 'aten::mm', ...shape, grid: '[4,1,1]', block: '[128,2,1]', registers_per_thread: 20, shared_memory: 1024, blocks_per_sm: 0.05, warps_per_sm: 0.2, occupancy_pct: 13,
    });
    assert.deepEqual(argumentsOf(rows, 'Memcpy HtoD'), { bytes: 8000, bandwidth_gbps: 4 });
  }
});

test('Nsight and Ascend give their arguments under the same names', () => {
  const place = { globalPid: 2 ** 24, deviceId: 0, streamId: 7 };
  const nsight = exported(folderWith({ 'report.jsonl': [
    { table: 'StringIds', id: 1, value: 'gemm' },
    { table: 'CUPTI_ACTIVITY_KIND_KERNEL', ...place, start: 1000, end: 2000, demangledName: 1, gridX: 4, gridY: 2, gridZ: 1, blockX: 128, blockY: 1, blockZ: 1,
      registersPerThread: 20, staticSharedMemory: 16, dynamicSharedMemory: 1024, correlationId: 5 },
    { table: 'CUPTI_ACTIVITY_KIND_MEMCPY', ...place, start: 3000, end: 5000, copyKind: 1, bytes: 8000, correlationId: 6 },
  ].map((row) => `${JSON.stringify(row)}\n`).join('') }));
  assert.deepEqual(argumentsOf(nsight, 'gemm'), { grid: '[4,2,1]', block: '[128,1,1]', registers_per_thread: 20, shared_memory: 1040 });
  assert.deepEqual(argumentsOf(nsight, 'Memcpy HtoD'), { bytes: 8000, bandwidth_gbps: 4 });

  const task = (name, args) => ({ ph: 'X', name, pid: 1, tid: 2, ts: '1700000000000000.000', dur: 2, args: { 'Task Id': 9, ...args } });
  const text = exported(folderWith({ 'rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json': JSON.stringify([
    task('MatMul', { 'Task Type': 'AI_CORE' }), task('MEMCPY_ASYNC', { 'Task Type': 'SDMA_SQE', 'size(B)': 8000 }),
    { ...task('aten::mm', { 'Call stack': '/home/ada/a.py(1): f;/home/ada/b.py(2): g' }), cat: 'cpu_op' },
  ]) }));
  assert.deepEqual(argumentsOf(text, 'MatMul'), { task_type: 'AI_CORE' });
  assert.deepEqual(argumentsOf(text, 'MEMCPY_ASYNC'), { task_type: 'SDMA_SQE', bytes: 8000, bandwidth_gbps: 4 });
  assert.deepEqual(argumentsOf(text, 'aten::mm'), { call_stack: '~/a.py(1): f;~/b.py(2): g' });

  const folder = folderWith();
  spawnSync('sqlite3', [path.join(folder, 'ascend_pytorch_profiler_0.db'), `
    create table STRING_IDS (id, value); insert into STRING_IDS values (1, 'MatMul'), (2, 'MIX_AIC'), (3, 'MEMCPY_ASYNC');
    create table COMPUTE_TASK_INFO (globalTaskId, name, taskType, blockDim, mixBlockDim); insert into COMPUTE_TASK_INFO values (10, 1, 2, 24, 48);
    create table MEMCPY_INFO (globalTaskId, size); insert into MEMCPY_INFO values (11, 8000);
    create table TASK (startNs, endNs, globalTaskId, taskType); insert into TASK values (1000, 2000, 10, 2), (3000, 5000, 11, 3);`]);
  const database = exported(folder);
  assert.deepEqual(argumentsOf(database, 'MatMul'), { task_type: 'MIX_AIC', block_dim: 24, mix_block_dim: 48 });
  assert.deepEqual(argumentsOf(database, 'MEMCPY_ASYNC'), { bytes: 8000, bandwidth_gbps: 4 });
});

test("an Ascend text export gets counters from the allocator's table, and reports its damage", () => {
  const task = { ph: 'X', name: 'MatMul', pid: 1, tid: 2, ts: '1700000000000000.000', dur: 90, args: { 'Task Type': 'AI_CORE' } };
  const header = 'Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\n';
  const withTable = (rows) => exported(folderWith({
    'rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json': JSON.stringify([task]),
    'rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/memory_record.csv': header + rows,
  }), 'input.allow_partial=true');
  const sound = withTable('PTA,1700000000000010.5,1,4,NPU:3\nGE,1700000000000015,9,9,NPU:3\nPTA,1700000000000020,2,4,NPU:3\n');
  assert.deepEqual(sound.paths.slice(-2).map((track) => track.split('/').at(-1)), ['NPU 3 allocated', 'NPU 3 reserved']);
  assert.deepEqual(sorted(sound.samples.map(({ ts, value }) => [ts - 1700000000000000000n, value / 2 ** 20])),
    sorted([[10500, 1], [20000, 2], [10500, 4]]));
  const damaged = withTable('PTA,noon,1,4,NPU:3\nPTA,1700000000000020,2,0,NPU:3\n');
  assert.deepEqual(damaged.samples.map(({ value }) => value), [2 * 2 ** 20]);
  const { complete, diagnostics: [loss] } = damaged.summary();
  assert.deepEqual([complete, loss.code, path.basename(loss.file)], [false, 'bad_record', 'memory_record.csv']);
});

test('a host operator that only the export reads is a loss, and costs nothing else', () => {
  const rows = exported(run([kernel('gemm', 10, 5, 1), event('cpu_op', 'aten::mm', 5, -3)]), 'input.allow_partial=true');
  assert.deepEqual(rowsOn(rows, 'stream 7').map(([name]) => name), ['gemm']);
  assert.equal(rows.summary().complete, false);
});

test('a role keeps the events of its spans, and the kernels that they launched', () => {
  const rows = exported(run(TWO_STAGES), 'timeline.parser.role=update_actor');
  assert.deepEqual(rowsOn(rows, 'thread 5'), [['update_actor', 100, 100, 0]]);
  assert.deepEqual(rowsOn(rows, 'stream 7'), []);
  assert.deepEqual(rows.samples.map(({ ts, value }) => [micros(ts), value]), [[100, 4096], [150, 1024]]);
  const earlier = exported(run(TWO_STAGES), 'timeline.parser.role=compute_log_prob');
  assert.deepEqual(rowsOn(earlier, 'stream 7').map(([name]) => name), ['first', 'second', 'third']);
  assert.ok(rowsOn(earlier, 'thread 5').every(([name]) => name !== 'update_actor'));
});

test('a filter leaves no half of a flow', () => {
  const events = [event('cuda_runtime', 'launch outside', 0, 5, { correlation: 1 }), kernel('late', 20, 10, 1),
    event('user_annotation', 'update_actor', 10, 90)];
  const rows = exported(run(events), 'timeline.parser.role=update_actor');
  assert.deepEqual([rowsOn(rows, 'stream 7'), rows.flows], [[['late', 20, 10, 0]], []]);
});

test('each detail level adds to the one before', () => {
  const categories = (level) => [...new Set(exported(run(TWO_STAGES), `timeline.visualizer.perfetto_detail=${level}`)
    .slices.map(({ category }) => category))].sort();
  assert.deepEqual(categories('stages'), ['overview', 'path', 'stage', 'step']);
  assert.deepEqual(categories('device'), ['compute', 'overview', 'path', 'stage', 'step']);
  assert.deepEqual(categories('all'), ['annotation', 'compute', 'overview', 'path', 'runtime', 'stage', 'step']);
});

test('captures of one rank may overlap, and one without a base time joins the clock', () => {
  const rows = exported(folderWith({
    'a/rank0.json': trace([kernel('a', 0, 100)]),
    'b/rank0.json': JSON.stringify({ distributedInfo: { rank: 0 }, traceEvents: [kernel('b', 50, 100)] }),
  }));
  assert.deepEqual(rowsOn(rows, 'rank 0/device 0 stream 7'), [['a', 0, 100, 0], ['b', 50, 100, 0]]);
});

test('a capture that is cut short gives what it has', () => {
  const whole = trace([kernel('kept', 0, 10), kernel('lost', 20, 10)]);
  const rows = exported(folderWith({ 'rank0.json': whole.slice(0, whole.indexOf('lost')) }), 'input.allow_partial=true');
  assert.deepEqual(rowsOn(rows, 'stream 7'), [['kept', 0, 10, 0]]);
});

for (const kind of ['torch', 'mstx', 'nvtx']) {
  test(`${kind}: stages and kernels equal the simulation, whatever the number of threads`, () => {
    const { folder, truth } = demo(kind, '--ranks=2', '--replicas=2', '--steps=2', '--kernels=12', '--healthy');
    const rows = exported(folder, 'pipeline.jobs=1');
    assert.ok(rows.bytes.equals(exported(folder, 'pipeline.jobs=3').bytes));
    const stages = rows.slices.filter(({ category }) => category === 'stage');
    const row = ({ args, ts, dur }) => [args.file, Number(ts - BigInt(truth.origin_ns)), dur];
    assert.deepEqual(sorted(stages.map(row)), sorted(truth.spans.map((span) => [span.file, span.start_ns, span.duration_ns])));
    const computed = rows.slices.filter(({ category }) => category === 'compute').reduce((sum, { dur }) => sum + dur, 0);
    assert.equal(computed, truth.spans.reduce((sum, span) => sum + (span.compute_ns ?? 0), 0));
    assert.deepEqual(rows.paths.filter((one) => !one.includes('/')),
      ['Steps', 'Stages of all ranks', 'Critical path', ...(kind === 'nvtx' ? ['Driver'] : []), 'Rollout replicas', 'Training ranks']);
    assert.deepEqual(fs.readdirSync(rows.out).filter((name) => name.endsWith('.tmp')), []);

    const step = stages.at(-1).args.step;
    const cut = exported(folder, 'input.rank_list=1', `timeline.parser.step=${step}`);
    const ofRank = (slice) => slice.path.startsWith('Training ranks/rank 1/');
    const spans = stages.filter((slice) => ofRank(slice) && slice.args.step === step);
    const kernels = ({ slices }) => slices.filter((slice) => ofRank(slice) && slice.category === 'compute').map(({ ts }) => ts);
    assert.ok(kernels(cut).length > 0);
    assert.deepEqual(kernels(cut), kernels(rows).filter((ts) => spans.some((span) => span.ts <= ts && ts < span.ts + BigInt(span.dur))));
    assert.ok(!cut.paths.includes('Training ranks/rank 0'));
  });
}

test('a 1F1B schedule has every op, and the length of its closed form', () => {
  const yaml = 'fwd_time: 10\nbwd_time: 12\nwgrad_time: 8\nschedulers: [{name: a, class: 1f1b, pp_size: 4, micro_batches: 8}]';
  const result = rlinsight(`input.path=${folderWith({ 'sim.yaml': yaml })}/sim.yaml`, 'preset=schedule', 'schedule.visualizer.type=perfetto');
  assert.equal(result.code, 0, result.stderr);
  const { slices } = perfettoRows(fs.readFileSync(path.join(result.out, 'schedule.pftrace')));
  const times = (rank) => slices.filter((slice) => slice.path.endsWith(rank)).map(({ name, ts, dur }) => [name, Number(ts) / 1e6, dur / 1e6]);
  assert.deepEqual(times('iterations'), [['iteration 0', 0, (8 + 3) * 30]]);
  assert.deepEqual(times('rank 3'), Array.from({ length: 8 }, (_, batch) =>
    [[`forward ${batch}`, 30 + 30 * batch, 10], [`backward ${batch}`, 40 + 30 * batch, 20]]).flat());
  assert.equal(slices.length, 1 + 4 * 16);
});

test('the example script writes a trace of synthetic data', () => {
  const cwd = folderWith();
  const env = { PATH: process.env.PATH, RLINSIGHT_BUILD: path.resolve(build), DETAIL: 'stages' };
  const result = spawnSync('bash', [path.join(root, 'examples/perfetto_exec.sh')], { cwd, env, encoding: 'utf8' });
  assert.equal(result.status, 0, result.stderr);
  assert.match(result.stderr, /synthetic/);
  assert.ok(perfettoRows(fs.readFileSync(path.join(cwd, 'output/rl_timeline.pftrace'))).paths.includes('Training ranks/rank 0/stages'));
});
