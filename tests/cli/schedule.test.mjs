// The schedule view, from dumps and YAML files to the summary. Simulated times come from the closed forms.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { assertFitsSchema, build, demo, folderWith, rlinsight, root, torchTrace } from './harness.mjs';

const TIMES = 'fwd_time: 10\nbwd_time: 12\nwgrad_time: 8\n';
const ONE_F_ONE_B = '{name: a, class: 1f1b, pp_size: 4, micro_batches: 8}';

const smallDemo = (...options) => demo('pipeline', '--ranks=4', '--steps=1', ...options);
const codes = (run) => run.summary().diagnostics.map(({ code, file }) => `${code} ${file}`);
const nanos = (millis) => Math.round(millis * 1e6);

function view(input, code, ...args) {
  const run = rlinsight(`input.path=${input}`, 'preset=schedule', ...args);
  assert.equal(run.code, code, run.stderr);
  return run;
}

const simulate = (yaml, code, ...args) => view(path.join(folderWith({ 'sim.yaml': yaml }), 'sim.yaml'), code, ...args);
const runsOf = (run) => run.summary().schedule.runs;

function edit(file, change) {
  const data = JSON.parse(fs.readFileSync(file, 'utf8'));
  change(data);
  fs.writeFileSync(file, JSON.stringify(data));
}

test('the figures equal what the demo planted, whatever the number of threads', () => {
  const { folder, truth } = smallDemo('--slow-rank=2');
  const run = view(folder, 0, 'pipeline.jobs=1');
  const summary = run.summary();
  assertFitsSchema(summary);
  assert.deepEqual(summary.diagnostics, []);
  assert.deepEqual(runsOf(run).map(({ name }) => name), Object.keys(truth.runs));
  for (const one of runsOf(run)) {
    assert.deepEqual(one.iterations.map((row) => ({ time_ns: nanos(row.time_ms), busy_ns: row.busy_ms.map(nanos) })),
      truth.runs[one.name]);
    assert.deepEqual(one.iterations.map(({ slow }) => slow), [true, false, false, false]);
    assert.equal(one.busiest_rank, 2);
    assert.ok(Math.abs(one.what_if.error_pct) < 2, `${one.what_if.error_pct}`);
  }
  assert.deepEqual(runsOf(run).map(({ schedule }) => schedule), ['1f1b', 'interleaved-1f1b']);
  assert.deepEqual(summary.findings.filter(({ kind }) => kind === 'pipeline_imbalance').map(({ run: name, rank }) => [name, rank]).sort(),
    Object.keys(truth.runs).sort().map((name) => [name, 2]));
  assert.match(run.stdout, /\nPipeline schedules\n[^]*\nFindings\n/);
  assert.match(run.stdout, /synthetic/);
  const again = view(folder, 0, 'pipeline.jobs=3');
  for (const name of ['summary.json', 'schedule.html']) assert.equal(again.read(name), run.read(name));
});

test('balanced stages get no imbalance finding, and figures can be gated on', () => {
  const run = view(smallDemo('--healthy').folder, 3, "gate.rules=['schedule.runs[name=1f1b].mean_bubble_pct<=20']");
  assert.ok(run.summary().findings.every(({ kind }) => kind === 'pipeline_bubble'));
  assert.ok(Math.abs(run.summary().gates[0].value - 100 * 3 / 11) < 2);
});

test('iterations and ranks can be chosen, without changing a figure', () => {
  const { folder } = smallDemo();
  const whole = runsOf(view(folder, 0))[0].iterations[2];
  const [{ iterations }] = runsOf(view(folder, 0, 'schedule.parser.iterations=3', 'input.rank_list=1-2'));
  assert.deepEqual(iterations.map((row) => [row.iteration, row.time_ms, row.bubble_pct]),
    [[3, whole.time_ms, [null, whole.bubble_pct[1], whole.bubble_pct[2], null]]]);
  assert.equal(runsOf(view(folder, 0, 'schedule.parser.step=3', 'schedule.parser.role=1f1b'))[0].iterations.length, 1);
  assert.match(view(folder, 2, 'schedule.parser.role=other').stderr, /The input has 1f1b, interleaved/);
  assert.match(view(folder, 1, 'schedule.parser.iterations=9').stderr, /matches none of 1f1b, which has 1-4/);
  assert.match(view(folder, 1, 'input.rank_list=9').stderr, /input.rank_list matches no rank/);
});

