// rlinsight-mpi under a real mpirun. The expected bytes are those of one thread with all files in one folder.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import zlib from "node:zlib";

import { build, demo, folderWith, rlinsight, root, torchTrace } from "./harness.mjs";
import { assertSameFiles, dealOut, loopback, mpirun, namesBelow, onNodes, program } from "./mpirun.mjs";

const SMALL = ["--ranks=4", "--replicas=2", "--steps=2", "--kernels=40"];
const eachFile = (name) => name;
const upTo = (pattern) => (name) => pattern.exec(name)?.[0] ?? name;
const TIMELINE = [
  "timeline.visualizer.type=[html,png,csv,perfetto,sqlite]",
  "timeline.what_if=['kernel:a=0.5+comm=2','rank:1=median']",
];

const VIEWS = [
  {
    name: "a torch timeline and its flame graph",
    kind: "torch",
    unit: eachFile,
    keys: ["preset=[timeline,flame]", ...TIMELINE],
  },
  { name: "an Ascend timeline", kind: "mstx", unit: upTo(/.*_ascend_pt/), keys: TIMELINE },
  { name: "an Nsight timeline", kind: "nvtx", unit: eachFile, keys: TIMELINE },
  { name: "expert loads", kind: "gmm", options: ["--layers=2"], unit: upTo(/.*\/rank\d+/), keys: [] },
  {
    name: "precision",
    kind: "msprobe",
    input: "run/run",
    unit: upTo(/.*\/rank\d+/),
    keys: [],
    baseline: "run/baseline",
  },
  { name: "memory", kind: "memory", unit: upTo(/.*_ascend_pt/), keys: [] },
  { name: "pipeline schedules", kind: "pipeline", unit: eachFile, keys: [] },
  { name: "a log", kind: "log", unit: eachFile, keys: ["log.visualizer.type=[html,png,csv]"] },
  {
    name: "py-spy stacks",
    kind: "stacks",
    unit: eachFile,
    keys: ["flame.visualizer.type=[html,svg,folded]"],
  },
];

/** A folder that holds a synthetic run as run/. */
function diskWith(kind, options = []) {
  const disk = folderWith();
  fs.renameSync(demo(kind, ...SMALL, ...options).folder, path.join(disk, "run"));
  return disk;
}

function alone(disk, args) {
  const out = path.join(folderWith(), "out");
  const run = spawnSync(path.join(build, "rlinsight"), [`output.path=${out}`, "pipeline.jobs=1", ...args], {
    cwd: disk,
    encoding: "utf8",
  });
  return { code: run.status, stdout: run.stdout, stderr: run.stderr, out };
}

function assertSameRun(actual, expected, code = 0) {
  assert.equal(expected.code, code, expected.stderr);
  assert.equal(actual.code, code, actual.stderr);
  assertSameFiles(actual.out, expected.out);
  assert.equal(actual.stdout.replace(actual.out, ""), expected.stdout.replace(expected.out, ""));
}

for (const { name, kind, options, unit, keys, input = "run", baseline } of VIEWS) {
  test(`${name}: the same bytes from a shared folder and from the nodes' own disks`, async () => {
    const disk = diskWith(kind, options);
    const args = [`input.path=${input}`, ...keys, ...(baseline ? [`baseline.path=${baseline}`] : [])];
    const expected = alone(disk, args);
    const TMPDIR = folderWith();
    const [shared, local] = await Promise.all([
      onNodes([disk, disk, disk], [...args, "pipeline.jobs=2"]),
      onNodes(dealOut(disk, 3, unit), args, { TMPDIR }),
    ]);
    assertSameRun(shared, expected);
    assertSameRun(local, expected);
    assert.deepEqual(namesBelow(TMPDIR), [], "copies of other nodes' files are removed");
  });
}

const trace = (rank, ms = 5) => ({ [`run/rank${rank}.json`]: torchTrace(rank, ms) });
const ranksOf = (summary) => summary.timeline.spans.map((span) => span.rank).sort();

test("a bad file on one node costs only itself, and gives exit code 4", async () => {
  const run = await onNodes(
    [folderWith(trace(0)), folderWith({ ...trace(1), "run/rank2.pt.trace.json": "<html>" })],
    ["input.path=run"],
  );
  assert.equal(run.code, 4, run.stderr);
  assert.ok(run.stderr.includes(`rank2.pt.trace.json on ${os.hostname()}.1: `), run.stderr);
  assert.deepEqual(ranksOf(run.summary()), [0, 1]);
});

test("the root needs no files, and a node without the folder is named", async () => {
  const run = await onNodes([folderWith(), folderWith(trace(0)), folderWith(trace(1))], ["run"]);
  assert.equal(run.code, 0, run.stderr);
  assert.match(run.stderr, /run does not exist on every node/);
  assert.deepEqual(ranksOf(run.summary()), [0, 1]);
});

