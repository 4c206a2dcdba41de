// Whose device work is whose, and of which kind, in planted runs.
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';

import { folderWith, rlinsight } from './harness.mjs';
import { FORMATS, allReduce, analysed, gemm, plant, report, times, torchEvents, torchFile } from './planted_runs.mjs';

const rows = (run) => run.spans.map((span) => [span.role, span.start_ms, span.duration_ms, span.compute_ms]);


for (const format of FORMATS) {
  test(`${format}: a span lasts until its work has ended, and the next starts no sooner`, () => {
    const run = report(format, [{
      ranges: [['actor_compute_log_prob', 0, 10], ['actor_update', 10, 20]], ops: [gemm(0, 100), gemm(100, 400, { launch: 15 })],
    }]);
    assert.deepEqual(rows(run), [['actor_compute_log_prob', 0, 100, 100], ['actor_update', 100, 300, 300]]);
  });

  test(`${format}: a rank whose host leaves early makes its peer no straggler`, () => {
    const rank = (number, leaves) => ({
      rank: number, pid: 100 + number, ranges: [['actor_update', 0, leaves]], ops: times(10, (i) => gemm(100 * i, 100 * i + 100, { launch: i })),
    });
    const run = report(format, [rank(0, 1000), rank(1, 200)]);
    assert.deepEqual([run.kinds, run.spans.map((span) => span.compute_ms)], [[], [1000, 1000]]);
  });

  test(`${format}: work from before the capture belongs to no span, and is not idle time`, () => {
    const run = report(format, [{ ranges: [['actor_update', 0, 100]], ops: [gemm(0, 60, { launch: null }), gemm(60, 100, { launch: 1 })] }]);
    const { compute_ms: compute, idle_ms: idle, unknown_ms: unknown } = run.stages.actor_update;
    assert.deepEqual([compute, idle, unknown], [40, 0, 60]);
  });

  test(`${format}: a capture that opens behind unrecorded work is not idle, nor wholly trusted`, () => {
    const run = report(format, [{ rank: 0, world: 1, ranges: [['actor_update', 0, 10]], ops: [gemm(40, 100, { launch: 1 })] }]);
    assert.deepEqual([run.stages.actor_update.idle_ms, run.kinds], [0, []]);
    assert.match(run.answer('bound'), /For 40% of actor_update, the device has work that the profiler did not record/);
    assert.match(run.answer('trust'), /^In part/);
  });

  test(`${format}: device work outside every span is no gap`, () => {
    const run = report(format, [{
      ranges: [['actor_compute_log_prob', 0, 100], ['actor_update', 700, 1000]], ops: [gemm(0, 100), gemm(100, 700), gemm(700, 1000)],
    }]);
    assert.deepEqual([run.kinds, run.steps[0].outside_work_ms, run.pools.trainer.idle_pct], [[], 600, 0]);
    assert.match(run.answer('steps'), /60% to device work outside any stage/);
  });

  test(`${format}: where launches go on and nothing is recorded, the time is unknown`, () => {
    const run = report(format, [{ ranges: [['actor_update', 0, 1000]], ops: [gemm(0, 200)], launches: times(40, (i) => 210 + 19 * i) }]);
    assert.deepEqual([run.stages.actor_update.idle_ms, run.stages.actor_update.unknown_ms, run.stages.actor_update.bound], [0, 800, null]);
    assert.deepEqual([run.kinds, run.codes.includes('device_recording_stopped')], [[], true]);
    assert.match(run.answer('trust'), /^In part/);
  });

  test(`${format}: a recording that stops is noticed when the host is far ahead`, () => {
    const run = report(format, [{ ranges: [['actor_update', 0, 1000]], ops: [gemm(0, 400)], launches: times(60, (i) => 1 + i) }]);
    assert.deepEqual([run.kinds, run.codes.includes('device_recording_stopped')], [[], true]);
  });

  test(`${format}: a first kernel that is a little late leaves the time before it idle`, () => {
    const run = report(format, [{ ranges: [['actor_update', 0, 1000]], ops: [gemm(802, 1000, { launch: 800 })] }]);
    assert.deepEqual([run.stages.actor_update.idle_ms, run.kinds], [802, ['low_utilization']]);
  });

  test(`${format}: an annotation is not charged with the queue before it`, () => {
    const run = report(format, [{ ranges: [['ProfilerStep#1', 0, 100], ['# optimizer', 2, 3]], ops: [gemm(0, 80), gemm(80, 100, { launch: 2 })] }]);
    assert.deepEqual(run.steps[0].phases, { '# optimizer': 20 });
  });

  test(`${format}: the host's share of a gap ends at the next launch`, () => {
    const run = report(format, [{ ops: [gemm(0, 10), gemm(50, 60, { launch: 35 }), gemm(70, 80, { launch: 40 })] }]);
    assert.equal(run.devices[0].host_wait_ms, 25);
  });

  test(`${format}: rank 0 of two worker groups is two workers`, () => {
    const group = (pid, stage, starts) => (
      { rank: 0, pid, ranges: starts.map((at) => [stage, at, at + 500]), ops: starts.map((at) => gemm(at, at + 500)) });
    const run = report(format, [group(100, 'actor_update', [0, 1000]), group(200, 'critic_update', [500, 1500])]);
    assert.deepEqual([run.pools.trainer.workers, run.pools.trainer.waiting_pct], [2, 50]);
  });

  test(`${format}: a user's table makes a kernel communication`, () => {
    const folder = plant(format, [{ ops: [gemm(0, 10), gemm(10, 40, { name: 'acme_ring_sum' })] }]);
    const table = path.join(folderWith({ 'kernels.yaml': 'communication: [acme_ring]' }), 'kernels.yaml');
    assert.equal(analysed(folder).devices[0].comm_ms, 0);
    assert.equal(analysed(folder, `timeline.parser.kernel_table=${table}`).devices[0].exposed_comm_ms, 30);
  });
}