test('a missing rank and unequal arrays are named, and the rest is drawn', () => {
  const folder = path.join(smallDemo().folder, '1f1b');
  fs.rmSync(path.join(folder, 'pp_rank_1.json'));
  edit(path.join(folder, 'pp_rank_2.json'), (data) => data[3].bwd_end.pop());
  edit(path.join(folder, 'pp_rank_3.json'), (data) => delete data[2]);
  const run = view(folder, 4, 'schedule.visualizer.type=[html,png]');
  assertFitsSchema(run.summary());
  assert.deepEqual(codes(run),
    ['missing_rank pp_rank_1.json', 'unequal_arrays pp_rank_2.json', 'missing_iterations pp_rank_3.json']);
  assert.match(run.stderr, /iteration 3: bwd_start has 8 and bwd_end has 7 values/);
  assert.deepEqual(runsOf(run)[0].missing_ranks, [1]);
  assert.deepEqual(runsOf(run)[0].iterations[0].bubble_pct.map((share) => share > 0), [true, false, true, true]);
  assert.match(run.read('schedule.png'), /^.PNG/);
  view(folder, 0, 'input.rank_list=0');
});

test('config.json may be named, outdated or lost', () => {
  const folder = path.join(smallDemo().folder, '1f1b');
  const config = path.join(folder, 'config.json');
  assert.deepEqual(runsOf(view(config, 0)), runsOf(view(folder, 0)));
  assert.deepEqual(codes(view(path.join(folder, 'pp_rank_2.json'), 0)), ['some_ranks .']);
  fs.copyFileSync(path.join(folder, 'pp_rank_3.json'), path.join(folder, 'pp_rank_4.json'));
  assert.deepEqual(codes(view(folder, 0)), ['stale_rank pp_rank_4.json']);
  fs.rmSync(config);
  assert.match(view(folder, 4).stderr, /missing, so the run is taken to have 5 stages, 1 chunk a rank and 8 micro/);
});

test("a measured dump stays measured under the simulator's spelling of config.json", () => {
  const folder = path.join(smallDemo().folder, '1f1b');
  fs.writeFileSync(path.join(folder, 'config.json'), '{"pp_size": 4, "vpp_size": 1, "micro_batches": 8}');
  const [run] = runsOf(view(folder, 0, 'schedule.parser.iterations=3'));
  assert.deepEqual([run.origin, run.memory_unit === 'micro_batches', run.schedule], ['measured', false, '1f1b']);
  assert.deepEqual(run.iterations.map(({ iteration }) => iteration), [3]);
});

test('iterations of another batch size are named, and the what-if takes the usual size', () => {
  // One rank, whose forwards take 1 ms and backwards 2 ms.
  const iteration = (size) => {
    const times = (offset) => Array.from({ length: size }, (_, batch) => 3 * batch + offset);
    return { total: 3 * size, fwd_start: times(0), fwd_end: times(1), bwd_start: times(1), bwd_end: times(3) };
  };
  const run = view(folderWith({
    'config.json': '{"pp_size": 1, "vp_size": 1, "num_mbs": 4}',
    'pp_rank_0.json': JSON.stringify({ 1: iteration(6), 2: iteration(4), 3: iteration(4) }),
  }), 0);
  assert.deepEqual(codes(run), ['other_batch_size config.json']);
  assert.match(run.stderr, /make 4 forwards a rank, but iteration 1 has 6/);
  const [{ iterations, what_if: whatIf }] = runsOf(run);
  assert.deepEqual([iterations[0].busy_ms, whatIf.iterations, whatIf.simulated_ms], [[18], [2, 3], 12]);
  assert.match(run.read('summary.md'), /of it bubble\.\n/);
});

test('runs in folders of the same name are told apart by their paths', () => {
  const source = path.join(smallDemo().folder, '1f1b');
  const folder = folderWith();
  for (const job of ['a', 'b']) fs.cpSync(source, path.join(folder, job, 'pp_data'), { recursive: true });
  assert.deepEqual(runsOf(view(folder, 0)).map(({ name }) => name), ['a/pp_data', 'b/pp_data']);
});

test("a what-if's best schedules can be added as runs", () => {
  const folder = path.join(smallDemo().folder, '1f1b');
  const [measured, predicted, ...others] = runsOf(view(folder, 0, 'schedule.parser.predicted_runs=1'));
  const [best] = measured.what_if.candidates;
  assert.deepEqual([predicted.name, predicted.time_ms, others], [`1f1b as ${best.name}`, best.time_ms, []]);
  assert.equal(runsOf(view(folder, 0, 'schedule.parser.what_if=false'))[0].what_if, null);
});

