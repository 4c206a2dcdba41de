// Runs the demo generator and the example scripts, and compares the reports with what was simulated.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import process from "node:process";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const repository = path.resolve(path.dirname(fileURLToPath(import.meta.url)), "../..");
const build = path.resolve(process.env.RLINSIGHT_BUILD ?? path.join(repository, "build"));

const FORMATS = [
  { kind: "torch", script: "torch_profiler_exec.sh", variable: "TORCH_PROFILER_DATA_PATH", options: [] },
  { kind: "mstx", script: "mstx_exec.sh", variable: "MSTX_PROFILER_DATA_PATH", options: [] },
  { kind: "mstx", script: "mstx_exec.sh", variable: "MSTX_PROFILER_DATA_PATH", options: ["--text"] },
  { kind: "nvtx", script: "nvtx_exec.sh", variable: "NVTX_PROFILER_DATA_PATH", options: [] },
];
const SMALL_JOB = ["--ranks=4", "--replicas=3", "--steps=2", "--stages=6", "--kernels=130", "--slow-rank=2"];

// The name holds what a shell or an override would trip over.
function scratch(t) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rlinsight's [a, b] ${x} "));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  return folder;
}

function generate(kind, folder, options) {
  return spawnSync(path.join(build, "rlinsight-demo"), [kind, folder, ...options], { encoding: "utf8" });
}

function succeeded(result) {
  assert.equal(result.status, 0, result.error?.message ?? result.stderr);
  return result;
}

function example(script, cwd, env, { root = repository, args = [] } = {}) {
  return spawnSync("bash", [path.join(root, "examples", script), ...args], {
    cwd,
    env: { PATH: process.env.PATH, RLINSIGHT_BUILD: build, ...env },
    encoding: "utf8",
  });
}

const readJson = (...parts) => JSON.parse(fs.readFileSync(path.join(...parts), "utf8"));
const nanos = (millis) => Math.round(millis * 1e6);
const byTime = (a, b) => a.start_ns - b.start_ns || a.duration_ns - b.duration_ns || a.rank - b.rank;

function contents(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).map((entry) => {
    const file = path.join(folder, entry.name);
    return [entry.name, entry.isDirectory() ? contents(file) : fs.readFileSync(file)];
  });
}

function assertMatchesTruth(timeline, truth, kind) {
  assert.equal(timeline.origin_ns, truth.origin_ns);
  // Only torch file names carry step numbers. Elsewhere, counting may start anywhere.
  const stepOffset = kind === "torch" ? 0 : 1 - timeline.steps[0].step;
  const found = timeline.spans.map((span) => ({
    file: span.file,
    name: span.rank === null ? span.role : span.stage,
    replica: span.replica,
    rank: span.rank,
    step: span.step + stepOffset,
    start_ns: nanos(span.start_ms),
    duration_ns: nanos(span.duration_ms),
    compute_ns: nanos(span.compute_ms),
    comm_ns: nanos(span.comm_ms),
    exposed_comm_ns: nanos(span.exposed_comm_ms),
    copy_ns: nanos(span.copy_ms),
  }));
  assert.equal(found.length, truth.spans.length);
  truth.spans.sort(byTime);
  found.sort(byTime).forEach((span, i) => assert.deepEqual(span, truth.spans[i]));
}

// A copy of the scripts whose build step only notes that it ran and links the real programs.
function repositoryWithMockBuild(folder) {
  const root = path.join(folder, "a checkout");
  fs.cpSync(path.join(repository, "examples"), path.join(root, "examples"), { recursive: true });
  fs.mkdirSync(path.join(root, "cmake"));
  fs.writeFileSync(
    path.join(root, "cmake", "build.sh"),
    `echo "mock build" && mkdir -p "$RLINSIGHT_BUILD" &&
     ln -sf "$REAL_BUILD/rlinsight" "$REAL_BUILD/rlinsight-demo" "$RLINSIGHT_BUILD"\n`,
  );
  return root;
}

