// Critical paths, savings and scenarios, on runs whose times are written out here, and on real second runs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertFitsSchema, demo, folderWith, rlinsight, root } from './harness.mjs';
import { allReduce, analysed, gemm, plant, report, times, torchEvents, torchFile } from './planted_runs.mjs';

const whatIf = (...scenarios) => `timeline.what_if=[${scenarios.map((one) => `'${one}'`).join(',')}]`;
const near = (actual, expected, by = 0.1) => assert.ok(Math.abs(actual - expected) <= by, `${actual} is not ${expected}`);
const allNear = (actual, expected, by) => {
  assert.equal(actual.length, expected.length);
  actual.forEach((one, index) => near(one, expected[index], by));
};
const savings = (timeline) => timeline.what_if.map((one) => one.saving_ms);
const sum = (values) => values.reduce((total, one) => total + one, 0);
const timeOn = (steps, rank) => steps.ranks.find((one) => one.rank === rank && one.replica === null)?.time_ms ?? 0;

// Four rounds of 100 ms. The ranks compute 40, 40, 50 and 80 ms, and then transfer for 20 ms.
const WORK = [40, 40, 50, 80];
const lateRank = (rank, more = {}) => ({
  rank, world: 4, pid: 100 + rank, ranges: [['update_actor', 0, 400]],
  ops: times(4, (round) => [
    gemm(100 * round, 100 * round + WORK[rank], { launch: null }),
    allReduce(100 * round + WORK[rank], 100 * round + 100, { launch: null, stream: 20 }),
  ]).flat(),
  ...more,
});

for (const format of ['torch', 'nvtx']) {
  test(`${format}: the path runs through the slow rank, and fixing that leaves the next slowest`, () => {
    const timeline = report(format, times(4, lateRank),
      whatIf('comm=0.5', 'kernel:GEMM=0.5', 'rank:3=median', 'rank:0=0.1', 'rank:0-1=2.5', 'stage:update_actor=0.75 + comm=0'));
    const [steps] = timeline.critical_paths;
    allNear([steps.length_ms, steps.classes.matmul, steps.classes.transfer, timeOn(steps, 3)], [400, 320, 80, 400]);
    allNear(savings(timeline), [40, 160, 120, 0, -80, 160]);
    const straggler = timeline.findings.find((one) => one.kind === 'straggler' && one.rank === 3);
    near(straggler.cost_ms, 160);
    near(straggler.saving_ms, 120);
    // The mean rank works 52.5 ms.
    allNear([timeline.replay.limits.even_work.saving_ms, timeline.replay.limits.hidden_comm.saving_ms], [110, 80]);
    assertFitsSchema(timeline.run.summary());
  });
}

test('mstx: without the size of a group, its transfers may be waiting', () => {
  const timeline = report('mstx', times(4, lateRank), whatIf('comm=0.5', 'kernel:gemm=0.5'));
  allNear([timeline.replay.path.classes.matmul, timeOn(timeline.replay.path, 3)], [320, 400]);
  assert.deepEqual(timeline.what_if.map((one) => [one.least_saving_ms, one.saving_ms, one.most_saving_ms]), [[0, null, 40], [160, 160, 200]]);
});

test('the clocks of the ranks change no saving', () => {
  const ahead = ({ ranges, ops, ...rest }) => ({
    ...rest, ranges: ranges.map(([name, start, end]) => [name, start + 700, end + 700]),
    ops: ops.map((op) => ({ ...op, start: op.start + 700, end: op.end + 700 })),
  });
  const timeline = report('torch', times(4, (rank) => (rank === 3 ? ahead(lateRank(rank)) : lateRank(rank))), whatIf('rank:3=median'));
  allNear(savings(timeline), [120]);
  const [steps] = timeline.critical_paths;
  allNear([steps.length_ms, steps.clock_offset_ms, timeline.steps[0].wall_ms], [400, 700, 1100]);
});

test('halving hidden communication saves nothing, until it is long enough to show', () => {
  const hidden = (rank) => ({
    rank, world: 2, pid: 100 + rank, ranges: [['update_actor', 0, 240]],
    ops: [
      ...times(4, (layer) => gemm(60 * layer, 60 * layer + 60, { launch: null })),
      ...times(3, (layer) => allReduce(60 * layer + 60, 60 * layer + 80, { launch: null, stream: 20 })),
    ],
  });
  const timeline = report('torch', times(2, hidden), whatIf('comm=0.5', 'comm=3', 'comm=4', 'kernel:gemm=0.25'));
  // At 80 ms, the three calls queue up from 60 ms on. With layers of 15 ms, they do from 15 ms on.
  allNear(savings(timeline), [0, 0, -60, 165]);
  assert.equal(timeline.critical_paths[0].classes.transfer, 0);
});

