// Every invariant on every file that a real profiler wrote. A sample is a folder below tests/samples with a truth.json.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';

import { assertFitsSchema, filesBelow, folderWith, rlinsight, root } from './harness.mjs';
import * as readers from './sample_readers.mjs';

const { bytesOf, sum, torchEvents } = readers;
const SAMPLES = path.join(root, 'tests/samples');

/**
 * By the `kind` in truth.json: the views that read it, of which the first needs no naming; the reader and unit of its
 * stacks; and their sum as the producer reported it.
 */
const KINDS = {
  torch_trace: { views: ['timeline', 'flame'], stacks: readers.traceStacks, unit: 'ms' },
  torch_stacks: { views: ['flame'], stacks: readers.exportedStacks, unit: 'ms', total: (truth) => truth.total_us / 1000 },
  py_spy_raw: { views: ['flame'], stacks: readers.rawStacks, unit: 'samples', total: (truth) => truth.samples },
  py_spy_flamegraph: { views: ['flame'], stacks: readers.svgStacks, unit: 'samples', total: (truth) => truth.samples },
  py_spy_speedscope: { views: ['flame'], stacks: readers.speedscopeStacks, unit: 'ms', total: (truth) => (1000 * truth.samples) / truth.rate_hz },
  py_spy_chrometrace: { views: ['flame'], stacks: readers.chromeTraceStacks, unit: 'ms' },
  expert_loads: { views: ['heatmap'] },
};

const OPTIONS = {
  timeline: ['timeline.visualizer.type=[html,csv,perfetto]'],
  flame: ['flame.visualizer.type=[html,svg,folded]'],
  heatmap: ['heatmap.visualizer.gmm_per_layer=1', 'heatmap.visualizer.dpi=50'],
};

function analyze(folder, views, ...args) {
  const run = rlinsight(`input.path=${folder}`, `pipeline.views=[${views}]`, ...views.flatMap((view) => OPTIONS[view]), ...args);
  assert.equal(run.code, 0, run.stderr);
  return run;
}

const outputsOf = (run) => new Map(filesBelow(run.out).map((file) => [path.basename(file), fs.readFileSync(file)]));
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

function assertNear(actual, expected, what, tolerance = 1e-6) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${what}: ${actual} is not ${expected}`);
}

function assertAscending(what, ...values) {
  assert.ok(values.slice(1).every((value, index) => values[index] <= value + 1e-6), `${what}: ${values.join(' <= ')}`);
}

/** Pages are left out, since they link to the other views' pages. */
function assertSameAloneAsTogether(folder, views, together) {
  const diagnostics = views.flatMap((view) => {
    const alone = analyze(folder, [view]);
    assert.deepEqual(alone.summary()[view], together.summary()[view]);
    for (const [name, bytes] of outputsOf(alone)) {
      if (!/^summary\.|\.html$/.test(name)) assert.ok(bytes.equals(outputsOf(together).get(name)), name);
    }
    return alone.summary().diagnostics;
  });
  assert.deepEqual(sorted(together.summary().diagnostics), [...new Set(sorted(diagnostics))]);
}

// A check gets a sample's `folder`, `truth` and row of KINDS, and the `run` of all its views with its `summary`.

const EVERY_SAMPLE = {
  'nothing is lost, repaired or guessed'({ summary }) {
    assert.equal(summary.complete, true);
    // Two bare group_lists with the same hot expert do not show whether they are two layers.
    assert.deepEqual(summary.diagnostics.filter(({ severity, code }) => severity !== 'note' && code !== 'layers_unknown'), []);
  },

  'one job and four write the same bytes'({ folder, views, run }) {
    const [one, four] = [analyze(folder, views, 'pipeline.jobs=1'), run].map(outputsOf);
    assert.deepEqual([...one.keys()], [...four.keys()]);
    for (const [name, bytes] of one) assert.ok(bytes.equals(four.get(name)), name);
  },

  'its view is found without being named'({ folder, views: [view], summary }) {
    const found = rlinsight(`input.path=${folder}`).summary();
    assert.deepEqual(Object.keys(OPTIONS).filter((name) => name in found), [view]);
    const figures = (member) => ({ ...member, folded_bytes: null });
    assert.deepEqual(figures(found[view]), figures(summary[view]));
  },

  'no output has a path of this machine'({ run }) {
    for (const [name, bytes] of outputsOf(run)) {
      for (const folder of [SAMPLES, path.dirname(run.out)]) assert.ok(!bytes.includes(folder), `${name} has ${folder}`);
    }
  },

  'the sample has no path or name of the machine that recorded it'({ folder }) {
    for (const file of filesBelow(folder)) {
      const text = bytesOf(file).toString('latin1');
      assert.doesNotMatch(text, /(?<![\w.</-])\/(home|root|Users|tmp|var|opt|usr|mnt|work)\/|"host_name": ?"(?!host")/, file);
    }
  },
};

/** The annotations of the planted stages, each with its capture and the place of the ProfilerStep around it. */
function stageEvents({ folder, truth }) {
  return truth.captures.flatMap(({ file, rank }) => {
    const events = torchEvents(path.join(folder, file)).filter(({ ph, cat }) => ph === 'X' && cat !== 'gpu_user_annotation');
    const steps = (truth.profiler_steps ?? []).map((step) => events.find(({ name }) => name === `ProfilerStep#${step}`));
    return events.filter(({ name }) => truth.stages.includes(name)).map((event) =>
      ({ ...event, file, rank, nthStep: steps.findIndex(({ start, end }) => start <= event.start && event.end <= end) }));
  });
}

