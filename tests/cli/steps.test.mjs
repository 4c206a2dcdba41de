// The steps of planted runs, in each profiler's format.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { assertFitsSchema, folderWith, rlinsight } from './harness.mjs';
import { FORMATS, analysed, gemm, plant, report, times, torchEvents, torchFile } from './planted_runs.mjs';

/** A job that names no stage. The profiler takes a second to start, and another to stop. */
const plainJob = (folder, count, ms) => [{
  folder,
  rank: 0,
  ranges: times(count, (step) => [`ProfilerStep#${step + 4}`, 1000 + step * ms, 1000 + (step + 1) * ms]),
  ops: times(count, (step) => gemm(1000 + step * ms, 1000 + (step + 0.9) * ms)),
  session: [0, 2000 + count * ms],
}];

/** Both training stages from `start`, for 100 and 300 ms. */
const training = (...starts) => ({
  rank: 0,
  ranges: starts.flatMap((start) => [['actor_compute_log_prob', start, start + 100], ['actor_update', start + 100, start + 400]]),
  ops: starts.flatMap((start) => [gemm(start, start + 100), gemm(start + 100, start + 400)]),
});

const gate = (input, baseline) => rlinsight(`input.path=${input}`, `baseline.path=${baseline}`, 'baseline.max_regression_pct=5');

for (const format of FORMATS) {
  test(`${format}: each ProfilerStep is a step, and the profiler's start and stop are in none`, () => {
    const run = report(format, plainJob('job', 3, 200));
    assert.deepEqual(run.walls, [[4, 200], [5, 200], [6, 200]]);
    assert.deepEqual([run.stages.job.idle_ms, run.kinds], [60, []]);
    assert.equal(run.answer('steps'), 'The mean step takes 200 ms.');
    assert.deepEqual(run.answers.map((one) => one.topic).sort(), ['bound', 'operators', 'path', 'steps', 'trust']);
    assertFitsSchema(run.run.summary());
  });

  test(`${format}: plain jobs compare by the step, whatever their folders are called`, () => {
    const before = plant(format, plainJob('monday', 5, 200));
    const slower = gate(plant(format, plainJob('tuesday', 3, 300)), before);
    assert.deepEqual([slower.code, slower.summary().findings[0].cost_ms], [3, 300]);
    assert.equal(gate(plant(format, plainJob('longer', 12, 200)), analysed(before).run.out).code, 0);
  });

  test(`${format}: a plain step is divided by the job's outermost annotations`, () => {
    const run = report(format, [{
      ranges: [['ProfilerStep#1', 0, 100], ['# all', 0, 99], ['# forward', 0, 10], ['# layer', 1, 5], ['# backward', 10, 80]],
      ops: [gemm(1, 30), gemm(30, 80, { launch: 11 })],
    }]);
    assert.deepEqual(run.steps[0].phases, { '# forward': 30, '# backward': 50 });
    assert.equal(run.answer('steps'), 'The step takes 100 ms: 50% to # backward, 30% to # forward, 20% to no annotation.');
  });

  test(`${format}: a label is that of the first of several steps`, () => {
    const run = report(format, [{ folder: 'global_step_100', ...training(0, 500, 1000) }]);
    assert.deepEqual(run.walls, [[100, 400], [101, 400], [102, 400]]);
    assert.equal(run.stages.actor_update.per_step_ms, 300);
  });

  test(`${format}: an engine that is profiled all step generates only while its device works`, () => {
    const run = report(format, [
      { folder: 'step_7', ...training(600) },
      { folder: 'agent_loop_rollout_replica_0', rank: 0, pid: 200, ops: [gemm(0, 600)], ranges: [['# engine', 0, 1000]], session: [0, 1000] },
    ]);
    assert.deepEqual(run.steps[0].attributed, { rollout_generate: 600, actor_compute_log_prob: 100, actor_update: 300 });
    assert.deepEqual([run.stages.rollout_generate.per_step_ms, run.kinds], [600, []]);
  });

  test(`${format}: one capture of an engine holds the rollouts of continuous steps`, () => {
    const run = report(format, [
      { folder: 'step_7', ...training(600, 1600) },
      { folder: 'agent_loop_rollout_replica_0', rank: 0, pid: 200, ops: [gemm(0, 600), gemm(1000, 1600)], session: [0, 2000] },
    ]);
    assert.deepEqual([run.walls, run.stages.rollout_generate.per_step_ms], [[[7, 1000], [8, 1000]], 600]);
  });

  test(`${format}: of two runs in one folder the newest is shown, unless a key chooses`, () => {
    const [old, recent] = [training(0), training(60_000)];
    old.ranges[1][2] = old.ops[1].end = 900;
    const folder = plant(format, [{ folder: 'step_3', pid: 100, ...old }, { folder: 'step_3', pid: 200, ...recent }]);
    const newest = analysed(folder);
    assert.deepEqual([newest.walls, newest.codes.includes('several_runs')], [[[3, 400]], true]);
    assert.match(newest.run.stderr, /shows run 2 .* leaves out run 1/);
    assert.deepEqual(analysed(folder, 'input.run=1').walls, [[3, 900]]);
    assert.equal(rlinsight(`input.path=${folder}`, 'input.run=3').code, 2);
  });

  test(`${format}: a second run with the same pid and the same one step is a run of its own`, () => {
    const run = report(format, [0, 3_600_000].map((start) => ({ stem: `train_step5_rank0_pid100_${start}`, ...training(start) })));
    assert.deepEqual([run.walls, run.codes.includes('several_runs')], [[[5, 400]], true]);
  });

  test(`${format}: a process that opens the profiler again goes on counting its steps`, () => {
    const session = (at) => ({ rank: 0, ranges: times(2, (i) => [`ProfilerStep#${i}`, at + 100 * i, at + 100 * i + 100]), ops: [gemm(at, at + 100)] });
    assert.deepEqual(report(format, [session(0), session(5000)]).walls, times(4, (step) => [step, 100]));
  });

  test(`${format}: a job whose host is a step ahead passes the gate against its own first steps`, () => {
    const job = (count) => plant(format, [{
      ranges: times(count, (i) => [`ProfilerStep#${i}`, 100 * i, 100 * i + 100]),
      ops: [gemm(0, 100, { launch: null }), ...times(count, (i) => gemm(100 * i + 100, 100 * i + 200, { launch: 100 * i + 1 }))],
    }]);
    const run = gate(job(2), job(8));
    assert.deepEqual([run.code, run.summary().timeline.stages.job.per_step_ms], [0, 100]);
    assert.match(run.read('summary.md'), /Without waiting for work from before the capture, that is 100 ms/);
  });

  test(`${format}: an engine's rollout ends with its work, however long the reward takes, and late work is none`, () => {
    const run = report(format, [
      { folder: 'step_7', ...training(5000) },
      { folder: 'agent_loop_rollout_replica_0', rank: 0, pid: 200, ops: [gemm(0, 600), gemm(5400, 5500)], session: [0, 5500] },
    ]);
    assert.deepEqual([run.walls, run.stages.rollout_generate.per_step_ms, run.kinds], [[[7, 5400]], 600, ['idle_gap']]);
  });

  test(`${format}: a resumed job is one run`, () => {
    const run = report(format, [{ folder: 'step_3', pid: 100, ...training(0) }, { folder: 'step_4', pid: 200, ...training(60_000) }]);
    assert.deepEqual([run.walls, run.pools.trainer.workers], [[[3, 400], [4, 400]], 1]);
  });
}

