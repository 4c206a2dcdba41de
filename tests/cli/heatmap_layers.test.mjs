// Which layer a routing belongs to, in synthetic dumps of several micro-batches.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { assertFitsSchema, folderWith, rlinsight } from './harness.mjs';
import { tensor, torchSave } from './torch_files.mjs';

// Two layers and two micro-batches of 100 tokens, without a likeness. Only expert 3 of layer 1 is dead.
const FIRST = [[0, 10, 20, 70], [50, 50, 0, 0]];
const SECOND = [[60, 0, 30, 10], [0, 10, 90, 0]];
const SUMS = [[60, 10, 50, 80], [50, 60, 90, 0]];

const int = (value) => ({ type: 'int', value });
const moduleKey = (layer, batch, tail = 'mlp.Moe') => `Module.model.layers.${layer}.${tail}.forward.${batch}`;

// `passes` holds each micro-batch's loads by layer. The options say what else the dump shows.
function dump(passes, { place = 'step_1/actor_compute_log_prob/step0/rank0', before, after, parent, weights, backward } = {}) {
  const [data, construct] = [{}, {}];
  let calls = 0;
  const record = (loads, more = {}, weight = null) => {
    const key = `NPU.npu_grouped_matmul.${calls++}.forward`;
    data[key] = { input_args: [null, [weight]], input_kwargs: { group_list: loads.map(int), group_list_type: int(1), ...more } };
    return key;
  };
  for (const [batch, layers] of passes.entries()) {
    for (const [layer, loads] of layers.entries()) {
      for (const key of before?.(layer, batch) ?? []) data[key] = {};
      for (const call of [0, 1])
        construct[record(loads, {}, weights && { shape: [4], Max: weights(layer, batch) + call / 2 })] = parent?.(layer, batch);
      for (const key of after?.(layer, batch) ?? []) data[key] = {};
    }
    for (const loads of backward?.(batch) ?? []) for (const type of [0, 2, 0, 2]) record(loads, { group_type: int(type) });
  }
  return { [`${place}/dump.json`]: JSON.stringify({ task: 'tensor', level: 'mix', data }), [`${place}/construct.json`]: JSON.stringify(construct) };
}

const run = (files, ...args) => rlinsight(`input.path=${folderWith(files)}`, 'preset=heatmap', 'heatmap.visualizer.dpi=30', ...args);

function assertLayers(files, source, loads, ...args) {
  const summary = run(files, ...args).summary();
  assert.deepEqual(summary.heatmap.layers.map((one) => [one.layer_source, one.loads]), loads.map((one) => [source, one]));
  assert.deepEqual(summary.diagnostics, []);
  return summary;
}

test("module names give the model's own layer numbers, wherever msprobe records them", () => {
  const nested = (layer, batch) => [moduleKey(layer + 1, batch), moduleKey(layer + 1, batch, 'mlp.experts.Experts')];
  const single = (layer, batch) => [moduleKey(layer + 1, batch)];
  const summaries = [];
  for (const shown of [
    { parent: (layer, batch) => moduleKey(layer + 1, batch) },
    { parent: (layer, batch) => [moduleKey(layer + 1, batch), batch] },
    { before: nested },
    { after: (...place) => nested(...place).reverse() },
    { before: single },
    { after: single },
  ]) {
    const summary = assertLayers(dump([FIRST, SECOND], shown), 'module_names', SUMS);
    assert.deepEqual(summary.heatmap.layers.map((one) => [one.layer, one.micro_batches]), [[1, 2], [2, 2]]);
    assert.deepEqual(summary.heatmap.dead.map((one) => [one.layer, one.expert]), [[2, 3]]);
    summaries.push(summary);
  }
  assertFitsSchema(...summaries);
});

test('weights tell the layers, also across an optimizer step', () => {
  assertLayers(dump([FIRST, SECOND], { weights: (layer) => layer }), 'weights', SUMS);
  assertLayers(dump([[...FIRST, ...SECOND]], { weights: (layer) => layer }), 'weights', [...FIRST, ...SECOND]);
  const stepped = { weights: (layer, batch) => layer + 10 * batch, backward: (batch) => [...[FIRST, SECOND][batch]].reverse() };
  assertLayers(dump([FIRST, SECOND], stepped), 'weights', SUMS);
});

test('the first backward pass tells the layers, also in a pipeline, and for the other stages too', () => {
  const pipelined = (batch) => (batch === 1 ? [FIRST[1], FIRST[0], SECOND[1], SECOND[0]] : []);
  const training = dump([FIRST, SECOND], { place: 'step_1/actor_update/step0/rank0', backward: pipelined });
  const { layers } = run({ ...training, ...dump([FIRST, SECOND]) }).summary().heatmap;
  assert.deepEqual(layers.map((one) => one.loads), [...SUMS, ...SUMS]);
  assert.deepEqual(layers.map((one) => one.layer_source), ['other_dumps', 'other_dumps', 'backward', 'backward']);
});