const inNanoseconds = (ms) => BigInt(Math.round(ms * 1e6));
const startOf = (span, timeline) => BigInt(timeline.origin_ns) + inNanoseconds(span.start_ms);

const TIMELINE = {
  'the spans are the annotations, to the nanosecond'(sample) {
    const { truth, summary: { timeline } } = sample;
    assert.equal(timeline.spans.length, truth.captures.length * truth.stages.length * (truth.profiler_steps?.length ?? 1));
    assert.deepEqual(
      timeline.spans.map((span) => [span.file, span.rank, span.role, startOf(span, timeline), inNanoseconds(span.duration_ms)].join()).sort(),
      stageEvents(sample).map(({ file, rank, name, start, end }) => [file, rank, name, start, end - start].join()).sort());
  },

  "a stage's spans add up to torch's key_averages"({ truth, summary: { timeline } }) {
    for (const { file, key_averages: averages } of truth.captures) {
      for (const stage of truth.stages) {
        const spans = timeline.spans.filter((span) => span.file === file && span.role === stage);
        assert.equal(spans.length, averages[stage].calls);
        assertNear(sum(spans.map((span) => span.duration_ms)), averages[stage].total_us / 1000, stage);
      }
    }
  },

  // A step's number is checked only where the file's name gives it: the N of ProfilerStep#N is not read.
  "the spans fall into the recording's steps"(sample) {
    const { truth, summary: { timeline } } = sample;
    const steps = timeline.steps.map(({ step }) => step);
    if (!truth.profiler_steps) return assert.deepEqual(steps, [truth.step]);
    assert.equal(steps.length, truth.profiler_steps.length);
    assert.deepEqual(
      timeline.spans.map((span) => [span.file, startOf(span, timeline), steps.indexOf(span.step)].join()).sort(),
      stageEvents(sample).map(({ file, start, nthStep }) => [file, start, nthStep].join()).sort());
  },

  'a step lasts as long as its spans, and its parts add up'({ summary: { timeline } }) {
    const extent = (spans) => Math.max(...spans.map((span) => span.start_ms + span.duration_ms)) - Math.min(...spans.map((span) => span.start_ms));
    assertNear(timeline.wall_ms, extent(timeline.spans), 'the run');
    for (const step of timeline.steps) {
      assertNear(step.wall_ms, extent(timeline.spans.filter((span) => span.step === step.step)), `step ${step.step}`);
      assertNear(sum([...Object.values(step.attributed), step.other_steps_ms, step.unattributed_ms]), step.wall_ms, `step ${step.step}`);
    }
  },

  'the figures bound each other'({ summary: { timeline } }) {
    for (const [name, stage] of Object.entries(timeline.stages))
      assertAscending(name, 0, stage.p50_ms, stage.p90_ms, stage.max_ms, stage.wall_ms, timeline.wall_ms);
    for (const span of timeline.spans) {
      assertAscending(span.role, 0, span.exposed_comm_ms, span.comm_ms, span.busy_ms, span.window_ms, span.duration_ms);
      assertAscending(span.role, span.compute_ms + span.exposed_comm_ms, span.busy_ms, span.compute_ms + span.exposed_comm_ms + span.copy_ms);
      if (span.idle_ms !== null) assertNear(span.busy_ms + span.idle_ms, span.duration_ms, span.role);
    }
  },

  "the host's work and memory are not taken for a device's"({ folder, truth, summary: { timeline } }) {
    const events = truth.captures.flatMap(({ file }) => torchEvents(path.join(folder, file)));
    const hasKernels = events.some(({ cat }) => cat === 'kernel');
    assert.equal(timeline.devices.length > 0, hasKernels);
    assert.equal(timeline.spans.some((span) => span.busy_ms > 0 || span.idle_ms !== null), hasKernels);
    const hasDeviceMemory = events.some(({ name, args }) => name === '[memory]' && args['Device Type'] !== 0);
    const memory = rlinsight(`input.path=${folder}`, 'preset=memory');
    assert.equal(memory.code, hasDeviceMemory ? 0 : 1, memory.stderr);
    assert.equal(memory.stderr.includes('no device memory could be read'), !hasDeviceMemory, memory.stderr);
  },
};

