// Each kind of log, as it is really saved, gives the times that were planted in it.
import assert from 'node:assert/strict';
import { Buffer } from 'node:buffer';
import path from 'node:path';
import { test } from 'node:test';
import zlib from 'node:zlib';

import {
  eventFile, historyCsv, jsonLines, pythonDict, RUNNER, total, verlConsole, verlLine, verlSteps, withClock,
} from '../support/planted_log.mjs';
import { folderWith, rlinsight } from './harness.mjs';

const STEPS = verlSteps(1, 12);

function read(files, ...args) {
  const run = rlinsight(`input.path=${folderWith(files)}`, ...args);
  assert.ok(run.code === 0 || run.code === 4, run.stderr);
  const summary = run.summary();
  const codes = summary.diagnostics.filter(({ severity }) => severity !== 'note').map(({ code }) => code);
  return { ...run, codes, diagnostics: summary.diagnostics, runs: summary.log.runs, log: summary.log.runs[0] };
}

const near = (got, wanted, tolerance = 1) => assert.ok(Math.abs(got - wanted) <= tolerance, `${got} is not ${wanted}`);
const seconds = (log) => Object.fromEntries(log.shares.filter(({ time_ms }) => time_ms > 1).map(({ name, time_ms }) => [name, Math.round(time_ms) / 1000]));
const lines = (spell) => STEPS.map((step) => spell(verlLine(step), step)).join('');

function chartCsv(runs, key) {
  const titles = Object.keys(runs).flatMap((name) => ['', '__MIN', '__MAX'].map((ending) => `${name} - ${key}${ending}`));
  const rows = STEPS.map(({ step }, index) => [step, ...Object.values(runs).flatMap((steps) => Array(3).fill(steps[index]?.data[key] ?? ''))]);
  return [['Step', ...titles], ...rows].map((row) => row.map((cell) => `"${cell}"`).join(',')).join('\n');
}

const SPELLINGS = {
  'plain lines': { 'train.log': lines((line) => `${line}\n`) },
  "Ray's colours and repeats": { 'nohup.out': lines((line) => `\x1b[2m\x1b[36m(main_task pid=7, ip=192.0.2.1)\x1b[0m ${line}\x1b[32m [repeated 2x across cluster]\x1b[0m\n`) },
  'a progress bar before the line': { job: lines((line) => `\rTraining Progress:  4%|▍ | 4/99 [11:33<5:13:07, 17.91s/it]${line}\n`) },
  'Windows line ends, as UTF-16': { 'train.txt': Buffer.from(`\ufeff${lines((line) => `${line}\r\n`)}`, 'utf16le') },
  'only carriage returns': { 'train.log': lines((line) => `${line}\r`) },
  'no last line break': { 'train.log': verlConsole(STEPS).trimEnd() },
  'each line twice': { 'train.log': lines((line) => `${line}\n${line}\n`) },
  'the log twice': { 'train.log': verlConsole(STEPS).repeat(2) },
  'three decimals': { 'train.log': verlConsole(STEPS, (value) => value.toFixed(3)) },
  "NumPy's values": { 'train.log': verlConsole(STEPS, (value) => `np.float64(${value})`).replaceAll(' - actor', ' - a:True - b:nan - c@1(x):-inf - d:[1, 2] - actor') },
  "2024's prefix": { 'train.log': verlConsole(STEPS).replaceAll('timing_s/', 'timing/') },
  "wandb's summary after it": { 'train.log': `${verlConsole(STEPS)}wandb:  timing_s/gen 99.5\nwandb: training/global_step:12 - timing_s/gen:99\n` },
  "Docker's JSON": { 'c-json.log': lines((line) => `${JSON.stringify({ log: `${line}\n`, stream: 'stdout' })}\n`) },
  gzip: { 'train.log.gz': zlib.gzipSync(verlConsole(STEPS)) },
  'a long start': { 'train.log': `${'loading shard 1 of 4\n'.repeat(250_000)}${verlConsole(STEPS)}` },
  "the file logger's lines": { 'run.jsonl': jsonLines(STEPS) },
  "Python's json.dumps": { 'run.json': jsonLines(STEPS).replaceAll('":', '": ').replaceAll('"actor', '"x": NaN, "y": null, "z": "a\\"b", "actor') },
  'an event file': { 'events.out.tfevents.1.host.2.0': eventFile(STEPS) },
  'an event file of tensors, renamed': { metrics: eventFile(STEPS, { asTensors: true }) },
  "wandb's history": { 'run.csv': historyCsv(STEPS) },
  'a table from a spreadsheet': { 'run.csv': `My run\n\n${historyCsv([...STEPS].reverse()).toUpperCase().replaceAll(',', ';').replaceAll('.', ',')}` },
  'a file for each chart': Object.fromEntries(Object.keys(STEPS[0].data).map((key, index) => [`export${index}.csv`, chartCsv({ 'a - b': STEPS }, key)])),
  'a log, its events and its table': { 'a/train.log': verlConsole(STEPS.slice(0, 9), (value) => value.toFixed(3)), 'b/events.out.tfevents.1': eventFile(STEPS), 'c.csv': historyCsv(STEPS) },
  'a log that goes on in a second file': { 'train.log.1': verlConsole(STEPS.slice(0, 5)), 'train.log': verlConsole(STEPS.slice(5)) },
};

