import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { assertFitsSchema, build, demo, folderWith, heavy, rlinsight, root, torchTrace } from "./harness.mjs";

const { folder, truth } = demo(
  "msprobe",
  "--ranks",
  "4",
  "--steps",
  "2",
  "--kernels",
  "60",
  "--slow-rank",
  "2",
);
const pair = [`input.path=${folder}/run`, `baseline.path=${folder}/baseline`];
const place = ({ op, step, stage, rank }) => ({ op, step, stage, rank });
const codes = (run) => run.summary().diagnostics.map(({ code }) => code);
const soundDump = fs.readFileSync(`${folder}/baseline/step_1/actor_update/step0/rank0/dump.json`, "utf8");

test("names the planted overflow and divergence, with no view named", () => {
  const run = rlinsight(...pair);
  assert.equal(run.code, 0, run.stderr);
  const { precision, findings, diagnostics } = run.summary();
  assert.deepEqual(place(precision.first_non_finite), truth.first_non_finite);
  assert.deepEqual(place(precision.first_divergence), truth.first_divergence);
  const origins = precision.dumps.flatMap((dump) => dump.first_non_finite?.origin ?? []);
  assert.deepEqual(origins, ["received", "received", "made", "received"]);
  assert.deepEqual(
    findings.map(({ kind, rank }) => [kind, rank]),
    [
      ["precision", 2],
      ["precision", 2],
    ],
  );
  assert.deepEqual(diagnostics, []);
  assertFitsSchema(run.summary());
  for (const text of [run.stdout, run.read("summary.md").replaceAll("\\", "")])
    assert.ok(text.split("Findings")[0].includes(`The first is ${truth.first_divergence.op}`), text);
  for (const row of run.stdout.match(/^ {2}step .*/gm)) assert.ok(row.length <= 110, row);
  assert.match(run.read("index.html"), /precision\.html/);
});

test("gates pass on rounding and fresh memory, and fail on a fault", heavy, () => {
  const gates =
    "gate.rules=['precision.first_non_finite==null','precision.first_divergence==null','precision.divergent_ops==0']";
  const healthy = demo("msprobe", "--healthy", "--ranks", "2").folder;
  assert.equal(rlinsight(`input.path=${healthy}/run`, `baseline.path=${healthy}/baseline`, gates).code, 0);
  const faulty = rlinsight(...pair, gates);
  assert.equal(faulty.code, 3);
  assert.deepEqual(
    faulty.summary().gates.map(({ passed }) => passed),
    [false, false, false],
  );
  const uncompared = rlinsight(`input.path=${healthy}/run`, gates);
  assert.deepEqual(
    uncompared.summary().gates.map(({ passed }) => passed),
    [true, false, false],
  );
});

test("filters choose dumps, and a path inside the layout keeps its place", () => {
  const chosen = rlinsight(
    ...pair,
    "input.rank_list=1",
    "precision.parser.step=2",
    "precision.parser.role=update_actor",
  );
  assert.deepEqual(
    chosen.summary().precision.dumps.map(({ file }) => file),
    ["step_2/actor_update/step0/rank1/dump.json"],
  );
  const inside = rlinsight(`input.path=${folder}/run/step_2/actor_update/step0/rank2/dump.json`, pair[1]);
  assert.deepEqual(place(inside.summary().precision.first_divergence), truth.first_divergence);
  const none = rlinsight(...pair, "precision.parser.step=9");
  assert.equal(none.code, 1);
  assert.match(none.stderr, /precision\.parser\.step/);
});

test("a dump that only the baseline has is named, unless a filter left it out", () => {
  const run = folderWith({ "step0/rank0/dump.json": soundDump });
  const baseline = folderWith({ "step0/rank0/dump.json": soundDump, "step0/rank1/dump.json": soundDump });
  const paths = [`input.path=${run}`, `baseline.path=${baseline}`, "preset=precision"];
  const [warning] = rlinsight(...paths).summary().diagnostics;
  assert.equal(warning.code, "not_compared");
  assert.match(warning.message, /1 dump of the baseline: step0\/rank1\/dump\.json/);
  assert.deepEqual(codes(rlinsight(...paths, "input.rank_list=0")), []);
});

