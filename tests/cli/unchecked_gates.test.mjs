// A gate that has checked nothing never passes.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { demo, filesBelow, folderWith, rlinsight, root, torchTrace } from './harness.mjs';

/** Two equal ranks, with the milliseconds of each stage. */
const runOf = (stages, ranks = [0, 1]) => folderWith(Object.fromEntries(Object.entries(stages).flatMap(([stage, ms], index) =>
  ranks.map((rank) => [`${stage}/prof_rank-${rank}.json`, torchTrace(rank, ms, 1000 + 100 * index)]))));
const whole = runOf({ compute_log_prob: 100, update_actor: 100 });
const gated = (input, rule, ...args) => rlinsight(`input.path=${input}`, `gate.rules=['${rule}']`, ...args);

test('a word that no summary can hold is wrong usage, with the right one', () => {
  for (const [rule, hint] of [
    ['findings[kind=stragler].#==0', 'Did you mean straggler?'],
    ['findings[kind=Straggler].#==0', 'Did you mean straggler?'],
    ['findings.kind!=longtail', 'Did you mean long_tail?'],
    ['findings[knd=straggler].#==0', 'Did you mean kind?'],
    ['findings[stage=update_actor].#==0', 'Write its stage, actor_update'],
    ['findings[rank=one].#==0', 'Its type is integer or null'],
    ['diagnostics[code=cutfile].#==0', 'Did you mean cut_file?'],
    ['diagnostics[severity=error].#==0', 'It can be note, warning, loss'],
    ['timeline.stages.*[bound=idel].#==0', 'Did you mean idle?'],
  ]) {
    const run = gated(whole, rule);
    assert.deepEqual([run.code, run.stderr.includes(hint), run.stderr.includes('reading')], [2, true, false], run.stderr);
  }
});

test('a rule on what the run did not look at fails, and says why', () => {
  for (const [input, rule, cause] of [
    [whole, 'findings[kind=memory].#==0', 'the log or memory view did not run'],
    [whole, 'findings[kind=long_tail].#==0', 'no rollout was recorded'],
    [whole, 'findings[kind=regression].#==0', 'no baseline.path'],
    [whole, 'findings[kind=straggler,stage=critic_update].#==0', 'this run has no stage critic_update'],
    [whole, 'findings[rank=2].#==0', 'this run has no rank 2'],
    [whole, 'timeline.spans[stage=actor_updte].#==0', 'the nearest is actor_update'],
    [whole, 'timeline.kernels[name=GEMM].#==0', 'the nearest is gemm'],
    [folderWith({ 'trace.json': torchTrace(0, 5).replace('kernel', 'cpu_op') }), 'timeline.spans.exposed_comm_ms<=5', 'no device work'],
    [runOf({ update_actor: 100 }, [0]), 'findings[kind=straggler].#==0', 'no two peer ranks'],
  ]) {
    const run = gated(input, rule);
    const [gate] = run.summary().gates;
    assert.deepEqual([run.code, gate.value, gate.message.includes(cause)], [3, null, true], gate.message);
  }
});

test('a rule on what it did look at passes', () => {
  for (const rule of ['findings.#==0', 'findings[kind=straggler,stage=actor_update,rank=1].#==0', 'findings[kind=idle_gap].#==0',
    'timeline.spans[stage=critic_update].#==0', 'timeline.spans[rank=1.0].#==2', 'diagnostics[code=cut_file].#==0']) {
    assert.equal(gated(whole, rule).code, 0, rule);
  }
});

test('the schema has every code and kind that the sources declare', () => {
  const { diagnostics, findings } = JSON.parse(fs.readFileSync(path.join(root, 'docs/summary.schema.json'), 'utf8')).properties;
  const headers = ['include', 'src'].flatMap((folder) => filesBelow(path.join(root, folder))).filter((file) => /\/(problems|findings)\.h$/.test(file));
  const text = headers.map((file) => fs.readFileSync(file, 'utf8')).join('');
  const declared = (type) => [...new Set([...text.matchAll(new RegExp(`${type} k\\w+\\{\\s*"(\\w+)"`, 'g'))].map((match) => match[1]))].sort();
  assert.deepEqual(diagnostics.items.properties.code.examples, declared('Problem'));
  assert.deepEqual(findings.items.properties.kind.examples, declared('FindingKind'));
});