test("Primus's YAML runs as it is, and its output_dir is never written to", () => {
  const elsewhere = folderWith();
  const run = simulate(`${TIMES}print_simulation_result: true
output_dir: ${elsewhere}
schedulers:
  - name: ../../up
    class: primus.core.pipeline_parallel.scheduler.algorithms.basic_1f1b.Schedule1F1B
    pp_size: 4
    vpp_size: 1
    micro_batches: 8
  - {class: interleaved-1f1b, pp_size: 4, vpp_size: 2, micro_batches: 8}
`, 0, 'schedule.visualizer.type=primus');
  assertFitsSchema(run.summary());
  assert.deepEqual(runsOf(run).map((one) => one.time_ms), [(8 + 3) * 30, (8 + 3 / 2) * 30]);
  assert.deepEqual(fs.readdirSync(elsewhere), []);
  assert.deepEqual(fs.readdirSync(path.dirname(run.out)), ['out']);
  assert.deepEqual(fs.readdirSync(path.join(run.out, 'schedule_dumps')).sort(), ['_._.._up', 'interleaved-1f1b']);
});

test('every schedule of the example comes back the same from its dump', () => {
  const run = view(path.join(root, 'examples/pp_simulation.yaml'), 0, 'schedule.visualizer.type=primus');
  assert.deepEqual(run.summary().diagnostics, []);
  const byName = (runs) => Object.fromEntries(runs.map((one) => [one.name, { ...one, file: '' }]));
  const dumps = path.join(run.out, 'schedule_dumps');
  assert.deepEqual(byName(runsOf(view(dumps, 0))), byName(runsOf(run)));
  for (const name of fs.readdirSync(dumps)) {
    const entry = JSON.parse(fs.readFileSync(path.join(dumps, name, 'pp_rank_0.json'), 'utf8'))[0];
    const usage = entry.activation_memory_usage;
    assert.deepEqual([Math.max(...usage), usage.at(-1), usage.length], [entry.memory, 0, 2 * entry.fwd_start.length], name);
  }
});

test('dumps written inside the input are not read by the next call', () => {
  const folder = folderWith({ 'sim.yaml': `${TIMES}schedulers: [${ONE_F_ONE_B}]` });
  const call = () => view(folder, 0, `output.path=${folder}/out`, 'schedule.visualizer.type=primus').stdout;
  assert.equal(call(), call());
});

test('written dumps are read if input.path points at them, or holds nothing else', () => {
  const folder = folderWith({ 'sim.yaml': `${TIMES}schedulers: [${ONE_F_ONE_B}]` });
  const names = (input, ...args) => {
    view(input, 0, `output.path=${folder}/out`, ...args);
    return JSON.parse(fs.readFileSync(`${folder}/out/summary.json`, 'utf8')).schedule.runs.map(({ name }) => name);
  };
  assert.deepEqual(names(folder, 'schedule.visualizer.type=primus'), ['a']);
  assert.deepEqual(names(`${folder}/out`), ['a']);
  for (const dump of ['', '/a', '/a/config.json'])
    assert.deepEqual(names(`[${folder}/out/schedule_dumps${dump},${folder}/sim.yaml]`), ['a', 'a (2)']);
});

test('per-chunk times, activations and a communication time are used', () => {
  const yaml = `comm_time: 2
chunk_time_ms:
  - [{fwd: 1.5, bwd: 2, wgrad: 3, activation: 0.25}]
  - [{fwd: 10, bwd: 20, wgrad: 30, activation: 7}]
schedulers: [{class: 1f1b, pp_size: 2, micro_batches: 1}]`;
  const [run] = runsOf(simulate(yaml, 0));
  assert.deepEqual([run.time_ms, run.memory_unit, run.iterations[0].peak_memory], [66.5 + 2 * 2, 'given', [0.25, 7]]);
  assert.equal(runsOf(simulate(yaml, 0, 'schedule.parser.comm_time_ms=0'))[0].time_ms, 66.5);
  const inPrimusWords = simulate(yaml.replace('comm_time', 'p2p_time_ms'), 0);
  assert.deepEqual([runsOf(inPrimusWords)[0].time_ms, codes(inPrimusWords)], [run.time_ms, []]);
  assert.match(simulate(`p2p_time_ms: 3\n${yaml}`, 1).stderr, /line 1: p2p_time_ms and comm_time .* differ/);
});

