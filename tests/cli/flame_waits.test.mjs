// Who keeps the device waiting, and what a stored report remembers of it. The traces are synthetic.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertFitsSchema, folderWith, rlinsight } from './harness.mjs';

const flameOf = (folder, ...args) => rlinsight(`input.path=${folder}`, 'preset=flame', 'flame.visualizer.type=folded', ...args);
const column = (run, key) => Object.fromEntries(run.summary().flame.functions.filter((one) => one[key] > 0).map((one) => [one.name, one[key]]));
const spot = (run, kind) => run.summary().flame.hot_spots.find((one) => one.kind === kind);
const codes = (run) => run.summary().diagnostics.map((one) => one.code);

const [MAIN, AUTOGRAD, ASLEEP] = [9, 10, 0];
const NODE = 'autograd::engine::evaluate_function: MmBackward0';
const event = (cat, name, tid, from, to, args = {}) => ({ ph: 'X', cat, name, pid: 9, tid, ts: 1e6 + from * 1000, dur: (to - from) * 1000, args });
const python = (name, tid, from, to) => event('python_function', name, tid, from, to);
const launched = (tid, at, from, to) => [
  event('cuda_runtime', 'cudaLaunchKernel', tid, at, at + 1, { correlation: at + 1 }),
  { ...event('kernel', 'gemm', 7, from, to, { correlation: at + 1 }), pid: 0 },
];

// Of 100 ms, the device waits 0-1 and 10-41 for launches, 50-55 for queued work, and 60-71 for a launch.
const EVENTS = [
  python('a.py(1): main', MAIN, 0, 100),
  event('cpu_op', 'aten::mm', MAIN, 0, 1), ...launched(MAIN, 0, 1, 10),
  python('a.py(2): loss', MAIN, 10, 15),
  python('a.py(3): backward', MAIN, 15, 68),
  event('cpu_op', NODE, AUTOGRAD, 15, 68),
  event('cpu_op', 'unpack (cached)', AUTOGRAD, 15, 40), ...launched(AUTOGRAD, 40, 41, 50), ...launched(AUTOGRAD, 42, 55, 60),
  event('cpu_op', 'aten::add_', MAIN, 70, 71), ...launched(MAIN, 70, 71, 100),
  ...[1, 2].flatMap((thread) => [python('threading.py(1): _bootstrap', ASLEEP, thread, 100), python('m.py(1): monitor', ASLEEP, thread + 0.5, 100)]),
  ...[MAIN, AUTOGRAD].map((tid) => ({ ph: 'M', name: 'thread_name', pid: 9, tid, args: { name: `thread ${tid} (python)` } })),
];
const IDLE = { cudaLaunchKernel: 3, loss: 5, 'unpack (cached)': 25, [NODE]: 8, main: 2 };
const trace = (rank, traceEvents = EVENTS) => JSON.stringify({ distributedInfo: { rank }, traceEvents });

test('only the thread that launches next keeps the device waiting, whatever else is in the input', () => {
  const folder = folderWith({ 'rank0.json': trace(0), 'rank1.json': trace(1, [python('b.py(1): serve', MAIN, 0, 10)]) });
  const run = flameOf(folder);
  assertFitsSchema(run.summary());
  assert.deepEqual([run.summary().flame.idle_total, run.summary().flame.device_wait_pct], [43, 43]);
  assert.equal(spot(run, 'idle_device').message,
    'The device is idle for 43.0% of the time, waiting for the host; the largest part of that, 58.1%, is spent in unpack (cached) itself.');
  assert.deepEqual(column(flameOf(folder, 'flame.parser.idle_only=true'), 'self'), IDLE);
  // Of main's 100 ms, loss takes 5, backward 53 and the operators 2.
  assert.deepEqual([column(run, 'self').main, column(run, 'self').backward, spot(run, 'most_self_time').name], [40, 53, 'main']);
  assert.match(run.read('flame.folded'), /"python #2"[^]*\n_bootstrap \(threading.py\);monitor \(m.py\) 196000\n/);
});

const sampled = (...lines) => flameOf(folderWith({ 'stacks.txt': `${lines.join('\n')}\n` }));
const background = (stack) => `_bootstrap (threading.py:1);run (threading.py:2);${stack}`;

test('a monitor in time.sleep is no hot spot where idle threads were sampled', () => {
  const lines = ['main (a.py:1);load (a.py:2) 60', 'main (a.py:1);step (a.py:3) 40', background('monitor (m.py:1) 100')];
  assert.equal(spot(sampled(...lines, background('log (m.py:2);wait (threading.py:3) 100')), 'most_self_time').name, 'load');
  assert.equal(spot(sampled(...lines, background('log (m.py:2);wait (threading.py:3) 2')), 'most_self_time').name, 'monitor');
});

test('a starved main thread is the hot spot, and a launcher that waits for its workers is none', () => {
  const waiting = 'main (a.py:1);next_batch (a.py:2);wait (threading.py:3) 1000';
  assert.equal(spot(sampled(waiting, background('log (m.py:2) 3')), 'most_self_time').name, 'wait');
  assert.equal(spot(sampled(waiting, 'worker (w.py:1);step (w.py:2) 900'), 'most_self_time').name, 'step');
});

test('a stored report compares under every filter as its profiles would', () => {
  const staged = [event('user_annotation', 'update_actor', MAIN, 0, 50), ...EVENTS];
  const folder = folderWith({ 'rank0.json': trace(0, staged), 'rank1.json': trace(1, staged) });
  const stored = flameOf(folder);
  for (const filter of ['input.rank_list=all', 'input.rank_list=1', 'flame.parser.role=update_actor', 'flame.parser.idle_only=true']) {
    const run = flameOf(folder, `baseline.path=${stored.out}/summary.json`, filter);
    assert.deepEqual([column(run, 'baseline_self'), codes(run)], [column(run, 'self'), []], filter);
  }
  // flamegraph.pl and speedscope take any line that ends in a number for a stack.
  assert.doesNotMatch(stored.read('flame.folded'), /^#.*\s[\d.]+$/m);
});

test('a stored report remembers that it is idle-only', () => {
  const folder = folderWith({ 'rank0.json': trace(0) });
  const stored = flameOf(folder, 'flame.parser.idle_only=true');
  const baseline = `baseline.path=${stored.out}/summary.json`;
  assert.deepEqual(column(flameOf(folder, baseline, 'flame.parser.idle_only=true'), 'baseline_self'), IDLE);
  const whole = flameOf(folder, baseline);
  assert.deepEqual([whole.summary().flame.baseline_total, codes(whole)], [null, ['weak_baseline']]);
  assert.equal(flameOf(`${stored.out}/flame.folded`).summary().flame.idle_only, true);
});

test('the flame.folded of release 0.1 is a whole baseline', () => {
  const stored = folderWith({ 'summary.json': '{"format": 1, "flame": {}}', 'flame.folded': '# rlinsight: microseconds\n## forward ##;aten::mm 2000\nmain (a.py) 3000\nunpack (cached) 4000\n' });
  const run = flameOf(folderWith({ 'rank0.json': trace(0) }), `baseline.path=${stored}/summary.json`);
  assert.deepEqual([column(run, 'baseline_self'), codes(run)], [{ main: 3, 'aten::mm': 2, 'unpack (cached)': 4 }, []]);
});