for (const [name, files] of Object.entries(SPELLINGS)) {
  test(`verl: ${name}`, () => {
    const { runs, log, codes } = read(files);
    assert.deepEqual([runs.length, log.framework, log.steps, log.devices, log.restarts, codes], [1, 'verl', 12, 8, [], []]);
    for (const timer of ['gen', 'old_log_prob', 'step']) near(log.timers[timer].mean_ms, total(STEPS, `timing_s/${timer}`) / 0.012);
    near(log.total_ms, 1000 * total(STEPS, 'timing_s/step'), 10);
  });
}

test('a cut last record is left out with a warning, wherever the cut is', () => {
  const whole = { 'train.log': verlConsole(STEPS), 'run.jsonl': jsonLines(STEPS), 'run.csv': historyCsv(STEPS) };
  const cuts = Object.entries(whole).flatMap(([name, text]) => [50, 62, 90].map((missing) => [name, text.slice(0, -missing)]));
  for (const [name, content] of [...cuts, ['events.out.tfevents.1', eventFile(STEPS).subarray(0, -140)]]) {
    const { code, log, codes } = read({ [name]: content });
    assert.deepEqual([name, code, log.steps, codes], [name, 0, 11, ['unfinished_record']]);
    near(log.timers.step.mean_ms, total(STEPS.slice(0, 11), 'timing_s/step') / 0.011);
  }
});

test('a damaged record is counted, and costs only itself', () => {
  const events = eventFile(STEPS);
  const tag = events.indexOf('timing_s/gen', events.length / 2);
  const flipped = Buffer.from(events);
  flipped[tag + 14] ^= 1;
  const gen = String(STEPS[5].data['timing_s/gen']);
  for (const [name, content] of [
    ['events.out.tfevents.1', flipped],
    ['events.out.tfevents.1', Buffer.concat([events.subarray(0, tag), events.subarray(tag + 5)])],
    ['events.out.tfevents.1', Buffer.concat([events.subarray(0, tag - 27), Buffer.alloc(300), events.subarray(tag)])],
    ['train.log', verlConsole(STEPS).replace(gen, '3O.1x')],
    ['train.log', verlConsole(STEPS).replace(gen, '-500')],
    ['run.jsonl', jsonLines(STEPS).replace(gen, '#')],
    ['run.csv', historyCsv(STEPS).replace(gen, '#REF!')],
  ]) {
    const { code, log, diagnostics } = read({ [name]: content });
    assert.deepEqual([name, code, log.steps, log.timers.gen.count, log.timers.update_actor.count], [name, 4, 12, 11, 12]);
    assert.deepEqual(diagnostics.map((one) => [one.code, one.file, one.count]), [['bad_record', name, 1]]);
  }
});

test('missing steps are named', () => {
  const { log, diagnostics } = read({ 'train.log': verlConsole(STEPS.filter(({ step }) => step < 5 || step > 7)) });
  assert.equal(log.steps, 9);
  assert.match(diagnostics[0].message, /9 of the steps from 1 to 12; the first gap is after step 4/);
});

test("a chart's runs are shown side by side", () => {
  const short = verlSteps(1, 7, { seed: 2 });
  const { runs } = read({ 'export.csv': chartCsv({ long: STEPS, short }, 'timing_s/step') });
  assert.deepEqual(runs.map(({ name, steps }) => [name, steps]), [['long', 12], ['short', 7]]);
  near(runs[1].total_ms, 1000 * total(short, 'timing_s/step'));
});

const FOUR = [0, 1, 2, 3];