test("the line on other views counts files that only another node has", async () => {
  const stacks = folderWith({ "lr=0.1/a.folded": "main (a.py:1);work (a.py:2) 5\n" });
  const traces = folderWith({ "lr=0.1/prof_rank-0.json": torchTrace(0, 10) });
  const run = await onNodes([traces, stacks, folderWith()], ["lr=0.1", "preset=timeline"]);
  assert.equal(run.code, 0, run.stderr);
  assert.doesNotMatch(run.stderr, /unknown key/);
  assert.match(run.stdout, /also supports the flame view: run with preset=timeline,flame\nReport: /);
});

test("a copy on two nodes counts once, and different files of one name both count", async () => {
  const nodes = [1, 2].map((rank) => folderWith({ ...trace(0), "run/worker.json": torchTrace(rank, 5) }));
  const run = await onNodes(nodes, ["input.path=run"]);
  assert.equal(run.code, 0, run.stderr);
  assert.deepEqual(ranksOf(run.summary()), [0, 1, 2]);
});

test("a capture counts once when a node has more of its exports, or more of its bytes", async () => {
  const text = torchTrace(1, 5);
  const fewer = {
    "run/a.json.gz": zlib.gzipSync(torchTrace(0, 5)),
    "run/b.json": text.slice(0, -9),
    "run/c.nsys-rep": "closed",
  };
  const more = {
    "run/a.json.gz": fewer["run/a.json.gz"],
    "run/a.json": torchTrace(0, 5),
    "run/b.json": text,
  };
  const nsight = demo("nvtx", "--ranks=1", "--replicas=0", "--steps=1", "--kernels=4").folder;
  more["run/c.sqlite"] = fs.readFileSync(
    path.join(
      nsight,
      namesBelow(nsight).findLast((name) => name.endsWith(".sqlite")),
    ),
  );
  const run = await onNodes([folderWith(fewer), folderWith(more)], ["input.path=run"]);
  assertSameRun(run, alone(folderWith({ ...fewer, ...more }), ["input.path=run"]));
  assert.match(run.stderr, /b\.json is shorter on /);
});

test("a dump's config.json may differ between its nodes", async () => {
  const disk = diskWith("pipeline");
  const nodes = dealOut(disk, 2, eachFile);
  for (const name of namesBelow(disk).filter((one) => one.endsWith("config.json")))
    nodes.forEach((node, index) =>
      fs.writeFileSync(path.join(node, name), " ".repeat(index) + fs.readFileSync(path.join(disk, name))),
    );
  const run = await onNodes(nodes, ["input.path=run"]);
  assertSameRun(run, alone(disk, ["input.path=run"]));
  assert.match(run.stderr, /config\.json differs between nodes/);
});

test("a node that lost its only memory tables is reported", async () => {
  const disk = diskWith("memory");
  const lost = upTo(/.*_ascend_pt/)(namesBelow(disk).find((name) => name.endsWith("operator_memory.csv")));
  for (const name of namesBelow(path.join(disk, lost)).filter((one) => /\.(csv|db)$/.test(one)))
    fs.rmSync(path.join(disk, lost, name));
  const args = ["input.path=run", "preset=memory"];
  const expected = alone(disk, args);
  assert.ok(expected.stderr.includes(path.basename(lost)), expected.stderr);
  assertSameRun(
    await onNodes(
      dealOut(disk, 2, (name) => name.startsWith(lost)),
      args,
    ),
    expected,
    expected.code,
  );
});

test("a stored baseline on another node fails the gate", async () => {
  const stored = rlinsight(`input.path=${folderWith(trace(0, 100))}`).read("summary.json");
  const nodes = [folderWith(trace(0, 200)), folderWith({ "summary.json": stored })];
  const run = await onNodes(nodes, [
    "input.path=run",
    "baseline.path=summary.json",
    "baseline.max_regression_pct=10",
  ]);
  assert.equal(run.code, 3, run.stderr);
});

test("where nodes have different stored baselines, the first one's decides", async () => {
  const stored = (ms) => ({
    "summary.json": rlinsight(`input.path=${folderWith(trace(0, ms))}`).read("summary.json"),
  });
  const nodes = [folderWith({ ...trace(0, 200), ...stored(100) }), folderWith(stored(2000))];
  const run = await onNodes(nodes, [
    "input.path=run",
    "baseline.path=summary.json",
    "baseline.max_regression_pct=10",
  ]);
  assert.equal(run.code, 3, run.stderr);
  assert.match(run.stderr, /summary\.json differs between nodes/);
});