test('a quicker host helps only until the device sets the pace', () => {
  // A launch every 0.1 ms, of a kernel that takes 0.06 ms.
  const ops = times(1000, (index) => gemm(0.1 * index + 0.015, 0.1 * index + 0.075, { launch: 0.1 * index }));
  const timeline = report('torch', [{ rank: 0, world: 1, ranges: [['update_actor', 0, 100]], ops }],
    whatIf('host=0.8', 'host=0.5', 'kernel:gemm=0.5', 'kernel:gemm=0.5+host=0.5', 'kernel:gemm=2'));
  allNear(savings(timeline), [20, 40, 0, 50, -20], 2);
  near(timeline.replay.path.classes.host, 100);
});

test('a step whose host runs ahead starts when the device has finished the one before', () => {
  // The host takes 10 ms for each step, and the device 100 ms.
  const ranges = times(5, (step) => [`ProfilerStep#${step}`, 10 * step, 10 * step + 10]);
  const ops = times(5, (step) => gemm(1 + 100 * step, 101 + 100 * step, { launch: 0.985 + 10 * step }));
  allNear(savings(report('torch', [{ ranges, ops }], whatIf('kernel:gemm=0.5', 'kernel:gemm=0'))), [250, 451]);
});

test('a stream that waits for another is bound by it once its own work is quicker', () => {
  // In each round, 20 ms on a side stream run beside 30 ms on the main one, which then waits and goes on for 10 ms.
  const ops = times(4, (round) => [
    gemm(1 + 40 * round, 21 + 40 * round, { name: 'shared', stream: 9, launch: 0.985 + round }),
    gemm(1 + 40 * round, 31 + 40 * round, { name: 'routed', launch: 0.999 + round }),
    gemm(31 + 40 * round, 41 + 40 * round, { launch: 1.5 + round }),
  ]).flat();
  const capture = { ranges: [['update_actor', 0, 10]], ops };
  const events = torchEvents(capture);
  const waits = times(4, (round) => [0.9, 1.4].map((at) => (
    { ...events[0], cat: 'cuda_runtime', name: 'cudaStreamWaitEvent', ts: events[0].ts + 1000 * (round + at), dur: 2 }))).flat();
  const folder = folderWith({ 'rank0.pt.trace.json': torchFile(capture, [...events, ...waits]) });
  allNear(savings(analysed(folder, whatIf('kernel:routed=0.1', 'kernel:shared=2'))), [40, -40]);
});

/** Each replica generates for its time, and 100 ms after the last, two ranks train for `training`. */
function rlStep(step, start, replicas, training, enginesAhead = 0) {
  const from = start + Math.max(...replicas) + 100;
  const busy = (name, begin, end) => ({ ranges: [[name, begin, end]], ops: [gemm(begin, end, { launch: null })] });
  return [
    ...replicas.map((ms, replica) => ({
      folder: `step${step}/agent_loop_rollout_replica_${replica}`, rank: 0, pid: 200 + replica, ...busy('generate_sequences', start + enginesAhead, start + enginesAhead + ms),
    })),
    ...training.map((ms, rank) => ({ folder: `step${step}/actor`, rank, world: 2, pid: 100 + rank, ...busy('update_actor', from, from + ms) })),
  ];
}

