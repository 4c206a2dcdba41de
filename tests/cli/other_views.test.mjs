// The terminal's line that names the views that the input supports and that did not run.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { demo, folderWith, rlinsight, torchTrace } from "./harness.mjs";

const VIEWS = ["log", "timeline", "heatmap", "precision", "memory", "schedule", "flame"];
const viewsOf = (run) => VIEWS.filter((view) => view in run.summary());
const lineOf = (run) =>
  /^This input also supports the (.*) views?: run with (\S+)\nReport: /m.exec(run.stdout);

/** The views that the line names. Following it must give these, and those that ran. */
function suggested(...args) {
  const run = rlinsight(...args);
  assert.equal(run.code, 0, run.stderr);
  const line = lineOf(run);
  if (!line) return [];
  const others = line[1].split(/, | and /);
  const followed = rlinsight(...args, line[2]);
  assert.equal(followed.code, 0, followed.stderr);
  assert.deepEqual(viewsOf(followed).sort(), [...viewsOf(run), ...others].sort());
  assert.equal(lineOf(followed), null);
  return others;
}

const SMALL = [
  "--ranks=2",
  "--replicas=0",
  "--steps=1",
  "--stages=1",
  "--kernels=20",
  "--layers=1",
  "--experts=4",
];
const made = Object.fromEntries(
  ["log", "gmm", "msprobe", "memory", "pipeline", "stacks"].map((kind) => [
    kind,
    demo(kind, ...SMALL).folder,
  ]),
);

function traceWith(events, rank = 0) {
  const trace = JSON.parse(torchTrace(rank, 10));
  return JSON.stringify({ ...trace, traceEvents: [...trace.traceEvents, ...events] });
}
const traces = (...events) => folderWith({ "prof_rank-0.json": traceWith(events) });
const call = (cat, name) => ({ ph: "X", cat, name, pid: 0, tid: 1, ts: 1e6, dur: 500 });
const allocation = (type) => ({
  ph: "i",
  name: "[memory]",
  pid: 0,
  tid: 1,
  ts: 1e6 + 100,
  args: {
    "Device Type": type,
    "Device Id": 0,
    Addr: 64,
    Bytes: 512,
    "Total Allocated": 512,
    "Total Reserved": 1024,
  },
});

test("a default run names the views that would dig further into its traces, from its one reading", () => {
  assert.deepEqual(suggested(traces()), []);
  assert.deepEqual(suggested(traces(call("cuda_runtime", "cudaMalloc"), allocation(0))), []);
  assert.deepEqual(suggested(traces(call("python_function", "a.py(1): f"))), ["flame"]);
  assert.deepEqual(suggested(traces(allocation(1))), ["memory"]);
  const both = traces(call("cpu_op", "aten::mm"), allocation(1));
  assert.deepEqual(suggested(both, made.log), ["memory", "flame"]);
  assert.deepEqual(suggested(both, "preset=flame"), ["timeline", "memory"]);
  assert.equal(rlinsight(both).stderr.match(/reading /g).length, 1);
});

test("a view's key does not hide the files of the other views", () => {
  const plain = traces();
  assert.deepEqual(suggested(plain, made.log, "timeline.visualizer.type=csv"), ["log"]);
  assert.deepEqual(suggested(plain, made.log, "pipeline.views=log"), ["timeline"]);
  for (const [kind, view] of Object.entries({
    gmm: "heatmap",
    msprobe: "precision",
    memory: "memory",
    pipeline: "schedule",
    stacks: "flame",
  }))
    assert.ok(suggested(plain, made[kind], "preset=timeline").includes(view), kind);
});

test("files that would give nothing are not suggested", () => {
  const folder = folderWith({
    "prof_rank-0.json": traceWith([]),
    "prof_rank-1.json": traceWith([call("cpu_op", "aten::mm"), allocation(1)], 1),
    "pip.log": "Successfully installed torch\n",
    "empty.folded": "",
    "rank1.folded": "main (a.py:1);work (a.py:2) 5\n",
    "config.yaml": "trainer:\n  epochs: 1\n",
    "step0/rank0/dump.json": JSON.stringify({ task: "structure", level: "L0", data: {} }),
  });
  assert.deepEqual(suggested(folder, "preset=timeline", "input.rank_list=0"), []);
});

test("the baseline's files are not suggested, and a baseline need not have the suggested view", () => {
  const rich = traces(call("cpu_op", "aten::mm"), allocation(1));
  fs.cpSync(made.log, path.join(rich, "logs"), { recursive: true });
  assert.deepEqual(suggested(traces(), `baseline.path=${rich}`, "preset=timeline"), []);
  const limit = "baseline.max_regression_pct=5";
  assert.deepEqual(suggested(rich, `baseline.path=${traces()}`, limit, "preset=timeline"), [
    "log",
    "memory",
    "flame",
  ]);
  const plain = traces();
  assert.deepEqual(suggested(plain, made.log, `baseline.path=${made.log}`, limit, "preset=log"), [
    "timeline",
  ]);
  assert.deepEqual(suggested(plain, made.stacks, `baseline.path=${made.stacks}`, "preset=flame"), [
    "timeline",
  ]);
});

test("a YAML file of numbers that is named beside stacks is not read as stacks", () => {
  const folder = folderWith({ "rank0.folded": "main;pack 60\n", "times.yaml": "fwd_time: 1000\nbwd_time: 1000\nname: a\n" });
  const run = rlinsight(`input.path=[${folder}/rank0.folded,${folder}/times.yaml]`, "preset=flame");
  assert.equal(run.summary().flame.total, 60);
});