test("the memory tables of a capture count once when a node has only some of them", async () => {
  const disk = diskWith("memory");
  const [partial] = dealOut(disk, 1, eachFile);
  for (const name of namesBelow(partial).filter((one) => one.endsWith("operator_memory.csv")))
    fs.rmSync(path.join(partial, name));
  const args = ["input.path=run", "preset=memory"];
  assertSameRun(await onNodes([partial, disk], args), alone(disk, args));
});

test("each node takes input.path from its own environment, and one that cannot is named", async () => {
  const out = folderWith();
  const disks = [`DISK=${folderWith(trace(0))}`, `DISK=${folderWith(trace(1))}`, "--unset=DISK"];
  const run = await mpirun(
    disks.map((disk) => ({
      cwd: out,
      command: ["env", disk, program, "input.path=${oc.env:DISK}/run", "-o", "."],
    })),
  );
  assert.equal(run.code, 0, run.stderr);
  assert.match(run.stderr, /warning: .*the root's paths.*DISK/);
  assert.deepEqual(ranksOf(JSON.parse(fs.readFileSync(path.join(out, "summary.json"), "utf8"))), [0, 1]);
});

test("wrong usage and a missing folder are told once", async () => {
  const nodes = [folderWith(), folderWith()];
  const [usage, missing] = await Promise.all([
    onNodes(nodes, ["input.pth=run"]),
    onNodes(nodes, ["input.path=run"]),
  ]);
  assert.deepEqual([usage.code, usage.stderr.match(/error: .*input\.pth/g).length], [2, 1]);
  assert.deepEqual([missing.code, missing.stderr.match(/error: cannot read run/g).length], [1, 1]);
});

/** Sends `signal` to one of three processes while the root waits for its stage table, which is a pipe. */
async function runWithFault(victim, signal) {
  const cwd = folderWith({ ...trace(0), ...trace(1), ...trace(2) });
  const pipe = path.join(cwd, "stages.yaml");
  spawnSync("mkfifo", [pipe]);
  const args = [
    "input.path=run",
    "output.path=out",
    "preset=timeline",
    "pipeline.mpi_timeout_s=5",
    "timeline.parser.stage_table=stages.yaml",
  ];
  const ended = mpirun(
    [0, 1, 2].map((index) => ({
      cwd,
      command: ["sh", "-c", `echo $$ >pid${index}; exec "$@"`, "sh", program, ...args],
    })),
  );
  const writer = await fs.promises.open(pipe, "w");
  const pids = [0, 1, 2].map((index) => Number(fs.readFileSync(path.join(cwd, `pid${index}`), "utf8")));
  process.kill(pids[victim], signal);
  await writer.close();
  const run = await ended;
  assert.equal(fs.existsSync(path.join(cwd, "out")), false);
  assert.doesNotMatch(run.stderr, /time limit/);
  return run;
}

test("a frozen or killed process ends the others", async () => {
  const [worker, frozenRoot, killed] = await Promise.all([
    runWithFault(2, "SIGSTOP"),
    runWithFault(0, "SIGSTOP"),
    runWithFault(1, "SIGKILL"),
  ]);
  assert.equal(worker.code, 1);
  assert.match(worker.stderr, /process 2 has been silent for 5 s/);
  assert.equal(frozenRoot.code, 1);
  assert.match(frozenRoot.stderr, /process 0 has been silent for 5 s/);
  assert.notEqual(killed.code, 0);
});

test("the Slurm example runs, with mpirun in the place of srun", () => {
  const bin = folderWith({
    srun: '#!/bin/sh\nwhile [ "${1#--}" != "$1" ]; do shift; done\nexec mpirun -n 2 "$@"\n',
  });
  fs.chmodSync(path.join(bin, "srun"), 0o755);
  const cwd = folderWith({ ...trace(0), ...trace(1) });
  const env = {
    ...process.env,
    ...loopback,
    PATH: `${bin}:${build}:${process.env.PATH}`,
    PROFILE_PATH: "run",
    SLURM_CPUS_ON_NODE: "2",
  };
  const run = spawnSync("bash", [path.join(root, "examples/slurm.sh"), "input.rank_list=1"], {
    cwd,
    env,
    encoding: "utf8",
  });
  assert.equal(run.status, 0, run.stderr);
  assert.deepEqual(ranksOf(JSON.parse(fs.readFileSync(path.join(cwd, "output/summary.json"), "utf8"))), [1]);
});

test("the plain program does not link MPI", () => {
  const libraries = (file) => spawnSync("ldd", [file], { encoding: "utf8" }).stdout;
  assert.match(libraries(program), /libmpi/);
  assert.doesNotMatch(libraries(path.join(build, "rlinsight")), /libmpi/);
});