const recordings = ({ folder, truth }) => (truth.captures ?? [truth]).map(({ file }) => path.join(folder, file));
const weightOf = (stacks) => sum(stacks.map(({ weight }) => weight));

const FLAME = {
  "self weights add up to the total, which is the recording's"(sample) {
    const { truth, summary: { flame } } = sample;
    assert.equal(flame.unit, sample.unit);
    assertNear(sum(flame.functions.map(({ self }) => self)), flame.total, 'self');
    for (const { name, self, total } of flame.functions) assertAscending(name, 0, self, total, flame.total);
    assertNear(flame.total, weightOf(recordings(sample).flatMap(sample.stacks)), 'the stacks');
    if (sample.total) assertNear(flame.total, sample.total(truth), "the producer's count");
  },

  'each function weighs what its stacks do'(sample) {
    const stacks = recordings(sample).flatMap(sample.stacks);
    // Other names lose a counter or an address, as ProfilerStep#2 and micro_batch0 do.
    const names = new Set(stacks.flatMap(({ frames }) => frames).filter((name) => /^[\w:]*[a-z_]$/i.test(name)));
    assert.ok(names.size > 3);
    for (const name of names) {
      const namesakes = sample.summary.flame.functions.filter((one) => one.name === name);
      assertNear(sum(namesakes.map(({ self }) => self)), weightOf(stacks.filter(({ frames }) => frames.at(-1) === name)), `self of ${name}`);
      if (namesakes.length > 1) continue;  // such as the `forward` of several files
      assertNear(namesakes[0]?.total ?? 0, weightOf(stacks.filter(({ frames }) => frames.includes(name))), `total of ${name}`);
    }
  },

  "the graph has the program's stages and calls"({ truth, run }) {
    const stacks = readers.rawStacks(path.join(run.out, 'flame.folded'));
    const stages = truth.stages ?? [];
    for (const stage of stages) assert.ok(stacks.some(({ frames }) => frames.includes(stage)), stage);
    // A stage's annotation stands between the function that opens it and that function's callees.
    const calls = stacks.map(({ frames }) => frames.filter((frame) => !stages.includes(frame)))
      .flatMap((frames) => frames.slice(1).map((callee, depth) => `${frames[depth]} > ${callee}`));
    // Without Kineto, torch leaves Python's functions out of a trace.
    const planted = Object.entries(truth.kineto === false ? {} : truth.calls ?? {})
      .flatMap(([caller, callees]) => callees.map((callee) => `${caller} > ${callee}`));
    assert.deepEqual(planted.filter((call) => !calls.includes(call)), []);
  },

  'the folded output reads back as the same graph'({ run, summary: { flame } }) {
    const folded = run.read('flame.folded');
    const again = analyze(folderWith({ 'again.folded': folded }), ['flame']);
    assert.equal(again.read('flame.folded'), folded);
    const { unit, functions } = again.summary().flame;
    assert.equal(unit, flame.unit);
    // Each line is rounded to a microsecond, which a function that took less may not survive.
    const tolerance = unit === 'ms' ? 0.0005 * folded.split('\n').length : 0;
    for (const { name, file, self, total } of flame.functions) {
      const same = functions.find((one) => one.name === name && one.file === file);
      assertNear(same?.self ?? 0, self, `self of ${name}`, tolerance);
      assertNear(same?.total ?? 0, total, `total of ${name}`, tolerance);
    }
  },
};