test('numbers of tokens, and loads that repeat, tell the layers', () => {
  const longer = SECOND.map((loads) => loads.map((load) => 2 * load));
  assertLayers(dump([FIRST, longer]), 'tokens', [[120, 10, 80, 90], [50, 70, 180, 0]]);
  assertLayers(dump([FIRST, [[2, 8, 25, 65], [45, 52, 3, 0]]]), 'loads', [[2, 18, 45, 135], [95, 102, 3, 0]]);
  const alike = [FIRST, [[2, 8, 25, 65], [45, 52, 3, 0]]];
  const inPairs = [...alike, ...alike.map((layers) => layers.map((loads) => loads.map((load) => 2 * load)))];
  assertLayers(dump(inPairs), 'loads', [[6, 54, 135, 405], [285, 306, 9, 0]]);
});

test('where nothing shows the layers, no expert is dead until the key gives them', () => {
  for (const files of [dump([FIRST, SECOND]), dump([FIRST, SECOND], { weights: () => 1 })]) {
    const guessed = run(files, "gate.rules=['heatmap.dead_experts==0']");
    const { heatmap, diagnostics, findings } = guessed.summary();
    assert.deepEqual([guessed.code, heatmap.dead_experts, heatmap.dead], [3, null, []]);
    assert.deepEqual(diagnostics.map(({ code }) => code), ['layers_unknown']);
    assert.match(findings[0].message, /layer numbers are a guess/);
    assert.equal(assertLayers(files, 'key', SUMS, 'heatmap.parser.layers=2').heatmap.dead_experts, 1);
    assert.match(run(files, 'heatmap.parser.layers=3').stderr, /4 routings are no multiple/);
  }
});

test('a sum says how many ranks it has, and what it lost makes no expert dead', () => {
  const file = (rank, call) => `step_1/ref/step0/rank${rank}/dump_tensor_data/MindSpeed.npu_gmm_v2.${call}.forward.kwargs.group_list.pt`;
  const files = {};
  for (const rank of [0, 1, 2]) {
    files[file(rank, 0)] = torchSave(tensor([900, 50, 50, 0]));
    files[file(rank, 1)] = torchSave(tensor([240, 260, 250, 250]));
  }
  for (const [lost, dumps] of [[[0], [2, 3]], [[0, 1], [2, 2]]]) {
    const result = run({ ...files, ...Object.fromEntries(lost.map((call) => [file(2, call), ''])) });
    const { heatmap, findings } = result.summary();
    assert.match(findings[0].message, /summed over 2 of 3 ranks \(1,800 of 2,000/);
    assert.deepEqual([heatmap.sums[0].dumps_by_layer, heatmap.dead_experts], [dumps, null]);
  }
});

test("an SGLang rank that records only its own experts is measured among them", () => {
  const record = (counts) => torchSave({ records: [{ global_physical_count: tensor([counts]) }], last_physical_to_logical_map: tensor([[0, 1, 2, 3]]) });
  const second = { 'expert_distribution_recorder_1.5_1.pt': record([0, 0, 300, 100]) };
  const both = run({ 'expert_distribution_recorder_1.5_0.pt': record([200, 200, 0, 0]), ...second }).summary().heatmap;
  assert.deepEqual([both.layers.map((one) => one.max_vio), both.sums[0].max_vio, both.dead_experts], [[0, 0.5], 0.5, 0]);
  const alone = run(second).summary();
  assert.deepEqual([alone.heatmap.sums[0].max_vio, alone.heatmap.dead, alone.findings], [0.5, [], []]);
});

test('pipeline stages that each count from 0 are not summed as the same layers', () => {
  const place = (rank) => `step_1/actor_compute_log_prob/step0/rank${rank}`;
  const stage = (rank, loads, before) => dump([loads], { place: place(rank), before, parent: (layer) => moduleKey(layer, 0) });
  const receives = (layer) => (layer === 0 ? ['Distributed.batch_isend_irecv.0.forward'] : []);
  const { heatmap, diagnostics } = run({ ...stage(0, FIRST), ...stage(1, SECOND, receives) }).summary();
  assert.deepEqual(diagnostics.map((one) => one.code), ['local_layers']);
  // In a sum, the other stage's tokens would hide all but one of them.
  assert.equal(heatmap.dead_experts, [...FIRST, ...SECOND].flat().filter((load) => load === 0).length);
  assert.equal(run({ ...stage(0, FIRST, receives), ...stage(1, SECOND, receives) }).summary().heatmap.dead_experts, 1);
});

test('a compressed construct.json is read to its end', () => {
  const files = Object.entries(dump([FIRST, SECOND], { parent: moduleKey }));
  assertLayers(Object.fromEntries(files.map(([name, text]) => [`${name}.gz`, gzipSync(text)])), 'module_names', SUMS);
});