/** verl's driver: rollout takes 600 ms of each step, and training 400. */
const driver = (...starts) => ({
  pid: 50,
  ranges: starts.flatMap((at) => [['step', at, at + 1000], ['gen', at, at + 600], ['old_log_prob', at + 600, at + 700], ['update_actor', at + 700, at + 1000]]),
});

test('validation and its rollouts are in no step', () => {
  const capture = driver(0, 3000);
  capture.ranges.push(['testing', 1000, 3000], ['gen', 1100, 2900]);
  const run = report('nvtx', [capture]);
  assert.deepEqual(run.walls, [[1, 1000], [2, 1000]]);
  assert.deepEqual(run.spans.filter((span) => span.step === null).map((span) => span.role), ['testing', 'gen']);
  assert.equal(run.stages.rollout_generate.per_step_ms, 600);
  assertFitsSchema(run.run.summary());
});

test('a pool waits only in the steps in which it was recorded', () => {
  assert.equal(report('nvtx', [driver(0, 1000, 2000, 3000), training(2600)]).pools.trainer.waiting_pct, 60);
});

test('one step off, the step goes to what it waited for', () => {
  const ranges = [0, 1000, 2000].flatMap((at) => [
    ['step', at, at + 1000], ['gen', at, at + 300], ['generate_async', at + 300, at + 1300], ['update_actor', at + 300, at + 1000]]);
  const run = report('nvtx', [{ ranges }]);
  assert.deepEqual(run.walls, [[1, 1000], [2, 1000], [3, 1000]]);
  assert.deepEqual(run.steps[1].attributed, { rollout_wait: 300, rollout_generate: 0, actor_update: 700 });
  assert.equal(run.stages.rollout_generate.per_step_ms, 1000);
});

test("a library's start/end ranges make no steps", () => {
  const run = report('nvtx', [{ ranges: times(10, (i) => ['HorovodAllreduce', 100 * i + 90, 100 * i + 100]), ops: times(10, (i) => gemm(100 * i, 100 * i + 90)) }]);
  assert.deepEqual([run.walls, Object.keys(run.stages)], [[[1, 1000]], ['job']]);
});

test('some mini-batches do not pass for their stage, and the rest of it is no gap', () => {
  const name = (scope, ending) => `actor_${scope}_step3_rank0-of-1_pid100_20260822120000000${ending}`;
  const run = report('torch', [
    { stem: name('actor-compute-log-prob', ''), rank: 0, world: 1, ranges: [['actor_compute_log_prob', 0, 100]], ops: [gemm(0, 100)] },
    { stem: name('actor-update', '_mb2-3'), rank: 0, world: 1, ranges: [['mini_batch2', 900, 1000]], ops: [gemm(900, 1000)] },
  ]);
  assert.deepEqual([run.kinds, run.stages.actor_update.spans_from], [[], 'mini_batches']);
  assert.match(run.answer('trust'), /^In part.*mini-batches are missing/);
});