test('the path goes from the slowest replica into training, and the plan has each fix after those before it', () => {
  const timeline = report('torch', [1, 2].flatMap((step) => rlStep(step, 20_000 * step, [2000, 2000, 2500, 2000, 6000], [3000, 4000])));
  for (const steps of timeline.critical_paths) {
    assert.deepEqual(steps.ranks.map((one) => [one.replica, one.rank, one.time_ms]), [[null, null, 100], [4, 0, 6000], [null, 1, 4000]]);
    assert.deepEqual(steps.stages.map((one) => [one.stage, one.time_ms]), [[null, 100], ['rollout_generate', 6000], ['actor_update', 4000]]);
  }
  // Without its tail, rollout still waits for the replica of 2.5 s.
  assert.deepEqual(timeline.findings.map((one) => [one.kind, one.cost_ms]), [['long_tail', 8000], ['straggler', 2000]]);
  allNear(timeline.findings.map((one) => one.saving_ms), [7000, 2000]);
  const { plan } = timeline.replay;
  assert.deepEqual(plan.map((item) => item.source), ['long_tail', 'straggler']);
  allNear(plan.map((item) => item.remaining_ms), [13_200, 11_200]);
  assert.match(timeline.run.stdout, /^Timeline of .*\n\nPlan\n.*takes 10\.1 s.*\n.*replica 4: saves 3\.50 s, and leaves 6\.60 s/);
});

test('training waits for rollout even if the clocks of their hosts make them overlap', () => {
  const timeline = report('torch', [1, 2, 3].flatMap((step) => rlStep(step, 9200 * step, [2000, 2000, 6000], [3000, 3000], 1400)));
  near(timeline.findings.find((one) => one.kind === 'long_tail').saving_ms, 3 * 4000);
  assert.equal(timeline.answer('pace'), undefined);
});

test('an engine that never pauses shows no hand-over, so nothing is stated firmly', () => {
  const engine = { folder: 'agent_loop_rollout_replica_0', rank: 0, pid: 200, ops: times(70, (at) => gemm(100 * at, 100 * at + 100, { launch: null })) };
  const updates = times(6, (step) => [1500 * step + 400, 1500 * step + 1500]);
  const trainer = { folder: 'actor', rank: 0, world: 1, ranges: updates.map((time) => ['update_actor', ...time]), ops: updates.map((time) => gemm(...time, { launch: null })) };
  const timeline = report('torch', [engine, trainer], whatIf('stage:actor_update=0.5'));
  assert.deepEqual([timeline.replay.pace, timeline.what_if[0].saving_ms, timeline.what_if[0].least_saving_ms], [null, null, 0]);
  assert.match(timeline.answer('pace'), /show no hand-over.*may be waiting for samples/);
});

/** verl's one-step-off trainer: the rollout that starts in a step is needed by the next. Training takes 6 s. */
function oneStepOff(rollout) {
  const period = Math.max(rollout, 6000) + 500;
  const steps = times(4, (step) => ({ start: step * period, from: step * period + period - 6000 }));
  const driver = {
    pid: 1,
    ranges: steps.flatMap(({ start, from }) => [['step', start, start + period], ['gen', start, from - 500], ['sync_rollout_weights', from - 500, from],
      ['generate_async', from, from + rollout], ['update_actor', from, from + 6000]]),
  };
  const trainer = {
    pid: 100, rank: 0, world: 1, ranges: steps.map(({ from }) => ['update_actor', from, from + 6000]),
    ops: steps.map(({ from }) => gemm(from, from + 6000, { launch: null })),
  };
  return report('nvtx', [driver, trainer], whatIf('stage:actor_update=0.5'));
}

test('in asynchronous training, the side that ends later sets the pace', () => {
  const slowRollout = oneStepOff(8000);
  assert.deepEqual([slowRollout.replay.pace, slowRollout.replay.slack_per_step_ms], ['rollout', 2000]);
  assert.match(slowRollout.answer('pace'), /^Rollout\. The trainer ends 2\.00 s earlier/);
  assert.equal(timeOn(slowRollout.critical_paths[1], 0), 0);

  const slowTrainer = oneStepOff(5000);
  assert.deepEqual([slowTrainer.replay.pace, slowTrainer.replay.slack_per_step_ms], ['trainer', 1000]);
  // Three steps can shrink only as far as their rollouts let them.
  allNear(savings(slowTrainer), [3 * 1000 + 3000]);
});

test('what may be waiting for ranks that were not profiled gets a range, and fails a gate', () => {
  const folder = plant('torch', [lateRank(0)]);
  const timeline = analysed(folder, whatIf('comm=0.5'));
  const [{ saving_ms: saving, least_saving_ms: least, most_saving_ms: most }] = timeline.what_if;
  assert.equal(saving, null);
  allNear([least, most, timeline.replay.path.unprofiled_ms], [0, 120, 240]);
  assert.match(timeline.answer('path'), /60% may be waiting for ranks that were not profiled/);
  assert.equal(rlinsight(`input.path=${folder}`, whatIf('comm=0.5'), 'gate.rules=[timeline.what_if.0.saving_ms<=500]').code, 3);
});