for (const format of ['torch', 'nvtx']) {
  test(`${format}: the devices of one process are averaged`, () => {
    const run = report(format, [{ ranges: [['actor_update', 0, 400]], ops: times(4, (i) => gemm(100 * i, 100 * i + 100, { device: i })) }]);
    assert.deepEqual([run.spans[0].compute_ms, run.pools.trainer.idle_pct], [100, 75]);
  });
}

test('each process of an Nsight report is a worker', () => {
  const ops = [gemm(0, 60, { pid: 1 }), allReduce(60, 100, { pid: 1 }), gemm(0, 99, { pid: 2, device: 1 }), allReduce(99, 100, { pid: 2, device: 1 })];
  const run = report('nvtx', [{ ops }]);
  assert.deepEqual([run.spans.map((span) => span.compute_ms).sort(), run.kinds.includes('straggler')], [[60, 99], true]);
});

const sglangRank = (rank) => ({ stem: `17.5-TP-${rank}`, pid: 100 + rank, ranges: [['step[DECODE bs=8]', 0, 5]], ops: [gemm(0, 10 + 20 * rank)] });
const sglangMerged = () => torchFile({ rank: 0, world: 2 },
  [0, 1].flatMap((rank) => torchEvents(sglangRank(rank)).map((event) => ({ ...event, pid: `[TP0${rank}] ${event.pid}` }))));

test("SGLang's merged trace is no further rank, and alone it is all of them", () => {
  const ranks = Object.fromEntries([0, 1].map((rank) => [`17.5-TP-${rank}.trace.json`, torchFile(sglangRank(rank))]));
  for (const files of [ranks, {}]) {
    const run = analysed(folderWith({ ...files, 'merged-17.5.trace.json': sglangMerged() }));
    assert.deepEqual(run.spans.map((span) => span.compute_ms).sort(), [10, 30]);
    assert.deepEqual(Object.keys(run.pools), ['rollout']);
    assert.doesNotMatch(run.run.stdout, /trainer/i);
  }
});