test('an entry that cannot run is refused with its line and reason, and the others run', () => {
  const run = simulate(`${TIMES}schedulers:
  - ${ONE_F_ONE_B}
  - {name: few, class: zb-v, pp_size: 4, micro_batches: 2}
  - {class: 1f1b, pp_size: 4, micro_batch: 8}
  - {class: 1f1b, pp_size: 2.5, micro_batches: 8}
  - {class: 1f1b, pp_size: 4, micro_batches: 8, fwd_time: 10 ms}
  - ${ONE_F_ONE_B}
`, 4);
  assert.deepEqual(runsOf(run).map(({ name }) => name), ['a', 'a (2)']);
  assert.match(run.stderr, /sim.yaml: line 6: few: .*at least 7/);
  assert.match(run.stderr, /line 7: unknown key 'micro_batch'. Did you mean micro_batches\?/);
  assert.match(run.stderr, /line 8: pp_size is '2.5'/);
  assert.match(run.stderr, /line 9: fwd_time is '10 ms'/);
  assert.match(simulate(`schedulers: [${ONE_F_ONE_B}]`, 1).stderr, /fwd_time is missing/);
  assert.match(simulate(`${TIMES}schedulers:\n\t- a`, 1).stderr, /sim.yaml: line 5: .*tab/);
  assert.match(simulate(TIMES, 1).stderr, /lists no schedulers/);
});

test('with no view named, unrelated YAML and config.json files are passed over', () => {
  const others = {
    'actor_update/rank0.json': torchTrace(0, 5),
    'model/config.json': '{"pp_size": 2, "hidden_size": 4096}',
    'train.yaml': 'schedulers:\n  - cosine\n',
    'broken.yml': '\t{{ not yaml',
  };
  const summary = rlinsight(`input.path=${folderWith(others)}`).summary();
  assert.equal(summary.schedule, undefined);
  assert.ok(summary.diagnostics.every(({ file }) => !/ya?ml|config/.test(file ?? '')));
  const both = rlinsight(`input.path=${folderWith({ ...others, 'sim.yml': `${TIMES}schedulers: [${ONE_F_ONE_B}]` })}`);
  assert.equal(both.code, 0, both.stderr);
  assert.match(both.read('index.html'), /schedule\.html/);
});

test('the example script falls back to demo data and says so', () => {
  const cwd = folderWith();
  const run = spawnSync('bash', [path.join(root, 'examples/schedule_exec.sh')],
    { cwd, env: { PATH: process.env.PATH, RLINSIGHT_BUILD: build, ITERATIONS: '7' }, encoding: 'utf8' });
  assert.equal(run.status, 0, run.stderr);
  assert.match(run.stderr, /PP_DATA_PATH is not set.*synthetic/);
  const { runs } = JSON.parse(fs.readFileSync(path.join(cwd, 'output/summary.json'), 'utf8')).schedule;
  assert.deepEqual(runs.map((one) => one.typical_iteration), [7, 7]);
});

// Four ranks and four micro-batches, whose ops take 10 ms, and 12 ms on rank 3. `stalls` delays the first
// forward of one rank, by iteration.
function stalledDump(iterations, stalls) {
  const rankFile = (rank) => Object.fromEntries(iterations.map((number) => {
    const [stalled, delay, total] = stalls[number] ?? [null, 0, 200];
    const op = rank === 3 ? 12 : 10;
    const times = (offset) => [0, 1, 2, 3].map((batch) => (2 * batch + offset) * op + (rank === stalled && batch + offset > 0 ? delay : 0));
    return [number, { total, fwd_start: times(0), fwd_end: times(1), bwd_start: times(1), bwd_end: times(2) }];
  }));
  return folderWith({
    'config.json': '{"pp_size": 4, "vp_size": 1, "num_mbs": 4}',
    ...Object.fromEntries([0, 1, 2, 3].map((rank) => [`pp_rank_${rank}.json`, JSON.stringify(rankFile(rank))])),
  });
}