test('a scenario can be gated on', () => {
  const folder = plant('torch', times(4, lateRank));
  const gated = (limit) => rlinsight(`input.path=${folder}`, whatIf('comm=0.5'),
    `gate.rules=['timeline.what_if[scenario=comm=0.5].saving_ms<=${limit}','findings[kind=straggler,rank=3].saving_ms<=130']`).code;
  assert.deepEqual([gated(50), gated(30)], [0, 3]);
});

test('a malformed scenario is refused before anything is read', () => {
  const causes = {
    'comms=0.5': /the nearest is comm/, comm: /needs a factor/, 'comm=0,5': /decimal point/, 'comm=50%': /0\.5 halves/, 'comm=-1': /from 0 to/,
    'comm=nan': /from 0 to/, 'kernel=0.5': /needs a colon/, 'host:3=0.5': /takes nothing/, 'comm=median': /only a rank/, 'rank:x=1': /0-7,16/,
    'comm=0.5+': /needs a factor/, 'comm=0.5,host=0.5': /joined by \+/,
  };
  for (const [scenario, cause] of Object.entries(causes)) {
    const run = rlinsight(`input.path=${folderWith()}/absent`, whatIf(scenario));
    assert.equal(run.code, 2, scenario);
    assert.match(run.stderr, cause);
  }
});

test('a scenario that matches nothing names the nearest target', () => {
  const folder = plant('torch', times(4, lateRank));
  const nearest = {
    'kernel:gemn=0.5': /nearest is kernel:gemm/, 'op:gemm=0.5': /nearest is kernel:gemm/, 'stage:actor_updte=0.5': /nearest is stage:actor_update/,
    'rank:9=0.5': /nearest is rank:3/, 'comm=0.5+host=0.5': /host's calls were not recorded/,
  };
  for (const [scenario, cause] of Object.entries(nearest)) {
    const run = rlinsight(`input.path=${folder}`, whatIf(scenario));
    assert.equal(run.code, 2, scenario);
    assert.match(run.stderr, cause);
  }
});

test('the parts of each path add up to its step, whatever pipeline.jobs is', () => {
  const { folder } = demo('torch', '--tensor', '2', '--pipeline', '2', '--steps', '2');
  const [one, two] = [1, 2].map((jobs) => analysed(folder, `pipeline.jobs=${jobs}`, whatIf('op:aten::mm=0.5+host=0.5')));
  assert.equal(one.run.read('summary.json'), two.run.read('summary.json'));
  assert.equal(one.critical_paths.length, 2);
  one.critical_paths.forEach((steps, index) => {
    const wall = one.steps[index].wall_ms - steps.clock_offset_ms;
    const totals = [Object.values(steps.classes), ...[steps.ranks, steps.stages].map((rows) => rows.map((row) => row.time_ms))].map(sum);
    allNear(totals, [wall, wall, wall], 1e-5);
  });
});

for (const job of ['sync', 'overlap']) {
  test(`a real gloo job (${job}) saves what its run without the delay does`, () => {
    const folder = (run) => path.join(root, 'tests/samples/torch-delay-2.14.1', job, run);
    const measured = (run) => 1000 * sum(JSON.parse(fs.readFileSync(path.join(folder(run), 'truth.json'))).captures[0].step_seconds);
    const { findings } = analysed(folder('delayed'));
    assert.deepEqual(findings.map((one) => [one.kind, one.rank, one.cause]), [['straggler', 1, 'host']]);
    near(findings[0].saving_ms, measured('delayed') - measured('plain'), 0.02 * measured('delayed'));
    assert.deepEqual(analysed(folder('plain')).findings, []);
  });
}

test('a device that is busy without recorded kernels puts nothing on the host', () => {
  // These Ascend traces have host operators, and the vendor's Computing for the whole of each stage.
  const { folder } = demo('memory', '--ranks=1', '--replicas=0', '--steps=1', '--kernels=10', '--healthy');
  const { replay } = rlinsight(`input.path=${folder}`, 'preset=timeline').summary().timeline;
  assert.equal(replay.path.classes.host, 0);
  assert.deepEqual(replay.plan.filter(({ source }) => source === 'prompt_host'), []);
});