test('a misspelt role is wrong usage in every view, and a known stage that is absent is not', () => {
  const small = (kind) => demo(kind, '--ranks=2', '--steps=1', '--kernels=12', '--healthy').folder;
  for (const [view, input] of [['timeline', whole], ['flame', small('torch')], ['memory', small('memory')], ['heatmap', small('gmm')],
    ['precision', small('msprobe')], ['schedule', path.join(root, 'examples/pp_simulation.yaml')]]) {
    const run = rlinsight(`input.path=${input}`, `${view}.parser.role=actor_update,actor_updte`);
    assert.equal(run.code, 2, view);
    assert.match(run.stderr, /actor_updte is neither in the input nor a known stage\. Did you mean actor_update\?/);
  }
  assert.equal(rlinsight(`input.path=${whole}`, 'timeline.parser.role=actor_update,critic_update').code, 0);
});

test("a run that lacks a stage of the baseline fails, unless a filter leaves it out", () => {
  const stored = rlinsight(`input.path=${whole}`).out;
  const crashed = runOf({ compute_log_prob: 100 });
  const compare = (input, ...args) => rlinsight(`input.path=${input}`, `baseline.path=${stored}`, 'baseline.max_regression_pct=5', ...args);
  assert.match(compare(crashed).summary().gates[0].message, /actor_update is in the baseline and not in this run/);
  assert.equal(compare(crashed).code, 3);
  for (const rule of ['findings.#==0', 'findings[kind=regression].#==0', 'baseline.step.delta_pct<=5', 'baseline.stages.*.regressed==false'])
    assert.equal(gated(crashed, rule, `baseline.path=${stored}`).code, 3, rule);
  for (const input of [crashed, whole]) assert.equal(compare(input, 'timeline.parser.role=compute_log_prob').code, 0);
});

test('a last step that ends early is named, and does not shorten the mean step', () => {
  const files = (steps) => folderWith(Object.fromEntries(steps.flatMap((stages, step) => stages.map((stage, index) =>
    [`actor_${stage}_step${step + 1}_rank0-of-1_pid7_2026.json`, torchTrace(0, 100, 1000 * (step + 1) + 100 * index)]))));
  const both = ['compute-log-prob', 'update-actor'];
  const crashed = files([both, both, both.slice(0, 1)]);
  const run = rlinsight(`input.path=${crashed}`, `baseline.path=${files([both, both])}`);
  assert.match(run.stderr, /step 3, the last, has no actor_update/);
  assert.equal(run.summary().baseline.step.delta_ms, 0);
  assert.equal(rlinsight(`input.path=${crashed}`, `baseline.path=${run.out}`).summary().baseline.step.baseline_ms, 200);
});

test('a limit on regressions needs a timeline', () => {
  const stacks = folderWith({ 'stacks.txt': 'main (a.py:1);work (a.py:2) 7\n' });
  const limited = (...args) => rlinsight(`input.path=${stacks}`, `baseline.path=${whole}`, 'baseline.max_regression_pct=5', ...args).code;
  assert.deepEqual([limited(), limited('preset=memory')], [3, 2]);
});

test('without a limit, a stage that is a quarter slower is a finding, and nothing fails', () => {
  const run = rlinsight(`input.path=${runOf({ compute_log_prob: 104, update_actor: 125 })}`, `baseline.path=${whole}`);
  assert.equal(run.code, 0);
  assert.deepEqual(run.summary().findings.map((one) => [one.kind, one.stage, one.cost_ms]), [['regression', 'actor_update', 25]]);
  const longer = rlinsight(`input.path=${whole}`, `baseline.path=${runOf({ compute_log_prob: 100 })}`).summary().findings;
  assert.deepEqual(longer.map((one) => [one.kind, one.stage, one.cost_ms]), [['regression', null, 100]]);
  assert.match(longer[0].message, /only this run has actor_update/);
});

test("a rule on precision findings fails when a stage's dumps are missing", () => {
  const dumps = () => demo('msprobe', '--ranks=2', '--steps=1', '--healthy').folder;
  const [baseline, run] = [dumps(), dumps()];
  const check = () => gated(run, 'findings[kind=precision].#==0', `baseline.path=${baseline}`).code;
  assert.equal(check(), 0);
  for (const file of filesBelow(run).filter((one) => one.includes('actor_update'))) fs.rmSync(file);
  assert.equal(check(), 3);
});