for (const { kind, script, variable, options } of FORMATS) {
  const format = [kind, ...options].join(" ");

  test(`${format}: the report equals the simulation to the nanosecond`, (t) => {
    const folder = scratch(t);
    const input = path.join(folder, "run");
    succeeded(generate(kind, input, [...SMALL_JOB, ...options]));
    const result = succeeded(example(script, folder, { [variable]: input, OUTPUT_PATH: "the report" }));
    assert.doesNotMatch(result.stderr, /is not set/);
    const summary = readJson(folder, "the report", "summary.json");
    assert.equal(summary.complete, true);
    assert.deepEqual(
      summary.diagnostics.filter((diagnostic) => diagnostic.severity !== "note"),
      [],
    );
    assertMatchesTruth(summary.timeline, readJson(input, "truth.json"), kind);
    assert.match(fs.readFileSync(path.join(folder, "the report", "summary.md"), "utf8"), /synthetic/i);
  });

  test(`${format}: the seed decides every byte`, (t) => {
    const folder = scratch(t);
    const [first, again, other] = [5, 5, 6].map((seed, i) => {
      succeeded(generate(kind, path.join(folder, `${i}`), [`--seed=${seed}`, "--kernels=8", ...options]));
      return contents(path.join(folder, `${i}`));
    });
    assert.deepEqual(first, again);
    assert.notDeepEqual(first, other);
  });

  if (options.length > 0) continue;
  test(`${script} falls back to demo data and says so`, (t) => {
    const folder = scratch(t);
    const result = succeeded(example(script, folder, {}));
    assert.match(result.stderr, new RegExp(`${variable} is not set.*synthetic`));
    assert.ok(fs.existsSync(path.join(folder, "output", "rl_timeline.html")));
  });
}

test("the demo plants a slow rank and a long tail, unless it is healthy", (t) => {
  const folder = scratch(t);
  const outliers = (spans, who, figure) => {
    const least = Math.min(...spans.map((span) => span[figure]));
    return [...new Set(spans.filter((span) => span[figure] > 1.2 * least).map((span) => span[who]))];
  };
  for (const option of ["--slow-rank=5", "--healthy"]) {
    succeeded(generate("nvtx", path.join(folder, option), [option, "--steps=1"]));
    const truth = readJson(folder, option, "truth.json");
    const named = (name) => truth.spans.filter((span) => span.name === name);
    const healthy = option === "--healthy";
    assert.equal(truth.slow_rank, healthy ? null : 5);
    assert.deepEqual(outliers(named("actor_update"), "rank", "compute_ns"), healthy ? [] : [5]);
    assert.deepEqual(outliers(named("actor_update"), "rank", "duration_ns"), []);
    assert.deepEqual(
      outliers(named("rollout_generate"), "replica", "duration_ns"),
      healthy ? [] : [truth.tail_replica],
    );
  }
});

test("every format holds any layout, and truth.json lists the faults", (t) => {
  const folder = scratch(t);
  const job = ["--tensor=2", "--pipeline=2", "--expert=2", "--replicas=0", "--steps=1", "--stages=2", "--kernels=40"];
  const faults = ["--fault=heavy_stage:5", "--fault=host:1,slow_link:2", "--fault=more_work:6"];
  const extras = [[], ["--ddp"], ["--fused-sends"], ["--device-only"]];
  FORMATS.forEach(({ kind, script, variable, options }, i) => {
    const input = path.join(folder, `run${i}`);
    succeeded(generate(kind, input, [...job, ...faults, ...options, ...extras[i]]));
    succeeded(example(script, folder, { [variable]: input, OUTPUT_PATH: `report${i}` }));
    const truth = readJson(input, "truth.json");
    assertMatchesTruth(readJson(folder, `report${i}`, "summary.json").timeline, truth, kind);
    assert.equal(truth.slow_rank, 1);
    assert.deepEqual(truth.faults, [
      { kind: "heavy_stage", ranks: [4, 5, 6, 7] },
      { kind: "host", ranks: [1] },
      { kind: "slow_link", ranks: [2, 3] },
      { kind: "more_work", ranks: [2, 3, 6, 7] },
    ]);
  });
});