test("without steps, the profiler's start and stop are not idle time", () => {
  const run = report('torch', [{ ops: [gemm(3000, 3500), gemm(3510, 4000)], session: [0, 5000] }]);
  assert.deepEqual([run.stages.job.idle_ms, run.stages.job.unknown_ms, run.kinds], [10, 4000, []]);
  assert.match(run.answer('bound'), /For 80% of the capture, the profiler is starting or stopping/);
});

test("the profiler's start and stop decide no gate", () => {
  const job = (work, stop) => plant('torch', [{ ops: [gemm(100, 100 + work)], session: [0, 100 + work + stop] }]);
  assert.deepEqual([gate(job(600, 3000), job(600, 200)).code, gate(job(1000, 200), job(600, 3000)).code], [0, 3]);
});

test('a folder for each profiled iteration is no stage', () => {
  const at = (step) => ({ folder: `trace/iteration_${step}`, rank: 0, ranges: [[`ProfilerStep#${step}`, 1000 * step, 1000 * step + 100]] });
  assert.deepEqual(Object.keys(report('torch', [at(10), at(20)]).stages), ['trace']);
});

test('the flame graph shows one run, and the chosen ones of its steps', () => {
  const folder = plant('torch', [{ folder: 'step_3', pid: 100, ...training(0) }, { folder: 'step_3', pid: 200, ...training(60_000, 61_000) }]);
  const total = (...args) => rlinsight(`input.path=${folder}`, 'preset=flame', ...args).summary().flame.total;
  assert.deepEqual([total(), total('input.run=1'), total('flame.parser.step=4')], [800, 400, 400]);
});

test('the memory view sees a leak from one ProfilerStep to the next', () => {
  const [capture] = plainJob('job', 5, 200);
  const events = torchEvents(capture);
  const allocations = events.filter((event) => event.name.startsWith('ProfilerStep')).map((step, index) => ({
    ph: 'i', cat: 'cpu_instant_event', name: '[memory]', pid: 100, tid: 100, ts: step.ts + 1000,
    args: { Addr: index + 1, Bytes: 2 ** 27, 'Total Allocated': (index + 1) * 2 ** 27, 'Total Reserved': 2 ** 30, 'Device Type': 1, 'Device Id': 0 },
  }));
  const folder = folderWith({ 'job/trace.json': torchFile(capture, [...events, ...allocations]) });
  const { memory, findings } = rlinsight(`input.path=${folder}`, 'preset=memory').summary();
  assert.deepEqual(memory.steps.map((step) => [step.step, step.growth_bytes]), [[4, null], ...[5, 6, 7, 8].map((step) => [step, 2 ** 27])]);
  assert.deepEqual(findings.map((one) => one.kind), ['memory']);

  const later = [...events, allocations[0]].map((event) => ({ ...event, ts: event.ts + 3.6e9, pid: event.pid === 100 ? 200 : event.pid }));
  fs.writeFileSync(path.join(folder, 'job/again.json'), torchFile(capture, later));
  const newest = rlinsight(`input.path=${folder}`, 'preset=memory').summary();
  assert.deepEqual([newest.memory.peak_allocated_bytes, newest.findings], [2 ** 27, []]);
});

/** What release 0.1 stored for a run whose only stage it measured as one span of `ms`. */
function storedByFirstRelease(stage, ms, spans = 1) {
  const span = { stage, replica: null, rank: 0, step: 1, file: 'trace.json' };
  const timeline = {
    stages: { [stage]: { wall_ms: ms, steps: 1, stagger_ms: 0, kernels_omitted: 0 } }, steps: [{ wall_ms: ms }], spans: times(spans, () => span), kernels: [],
  };
  return folderWith({ 'summary.json': JSON.stringify({ format: 1, complete: true, timeline }) });
}

test('a figure that release 0.1 measured differently is no gain, and passes no gate', () => {
  const cases = [[plainJob('job', 3, 200), storedByFirstRelease('job', 2600)],
    [[{ folder: 'global_step_100', ...training(0, 500, 1000) }], storedByFirstRelease('actor_update', 900, 3)]];
  for (const [captures, stored] of cases) {
    const run = gate(plant('torch', captures), stored);
    const [name] = Object.keys(JSON.parse(fs.readFileSync(path.join(stored, 'summary.json'), 'utf8')).timeline.stages);
    const { comparable, delta_ms: delta } = run.summary().baseline.stages[name];
    assert.deepEqual([run.code, comparable, delta, run.summary().baseline.step.delta_ms], [3, false, null, null]);
    assert.match(run.stderr, /Make the baseline again from its profiles/);
  }
  assert.equal(gate(plant('torch', [training(0)]), storedByFirstRelease('actor_update', 300)).code, 0);
});