test('a duration that runs over later kernels is cut, and real overlaps are kept', () => {
  const overrun = report('torch', [{ ops: [gemm(0, 900), allReduce(10, 50), gemm(50, 60)] }]);
  assert.deepEqual([overrun.walls, overrun.devices[0].compute_ms, overrun.devices[0].exposed_comm_ms], [[[1, 60]], 20, 40]);
  assert.deepEqual([overrun.codes, /^In part/.test(overrun.answer('trust'))], [['duration_cut'], true]);
  const overlaps = {
    'the branches of a graph': [gemm(0, 60, { correlation: 9 }), gemm(10, 20, { correlation: 9, launch: null })],
    'an early start': [gemm(0, 40), gemm(10, 60)],
    'another stream': [gemm(0, 60), gemm(10, 20, { stream: 8 })],
  };
  for (const [what, ops] of Object.entries(overlaps)) {
    const run = report('torch', [{ ops }]);
    assert.deepEqual([run.devices[0].compute_ms, run.codes], [60, []], what);
  }
});

for (const format of ['torch', 'nvtx']) {
  test(`${format}: a kernel that lasts for years is left out, and the rest is kept`, () => {
    const twoYears = 730 * 24 * 3600e3;
    const run = rlinsight(plant(format, [{ ops: [gemm(0, 10), gemm(20, twoYears, { stream: 8 })] }]), 'preset=timeline');
    const { timeline, diagnostics } = run.summary();
    assert.deepEqual([run.code, timeline.devices[0].compute_ms], [4, 10]);
    assert.match(diagnostics.find((one) => one.code === 'bad_record').message, /left out 1 event with a missing, negative or impossible time/);
  });
}

test("a kernel's own arguments make it communication, whatever its name", () => {
  assert.equal(report('torch', [{ ops: [gemm(0, 30, { args: { 'Collective name': 'allreduce' } })] }]).devices[0].comm_ms, 30);
});

test("Ascend's collectives on the vector cores are no compute, and count once", () => {
  const run = report('mstx', [{ ops: [gemm(0, 10), allReduce(10, 40), gemm(10, 40, { name: 'allreduceAivKernel' }), gemm(40, 45, { name: 'alltoallAicpuKernel' })] }]);
  assert.deepEqual([run.devices[0].compute_ms, run.devices[0].exposed_comm_ms], [10, 35]);
  assert.deepEqual(run.kernels.map((kernel) => kernel.name), ['hcom_allReduce', 'gemm', 'alltoallAicpuKernel']);
});

test("the device events of Kineto's other accelerators are read", () => {
  const figures = (ops) => {
    const [device] = report('torch', [{ ranges: [['# all', 0, 100]], ops }]).devices;
    return [device.compute_ms, device.comm_ms, device.copy_ms];
  };
  const mtia = (name, start, end) => gemm(start, end, { name, category: 'mtia_ccp_events', device: 9 });
  assert.deepEqual(figures([mtia('fc', 0, 10), mtia('dma_request', 10, 15), mtia('event_wait', 15, 60), mtia('hccl::all_reduce', 60, 80)]), [10, 20, 5]);
  // On the host's own row, an hpu_op is a call.
  assert.deepEqual(figures([gemm(0, 10, { category: 'hpu_op' }), gemm(20, 90, { category: 'hpu_op', device: 100 })]), [10, 0, 0]);
  assert.deepEqual(figures([gemm(0, 10), gemm(10, 30, { name: 'oneccl_allreduce' }), gemm(30, 35, { category: 'gcu_memcpy' })]), [10, 20, 5]);
});

test("gloo's time is communication on the host", () => {
  const run = report('torch', [{ ranges: [['ProfilerStep#1', 0, 100], ['gloo:all_reduce', 20, 90]] }]);
  assert.equal(run.stages.job.host_comm_ms, 70);
  assert.equal(run.answer('bound'), 'The host communicates through gloo for 70% of the step.');
});
