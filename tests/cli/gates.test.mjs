import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { assertFitsSchema, build, demo, folderWith, heavy, rlinsight, root, torchTrace } from './harness.mjs';

const runOf = (ms, stage = 'actor_update') => folderWith({ [`${stage}/prof_rank-0.json`]: torchTrace(0, ms) });

test('each format of the demo names the planted culprits in every output', heavy, () => {
  const summaries = [];
  for (const kind of ['torch', 'mstx', 'nvtx']) {
    const { folder, truth } = demo(kind, '--slow-rank', '5');
    const run = rlinsight(`input.path=${folder}`);
    const culprits = new Set(run.summary().findings.map((one) => `${one.kind} ${one.rank ?? one.replica}`));
    assert.deepEqual([...culprits].sort(), [`long_tail ${truth.tail_replica}`, 'straggler 5'], kind);
    for (const text of [run.stdout, run.read('summary.md')]) assert.match(text, /Rank 5 holds up actor_update in all 3 steps/);
    summaries.push(run.summary());
    assert.deepEqual(rlinsight(`input.path=${demo(kind, '--healthy').folder}`).summary().findings, [], kind);
  }
  assertFitsSchema(...summaries);
});

test('a failed gate exits 3 even when input was lost, and says metric, value and limit', () => {
  const folder = folderWith({ 'actor_update/prof_rank-0.json': torchTrace(0, 30), 'actor_update/prof_rank-1.json': '' });
  const run = rlinsight(`input.path=${folder}`, "gate.rules=['timeline.spans[rank=0,step=1].busy_ms<=25','timeline.spans.#==1']");
  assert.equal(run.code, 3);
  assert.match(run.stderr, /busy_ms is 30, but must be at most 25/);
  assert.deepEqual(run.summary().gates.map((gate) => [gate.value, gate.passed]), [[30, false], [1, true]]);
  assert.match(run.read('summary.md'), /Gates: 1 of 2 failed/);
  assertFitsSchema(run.summary());
});

test('wrong gate settings are refused before any profile is read', () => {
  for (const [setting, code] of [["gate.rules=['timeline.wall_ms<=5s']", 2], ['baseline.max_regression_pct=5', 2], ['baseline.path=/nowhere', 1]]) {
    const run = rlinsight(`input.path=${runOf(30)}`, setting);
    assert.equal(run.code, code);
    assert.doesNotMatch(run.stderr, /reading/);
  }
});

test('a summary, its folder and the profiles are the same baseline, under an old stage name', () => {
  const profiles = runOf(100, 'update_actor');
  const stored = rlinsight(`input.path=${profiles}`).out;
  const summaries = [];
  for (const baseline of [profiles, stored, path.join(stored, 'summary.json')]) {
    const run = rlinsight(`input.path=${runOf(130)}`, `baseline.path=${baseline}`, 'baseline.max_regression_pct=10');
    assert.equal(run.code, 3);
    const summary = run.summary();
    assert.deepEqual(summary.baseline.stages, { actor_update: { baseline_ms: 100, current_ms: 130, delta_ms: 30, delta_pct: 30, comparable: true, regressed: true } });
    assert.deepEqual(summary.baseline.kernels.map((kernel) => [kernel.name, kernel.delta_ms]), [['gemm', 30]]);
    summaries.push(summary);
  }
  assertFitsSchema(...summaries);
});

test('a baseline that cannot be compared never passes', () => {
  const compare = (baseline) => rlinsight(`input.path=${runOf(30)}`, `baseline.path=${baseline}`, 'baseline.max_regression_pct=10');
  assert.equal(compare(runOf(30, 'critic_update')).code, 3);
  assert.equal(compare(folderWith()).code, 1);
  assert.match(compare(folderWith({ 'summary.json': '{"format": 1, "timel' })).stderr, /summary\.json as a baseline: it is damaged/);
});

// The fixture stands for what users have stored. Never regenerate it; add another for a new format.
test('the frozen format-1 summary is still valid, and still a whole baseline', () => {
  const fixture = path.join(root, 'tests/fixtures/summary_format_1.json');
  const frozen = JSON.parse(fs.readFileSync(fixture, 'utf8'));
  assertFitsSchema(frozen);
  const { baseline } = rlinsight(`input.path=${runOf(30)}`, `baseline.path=${fixture}`).summary();
  for (const [name, stage] of Object.entries(frozen.timeline.stages)) {
    assert.ok(Math.abs(baseline.stages[name].baseline_ms - stage.per_step_ms) < 2e-6, name);
  }
  const largest = frozen.timeline.kernels.find((kernel) => kernel.stage === 'actor_update');
  assert.equal(baseline.kernels.find((kernel) => kernel.name === largest.name).baseline_ms, largest.per_step_ms);
});

test('ci_gate.sh fails the slow demo, passes an unchanged run, and fills the job summary', heavy, () => {
  const cwd = folderWith();
  const gate = (env) => spawnSync('bash', [path.join(root, 'examples/ci_gate.sh')], {
    cwd, env: { PATH: process.env.PATH, RLINSIGHT_BUILD: build, GITHUB_STEP_SUMMARY: 'job.md', ...env } }).status;
  assert.equal(gate({}), 3);
  const twoRanks = folderWith({ 'actor_update/prof_rank-0.json': torchTrace(0, 30), 'actor_update/prof_rank-1.json': torchTrace(1, 30) });
  assert.equal(gate({ PROFILE_PATH: twoRanks, BASELINE_PATH: twoRanks }), 0);
  assert.match(fs.readFileSync(path.join(cwd, 'job.md'), 'utf8'), /Gates: 2 of 2 failed[^]*Gates: all passed/);
});