const HEATMAP = {
  'the loads are the saved tensors'({ truth, summary: { heatmap } }) {
    const table = (layers) => sorted(layers.map(({ step, role, rank, layer, loads }) => [step, role, rank, layer, loads]));
    assert.deepEqual(table(heatmap.layers), table(truth.layers));
  },

  'MaxVio follows from the loads'({ truth, summary: { heatmap } }) {
    const maxVio = ({ loads }) => (Math.max(...loads) * loads.length) / sum(loads) - 1;
    for (const layer of heatmap.layers) assertNear(layer.max_vio, maxVio(layer), `layer ${layer.layer}`, 1e-4);
    assertNear(heatmap.max_vio, Math.max(...truth.layers.map(maxVio)), 'the worst layer', 1e-4);
  },
};

const SEVERAL_VIEWS = {
  'a view gives the same alone as with the others': ({ folder, views, run }) => assertSameAloneAsTogether(folder, views, run),
};

const BY_VIEW = { timeline: TIMELINE, flame: FLAME, heatmap: HEATMAP };

function sampleIn(folder) {
  const truth = JSON.parse(fs.readFileSync(path.join(folder, 'truth.json'), 'utf8'));
  const kind = KINDS[truth.kind];
  let run;
  return {
    folder,
    truth,
    ...kind,
    get run() { return (run ??= analyze(folder, kind.views, 'pipeline.jobs=4')); },
    get summary() { return this.run.summary(); },
  };
}

const samples = filesBelow(SAMPLES).filter((file) => path.basename(file) === 'truth.json').map(path.dirname).map(sampleIn);

for (const sample of samples) {
  describe(path.relative(SAMPLES, sample.folder), () => {
    const checks = [EVERY_SAMPLE, ...sample.views.map((view) => BY_VIEW[view]), sample.views.length > 1 ? SEVERAL_VIEWS : {}];
    for (const [name, check] of checks.flatMap(Object.entries)) test(name, () => check(sample));
  });
}

test('every kind has a sample, and every recorded file is in one', () => {
  assert.deepEqual(new Set(samples.map(({ truth }) => truth.kind)), new Set(Object.keys(KINDS)));
  const checked = new Set(samples.flatMap(({ folder }) => filesBelow(folder)));
  const others = filesBelow(SAMPLES).filter((file) => !checked.has(file)).map((file) => path.relative(SAMPLES, file));
  assert.deepEqual(others.filter((file) => !/^(record\/|README\.md$|\.gitattributes$)/.test(file)), []);
});

test('every summary fits the schema', () => {
  assertFitsSchema(...samples.map(({ summary }) => summary));
});

test('on all samples at once, a view gives the same alone as with the others', () => {
  const views = Object.keys(BY_VIEW);
  assertSameAloneAsTogether(SAMPLES, views, analyze(SAMPLES, views));
});