function slime(rolloutSeconds) {
  const rollout = (step) => ({ 'rollout/response_len/mean': 900 + step, 'perf/rollout_time': rolloutSeconds, 'perf/longest_sample_non_generation_time': 3 });
  const train = (step) => ({
    'rollout/response_lengths': 900 + step, 'perf/update_weights_time': 4, 'perf/train_wait_time': 55, 'perf/log_probs_time': 5,
    'perf/actor_train_time': 20, 'perf/train_time': 25, 'perf/step_time': 80, 'perf/actor_train_tok_per_s': 1000,
  });
  return { rollout, train };
}

test('slime: the console, and its two event files', () => {
  const { rollout, train } = slime(50);
  const line = (step, data) => `(Actor pid=2) rollout.py:11 - perf ${step}: ${pythonDict(data)}\n`;
  const events = (side) => eventFile(FOUR.map((step) => ({ step, data: side(step) })));
  for (const files of [
    { 'train.log': FOUR.map((step) => line(step, rollout(step)) + line(step, train(step))).join('') + line(4, rollout(4)) },
    { 'a/events.out.tfevents.1': events(rollout), 'b/events.out.tfevents.2': events(train) },
  ]) {
    const { runs, log } = read(files);
    assert.deepEqual([runs.length, log.framework, log.steps, log.tokens_per_step], [1, 'slime', 4, 20000]);
    assert.deepEqual(seconds(log), { rollout_time: 200, actor_train_time: 80, log_probs_time: 20, update_weights_time: 16, untimed: 4 });
  }
});

test('slime: a rollout that runs beside the training counts only as the wait for it', () => {
  const { rollout, train } = slime(75);
  const line = (step, data) => `x.py:1 - perf ${step}: ${pythonDict(data)}\n`;
  const { log } = read({ 'train.log': line(0, rollout(0)) + FOUR.map((step) => line(step + 1, rollout(step + 1)) + line(step, train(step))).join('') });
  assert.deepEqual(seconds(log), { train_wait_time: 220, actor_train_time: 80, log_probs_time: 20 });
  assert.equal(log.timers.rollout_time.counts_as, 'beside');
});

test('AReaL: its tables, and its event file that counts from 0', () => {
  const timers = (step) => ({ 'timeperf/rollout': 9 + step, 'timeperf/train_step': 3.25, 'timeperf/save': 0.00001 });
  const row = (cells) => `│ ${cells.map(([key, value]) => `${key}   │  ${value.toExponential(4)}`).join(' │ ')} │   │   │\n├───┼───┤\n`;
  const table = (step) => `StatsLogger INFO: Epoch 1/1 Step ${step + 1}/4 Train step ${step + 1}/4 done.\nStats (1/1):\n╒═══╕\n${row(Object.entries(timers(step)).slice(0, 2))}${row([['timeperf/save', 0.00001]])}`;
  const { runs, log } = read({ 'train.log': FOUR.map(table).join(''), 'x/events.out.tfevents.1': eventFile(FOUR.map((step) => ({ step, data: timers(step) }))) });
  assert.deepEqual([runs.length, log.framework, log.steps], [1, 'AReaL', 4]);
  assert.deepEqual(seconds(log), { rollout: 42, train_step: 13 });
});

test('NeMo-RL: its bullets, whose step starts again in each epoch', () => {
  const step = (number) => `${number % 2 === 0 ? `====== Epoch ${number / 2 + 1}/2 ======\n` : ''}====== Step ${(number % 2) + 1}/2 ======
${number === 3 ? '    • Total validation time: 7.00s\n' : ''}📊 Training Results:\n  • Loss: 0.1000\n  • Mean Generation Length: 201.2197\n\n⏱️  Timing:
  • Total step time: ${number === 3 ? 47 : 40}.00s\n  • generation: 25.00s (62.5%)\n  • policy_training: 11.00s (27.5%)
  • prepare_for_generation/total: 3.00s (7.5%)\n  • prepare_for_generation/transfer_and_update_weights: 2.00s (5.0%)
🔍 Performance Metrics:\n  • Throughputs (per GPU):\n    - E2E (Tokens/sec/gpu): 1073.5\n`;
  const { runs, log } = read({ 'ray-driver.log': FOUR.map(step).join('') });
  assert.deepEqual([runs.length, log.framework, log.last_step, log.tokens_per_s_per_device], [1, 'NeMo-RL', 4, 1073.5]);
  assert.deepEqual(seconds(log), { generation: 100, policy_training: 44, 'prepare_for_generation/total': 12, 'validation/total_validation_time': 7, untimed: 4 });
});