test('no choice of iterations or ranks makes a warm-up or a stall the busiest stage', () => {
  const stalls = { 1: [0, 500, 700], 3: [1, 50, 201] };
  const imbalances = (run) => run.summary().findings.filter(({ kind }) => kind === 'pipeline_imbalance');
  const folder = stalledDump([1, 2, 3, 4], stalls);
  for (const choice of ['schedule.parser.iterations=1', 'schedule.parser.iterations=1,2', 'schedule.parser.iterations=3', 'input.rank_list=0-1']) {
    const run = view(folder, 0, choice);
    assert.match(imbalances(run)[0].message, /^Rank 3 .* 20\.0% \(16\.0 ms\)/, choice);
    // The mean rank works 84 of 200 ms. Iteration 3 is not slow, so it keeps its own bubble.
    if (!choice.endsWith('=3')) assert.match(run.stdout, /4 ranks of \S+ idle for\s+58\.0%/, choice);
  }
  assert.equal(imbalances(view(stalledDump([1, 2], stalls), 0))[0].rank, 3);
  const warmUp = view(stalledDump([1], stalls), 0).summary();
  assert.deepEqual([warmUp.findings, warmUp.diagnostics[0].code, warmUp.schedule.runs[0].busiest_rank], [[], 'only_warm_up', null]);
  assertFitsSchema(warmUp);
  fs.rmSync(path.join(folder, 'pp_rank_2.json'));
  assert.match(imbalances(view(folder, 4))[0].message, /A missing rank may be busier\.$/);
});

test('the what-if shows memory in GiB, and which predictions tie or are unchecked', () => {
  const run = view(path.join(smallDemo('--healthy').folder, '1f1b'), 0);
  const candidates = Object.fromEntries(runsOf(run)[0].what_if.candidates.map((one) => [one.name, one]));
  // By the closed forms, GPipe takes as long as 1F1B, and ZB-V has far less bubble.
  assert.deepEqual(['gpipe', 'zb-v'].map((name) => candidates[name].ties_with_measured), [true, false]);
  assert.deepEqual(Object.keys(candidates).filter((name) => candidates[name].checked).sort(), ['1f1b', 'interleaved-1f1b-v2']);
  assert.match(run.stdout, /GPipe .* [\d.]+ GiB +as run +no\n/);
  assert.match(run.summary().findings[0].message, /no measured run has checked/);
});

test("ops without ids are labelled by the group size that the warm-up shows", () => {
  // Megatron's order for 2 ranks, 2 chunks and 4 micro-batches in one group: rank r warms up with 6 - 2r forwards.
  const rankFile = (warmUp) => {
    const order = [...'F'.repeat(warmUp), ...'FB'.repeat(8 - warmUp), ...'B'.repeat(warmUp)];
    const starts = (kind) => order.flatMap((one, at) => (one === kind ? [10 * at] : []));
    // Chunk 0 is the first four forwards and the last four backwards.
    const ends = (kind) => starts(kind).map((start, at) => start + ((at < 4) === (kind === 'F') ? 1 : 9));
    return JSON.stringify({ 2: { total: 160, fwd_start: starts('F'), fwd_end: ends('F'), bwd_start: starts('B'), bwd_end: ends('B') } });
  };
  const folder = folderWith({ 'config.json': '{"pp_size": 2, "vp_size": 2, "num_mbs": 4}', 'pp_rank_0.json': rankFile(6), 'pp_rank_1.json': rankFile(4) });
  const [{ what_if: whatIf, schedule }] = runsOf(view(folder, 0));
  assert.deepEqual([whatIf.refusal, schedule], [null, null]);
  assert.ok(whatIf.candidates.some(({ name }) => name === 'measured'));
});

test('the page keeps to its budget and says so, and no figure changes', () => {
  const { folder } = demo('pipeline', '--ranks=16', '--steps=5');
  const [whole, small, empty] = [16, 0.2, 0].map((mb) => view(folder, 0, `schedule.visualizer.detail_mb=${mb}`));
  const bytes = (run) => fs.statSync(path.join(run.out, 'schedule.html')).size;
  assert.ok(bytes(whole) - bytes(empty) > 500_000);
  const added = bytes(small) - bytes(empty);
  assert.ok(added > 100_000 && added <= 200_000, `${added}`);
  assert.deepEqual(codes(whole), []);
  assert.deepEqual(codes(small), ['schedule_folded 1f1b', 'schedule_folded interleaved']);
  assertFitsSchema(small.summary());
  assert.match(small.stderr, /folds the ops of \d+ iterations.* raise schedule\.visualizer\.detail_mb/);
  for (const run of [small, empty]) {
    assert.deepEqual([run.summary().schedule, run.summary().findings], [whole.summary().schedule, whole.summary().findings]);
  }
  // The advice works, and only the page has a budget.
  assert.deepEqual(codes(view(folder, 0, 'schedule.visualizer.detail_mb=0.2', 'schedule.parser.iterations=7')), []);
  assert.deepEqual(codes(view(folder, 0, 'schedule.visualizer.detail_mb=0', 'schedule.visualizer.type=perfetto')), []);
});