test("the generator refuses wrong options, and a folder that is in use", (t) => {
  const folder = scratch(t);
  assert.equal(generate("perf", folder, []).status, 2);
  assert.equal(generate("torch", folder, ["--ranks=0"]).status, 2);
  for (const [option, message] of [
    ["--slow-rank=8", /below --ranks/],
    ["--tensor=3", /multiple of/],
    ["--expert=3", /must divide/],
    ["--fault=slow", /kinds are slow_device, /],
    ["--fault=host:8", /from 0 to 7/],
    ["--fault=heavy_stage", /needs --pipeline/],
    ["--fault=slow_link", /needs several/],
  ]) {
    const result = generate("torch", folder, [option]);
    assert.equal(result.status, 2, option);
    assert.match(result.stderr, message);
  }
  fs.writeFileSync(path.join(folder, "README.txt"), "mine");
  assert.match(generate("torch", folder, []).stderr, /not an empty folder/);
  assert.deepEqual(fs.readdirSync(folder), ["README.txt"]);
});

test("VIS_TYPE, RANK_LIST and further overrides reach rlinsight", (t) => {
  const folder = scratch(t);
  const env = { VIS_TYPE: "png", RANK_LIST: "2,5" };
  succeeded(example("mstx_exec.sh", folder, env, { args: ["timeline.visualizer.width=700"] }));
  const { spans } = readJson(folder, "output", "summary.json").timeline;
  const trainers = spans.filter((span) => span.replica === null);
  assert.deepEqual(new Set(trainers.map((span) => span.rank)), new Set([2, 5]));
  assert.equal(fs.readFileSync(path.join(folder, "output", "rl_timeline.png")).readUInt32BE(16), 1400);
  assert.ok(!fs.existsSync(path.join(folder, "output", "rl_timeline.html")));
});

test("a mistyped input path fails, and is not replaced by demo data", (t) => {
  const result = example("nvtx_exec.sh", scratch(t), { NVTX_PROFILER_DATA_PATH: "no such folder" });
  assert.equal(result.status, 1);
  assert.match(result.stderr, /no such folder/);
});

test("a script builds only when the program is missing", (t) => {
  const folder = scratch(t);
  const root = repositoryWithMockBuild(folder);
  const run = () =>
    succeeded(example("nvtx_exec.sh", folder, { RLINSIGHT_BUILD: "my build", REAL_BUILD: build }, { root }));
  assert.match(run().stderr, /mock build/);
  assert.ok(fs.existsSync(path.join(folder, "my build", "rlinsight")));
  assert.doesNotMatch(run().stderr, /mock build/);
});

test("the quickstart builds, writes the page and the picture, and says where", (t) => {
  const folder = scratch(t);
  const root = repositoryWithMockBuild(folder);
  const env = { RLINSIGHT_BUILD: "", REAL_BUILD: build };
  const result = succeeded(example("quickstart.sh", root, env, { root }));
  assert.ok(fs.existsSync(path.join(root, "build", "rlinsight")));
  for (const name of ["rl_timeline.html", "rl_timeline.png"]) {
    const file = path.join(fs.realpathSync(root), "output", name);
    assert.ok(fs.statSync(file).size > 10_000);
    assert.ok(result.stdout.includes(file), result.stdout);
  }
});

test("a job's log and profiles are of one run, whose fault begins at --fault-from", (t) => {
  const folder = scratch(t);
  assert.match(generate("job", folder, ["--profile-steps=4"]).stderr, /at most --steps/);
  succeeded(generate("job", folder, ["--ranks=2", "--kernels=40", "--fault-from=3", "--profile-steps=2,3"]));
  const log = fs.readFileSync(path.join(folder, "train.log"), "utf8");
  const logged = [...log.matchAll(/timing_s\/update_actor:([\d.]+)/g)].map(([, seconds]) => Number(seconds));
  assert.equal(logged.length, 3);
  assert.ok(logged[2] > 1.25 * logged[1] && logged[1] < 1.1 * logged[0], `${logged}`);
  const updates = readJson(folder, "truth.json").spans.filter((span) => span.name === "actor_update");
  assert.deepEqual(
    updates.map((span) => span.step),
    [2, 2, 3, 3],
  );
  // The driver's timer also holds its call to the workers.
  for (const span of updates) assert.ok(Math.abs(logged[span.step - 1] - span.duration_ns / 1e9) < 0.1);
});