test('SkyRL: its printed metrics, or else the lines of its timers', () => {
  const timers = { generate: 20, policy_train: 9, train_critic_and_policy: 10, step: 31 };
  const say = (text) => `${RUNNER}\x1b[32m2026-06-15 13:24:42.955\x1b[0m | INFO | skyrl.train.trainer:train:220 - ${text}\n`;
  const finished = say("Started: 'step'") + Object.entries(timers).map(([name, time]) => say(`Finished: '${name}', time cost: ${time}.00s`)).join('');
  const dict = (step) => `${say(`Step ${step + 1}: `)}${RUNNER}{${Object.entries(timers).map(([name, time]) => `'timing/${name}': '${time}.0000'`).join(`,\n${RUNNER} `)}}\n`;
  for (const text of [finished.repeat(4), FOUR.map((step) => finished + dict(step)).join('')]) {
    const { log } = read({ 'train.log': text + say('Training done!') });
    assert.deepEqual([log.framework, log.steps, log.end.how], ['SkyRL', 4, 'finished']);
    assert.deepEqual(seconds(log), { generate: 80, policy_train: 36, untimed: 8 });
  }
});

test('OpenRLHF and ROLL', () => {
  const data = { 'timing/generation': 3, 'timing/make_experience': 2, 'timing/ppo_train': 5, 'timing/step_total': 10 };
  const events = FOUR.map((step) => ({ step, data: Object.fromEntries(Object.entries(data).map(([key, value]) => [`train/${key}`, value])) }));
  for (const files of [{ 'a.log': FOUR.map((step) => `INFO 08-13 19:25:45 ppo_trainer.py:547] ✨ Global step ${step}: ${pythonDict(data)}\n`).join('') }, { 'a.tfevents': eventFile(events) }]) {
    const { log } = read(files);
    assert.deepEqual([log.framework, seconds(log)], ['OpenRLHF', { generation: 12, make_experience: 8, ppo_train: 20 }]);
  }
  const metrics = (step) => ({ 'time/step_generate': 6, 'time/step_train': 4, 'time/actor_train/train_step/total': 3.9, 'time/step_total': step === 0 ? 0 : 10, 'system/step': step });
  const { log } = read({ 'a.log': FOUR.map((step) => `[rlvr_pipeline.py (1)] [INFO] [DRIVER 0 / 1][PID 7] ${JSON.stringify(metrics(step))}\n`).join('') });
  assert.deepEqual([log.framework, seconds(log)], ['ROLL', { step_generate: 24, step_train: 16 }]);
});

test("a user's table adds a framework, and places a fork's timers", () => {
  const table = (text) => `log.parser.timer_table=${path.join(folderWith({ 't.yaml': text }), 't.yaml')}`;
  const own = { 'train.log': FOUR.map((step) => `step:${step} - secs/sample:6 - secs/decode:5 - secs/learn:3 - secs/all:10\n`).join('') };
  const { log } = read(own, table('mine:\n  prefixes: [secs/]\n  total: all\n  timers:\n    sample: {stage: gen}\n    decode: {inside: sample}\n'));
  assert.deepEqual([log.framework, log.timers.sample.stage, seconds(log)], ['mine', 'rollout_generate', { sample: 24, learn: 12, untimed: 4 }]);

  for (const [text, message] of [['verl:\n  timers:\n    x: {insde: gen}', /t\.yaml:3: .*Did you mean inside/], ['verl:\n  timers:\n    gen: {inside: reshard}', /lies inside itself/], ['new:', /needs the prefixes/]]) {
    const run = rlinsight(`input.path=${folderWith(own)}`, table(text));
    assert.equal(run.code, 2);
    assert.match(run.stderr, message);
  }
});

test('the wall clock shows the time between steps', () => {
  const steps = withClock(STEPS, 1.78e9, 20);
  const stamped = steps.map((step) => `${new Date(1000 * step.clock).toISOString()} ${verlLine(step)}\n`).join('');
  for (const files of [{ 'events.out.tfevents.1': eventFile(steps) }, { 'pod.log': stamped }]) near(seconds(read(files).log)['between steps'], 11 * 20, 0.01);
});

test("other programs' files are no logs", () => {
  const run = rlinsight(`input.path=${folderWith({
    'notes.txt': 'step:1 - loading data\nstep:2 - loss:0.3\n', 'table.csv': 'step,loss\n1,0.3\n', 'samples.jsonl': '{"input": "a/b", "step": 1, "time": 3}\n',
    'events.out.tfevents.1': eventFile([{ step: 1, data: { loss: 0.3, 'time/epoch': 2 } }]),
  })}`);
  assert.equal(run.code, 1);
  assert.match(run.stderr, /the log view needs/);
});