test("no gate passes on a stage, step, rank or part of a dump that was not checked", () => {
  const dumps = (places, changed = {}) =>
    folderWith({ ...Object.fromEntries(places.map((one) => [`${one}/dump.json`, soundDump])), ...changed });
  const whole = [
    "step_1/actor_update/rank0",
    "step_1/actor_update/rank1",
    "step_1/ref/rank0",
    "step_2/actor_update/rank0",
    "step_2/actor_update/rank1",
    "step_2/ref/rank0",
  ];
  const without = (part) => whole.filter((one) => !one.includes(part));
  const summaries = [];
  const passes = (input, ...args) => {
    const gates =
      "gate.rules=['precision.first_non_finite==null','precision.first_divergence==null','precision.dumps.divergent_ops<=0']";
    const summary = rlinsight(`input.path=${input}`, "input.allow_partial=true", gates, ...args).summary();
    summaries.push(summary);
    return summary.gates.map(({ passed }) => passed);
  };
  const baseline = `baseline.path=${dumps(whole)}`;
  assert.deepEqual(passes(dumps(whole), baseline), [true, true, true]);
  for (const part of ["ref", "step_2", "rank1"]) {
    assert.deepEqual(passes(dumps(without(part)), baseline), [false, false, false], part);
    assert.deepEqual(
      passes(dumps(whole), `baseline.path=${dumps(without(part))}`),
      [true, false, false],
      part,
    );
  }
  assert.deepEqual(passes(dumps(without("ref")), baseline, "precision.parser.role=actor_update"), [
    true,
    true,
    true,
  ]);
  assert.deepEqual(passes(dumps(without("step_2")), baseline, "precision.parser.step=1,2"), [
    false,
    false,
    false,
  ]);
  const half = soundDump.slice(0, soundDump.indexOf('"Torch.matmul.0.forward"'));
  for (const [text, finite] of [
    [half, false],
    [half.replace(/,\s*$/, "}}"), true],
    ['{"data": {}}', false],
  ])
    assert.deepEqual(passes(dumps(whole, { [`${whole[0]}/dump.json`]: text }), baseline), [
      finite,
      false,
      false,
    ]);
  assert.equal(passes(dumps(whole))[0], true);
  for (const part of ["step_2/ref", "step_2/actor_update/rank1"])
    assert.equal(passes(dumps(without(part)))[0], false, part);
  assert.equal(passes(dumps(without("ref")), "precision.parser.role=[ref,actor_update]")[0], false);
  assertFitsSchema(...summaries);
});

test("a damaged dump is named, costs only itself, and gives exit code 4", () => {
  const input = folderWith({
    "step0/rank0/dump.json": soundDump,
    "step0/rank1/dump.json": soundDump.slice(0, soundDump.indexOf('"Torch.matmul.0.forward"') + 50),
    "step0/rank2/dump.json": "",
  });
  const run = rlinsight(`input.path=${input}`, "preset=precision");
  assert.equal(run.code, 4);
  const losses = run.summary().diagnostics.map(({ code, file }) => `${code} ${file}`);
  assert.deepEqual(losses, ["cut_file step0/rank1/dump.json", "empty_file step0/rank2/dump.json"]);
  assert.deepEqual(
    run.summary().precision.dumps.map(({ ops }) => ops),
    [soundDump.match(/\.forward"/g).length, 4],
  );
  assert.equal(rlinsight(`input.path=${input}/step0/rank0`, `baseline.path=${input}/step0/rank1`).code, 4);
});

test("a baseline meant for the timeline fails only a run of the precision view alone", () => {
  const input = `input.path=${folderWith({ "step0/rank0/dump.json": soundDump, "e2e/a.json": torchTrace(0, 5) })}`;
  const baseline = `baseline.path=${rlinsight(input).out}/summary.json`;
  const mixed = rlinsight(input, baseline);
  assert.equal(mixed.code, 0, mixed.stderr);
  assert.ok(mixed.summary().baseline && codes(mixed).includes("not_compared"));
  const alone = rlinsight(input, baseline, "preset=precision");
  assert.equal(alone.code, 1);
  assert.match(alone.stderr, /no msprobe dump/);
});

test("a dump that was saved again with sorted keys gets a warning", () => {
  const dump = JSON.parse(soundDump.replaceAll("NaN", "null"));
  const data = Object.fromEntries(Object.entries(dump.data).sort(([a], [b]) => (a < b ? -1 : 1)));
  const run = rlinsight(`input.path=${folderWith({ "dump.json": JSON.stringify({ ...dump, data }) })}`);
  assert.deepEqual(codes(run), ["sorted_ops"]);
});

test("another program's dump.json is passed over in silence", () => {
  const run = rlinsight(
    `input.path=${folderWith({ "dump.json": '{"users": []}', "e2e/a.json": torchTrace(0, 5) })}`,
  );
  assert.equal(run.code, 0);
  assert.equal(run.summary().precision, undefined);
  assert.doesNotMatch(run.stderr, /dump/);
});

test("a large run folds its page, says so, and has the same bytes for any number of threads", heavy, () => {
  const large = demo("msprobe", "--ranks", "3", "--steps", "1", "--stages", "1", "--kernels", "8000").folder;
  const [one, four] = [1, 4].map((jobs) =>
    rlinsight(`input.path=${large}/run`, `baseline.path=${large}/baseline`, `pipeline.jobs=${jobs}`),
  );
  assert.deepEqual(codes(one), ["ops_folded"]);
  for (const name of ["precision.html", "summary.json"]) assert.ok(one.read(name) === four.read(name), name);
});

test("the example script runs on its own demo, and on paths with commas", () => {
  const example = (variables) => {
    const out = folderWith();
    const env = { ...process.env, RLINSIGHT_BUILD: build, OUTPUT_PATH: out, ...variables };
    const run = spawnSync("bash", [path.join(root, "examples/precision_exec.sh")], { env, encoding: "utf8" });
    assert.equal(run.status, 0, run.stderr);
    return JSON.parse(fs.readFileSync(path.join(out, "summary.json"), "utf8")).precision;
  };
  const shown = example({ STEP: "3", ROLE: "actor_update" });
  assert.ok(shown.synthetic && shown.first_divergence && shown.dumps.length === 8);
  const own = `${folderWith({ "a,b/dump.json": soundDump })}/a,b`;
  assert.equal(example({ PRECISION_DATA_PATH: own, BASELINE_PATH: own }).divergent_ops, 0);
});
