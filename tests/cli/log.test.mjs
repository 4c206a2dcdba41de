// What the log view says about runs with a planted story.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import process from "node:process";
import { test } from "node:test";

import {
  eventFile,
  NCCL_TIMEOUT,
  OUT_OF_MEMORY,
  RUNNER,
  total,
  verlConsole,
  verlSteps,
  withClock,
} from "../support/planted_log.mjs";
import { assertFitsSchema, build, demo, filesBelow, folderWith, rlinsight, root } from "./harness.mjs";

function report(files, ...args) {
  const run = rlinsight(
    `input.path=${folderWith(typeof files === "string" ? { "train.log": files } : files)}`,
    ...args,
  );
  assert.ok(run.code === 0 || run.code === 3, run.stderr);
  const { findings, gates, log } = run.summary();
  const answer = (topic) => log.runs[0].answers.find((one) => one.topic === topic)?.message;
  return { ...run, findings, gates, runs: log.runs, log: log.runs[0], answer };
}

const planted = (change, last = 60) => verlConsole(verlSteps(1, last, { change }));
const near = (got, wanted, share = 0.1) =>
  assert.ok(Math.abs(got - wanted) <= share * wanted, `${got} is not near ${wanted}`);
const share = (log, name) => (log.shares.find((one) => one.name === name)?.time_ms ?? 0) / 1000;
const gist = (findings) => findings.map(({ kind, cause, timer, step }) => [kind, cause, timer, step]);

test("the demo's story is told, and its healthy run has none", () => {
  const { folder, truth } = demo("log");
  const run = rlinsight(`input.path=${folder}`);
  const { findings, log } = run.summary();
  assert.deepEqual(gist(findings.slice(1)), [
    ["slowdown", "slower", "old_log_prob", truth.slower_from],
    ["crash", "device_memory", "update_actor", truth.steps + 1],
  ]);
  assert.equal(findings[0].cause, "more_tokens");
  assert.ok(Math.abs(findings[0].step - truth.longer_from) <= 2);
  assert.deepEqual(
    [run.code, log.synthetic, log.runs[0].steps, log.runs[0].restarts.map(({ step }) => step)],
    [0, true, truth.steps, [truth.resumed_at]],
  );
  assert.ok(log.runs[0].overrides.includes("actor_rollout_ref.actor.profiler.enable=True"));

  const healthy = rlinsight(
    `input.path=${demo("log", "--healthy").folder}`,
    `baseline.path=${run.out}`,
  ).summary();
  assert.deepEqual([healthy.findings, healthy.log.runs[0].end.how], [[], "finished"]);
  assertFitsSchema(run.summary(), healthy, report(OUT_OF_MEMORY).summary());
});

test("the example script writes the page, the picture and the table", () => {
  const cwd = folderWith();
  const run = spawnSync("bash", [path.join(root, "examples/log_exec.sh")], {
    cwd,
    encoding: "utf8",
    env: { ...process.env, RLINSIGHT_BUILD: path.resolve(build) },
  });
  assert.match(run.stderr, /LOG_PATH is not set.*synthetic/);
  assert.deepEqual(fs.readdirSync(path.join(cwd, "output")), [
    "log.csv",
    "log.html",
    "log.png",
    "summary.json",
    "summary.md",
  ]);
});

for (const isInside of [true, false]) {
  test(`the hours add up, with validation ${isInside ? "inside" : "outside"} the step's timer`, () => {
    const steps = verlSteps(1, 40, {
      change(step, timers, other) {
        if (step === 1) timers.update_actor += 50;
        if (step % 10 === 0) timers.save_checkpoint = 100;
        if (step % 5 === 0) (isInside ? timers : other)[isInside ? "testing" : "timing_s/testing"] = 45;
        Object.assign(other, {
          "timing_s/generate_sequences": 25,
          "timing_s/agent_loop/slowest/response_length": 8192,
          "timing_s/forks_own": 40,
        });
      },
    });
    const { log, findings, read } = report(
      `step:0 - timing_s/testing:44\n${verlConsole(steps)}`,
      "log.visualizer.type=csv",
    );
    near(log.total_ms / 1000, total(steps, "timing_s/step") + 44 + (isInside ? 0 : 360), 1e-9);
    near(
      log.shares.reduce((sum, one) => sum + one.time_ms, 0),
      log.total_ms,
      1e-9,
    );
    assert.deepEqual(
      ["testing", "save_checkpoint", "untimed", "first validation"].map((name) =>
        Math.round(share(log, name)),
      ),
      [360, 400, 20, 44],
    );
    near(share(log, "warm-up"), 50, 0.05);
    assert.deepEqual(
      [log.steps, findings, log.timers.generate_sequences.counts_as, log.timers.forks_own.counts_as],
      [40, [], "nested", "beside"],
    );
    near(log.tokens_per_s_per_device, 614400 / 65.5 / 8, 0.01);

    const rows = read("log.csv")
      .trim()
      .split("\n")
      .slice(1)
      .map((row) => row.split(","));
    const counted = rows.filter((row) => !["total", "nested", "beside"].includes(row[4]));
    near(
      counted.reduce((sum, row) => sum + Number(row[5]), 44000),
      log.total_ms,
      1e-9,
    );
  });
}

test("validation and checkpoints in every step count once, wherever they lie", () => {
  const steps = verlSteps(1, 20, {
    change(step, timers, other) {
      timers.save_checkpoint = 60 + step;
      other["timing_s/testing"] = 30 - step;
    },
  });
  const { log } = report(verlConsole(steps));
  assert.deepEqual(
    [log.timers.save_checkpoint.inside, log.timers.testing.inside, Math.round(share(log, "untimed"))],
    ["step", null, 10],
  );
});

test("other experiments are not taken for a resumed run", () => {
  const planned = (count) => `Total training steps: ${count}\n`;
  const later = (options) => verlConsole(verlSteps(21, 40, { seed: 2, ...options }));
  const first = verlConsole(verlSteps(1, 24));
  for (const files of [
    { "a.log": planned(100) + first, "b.log": planned(500) + later() },
    { "a.log": first, "b.log": later({ change: (step, timers) => (timers.gen *= 20) }) },
    { "a.log": later({ seed: 3 }), "b.log": later() },
  ])
    assert.equal(report(files).runs.length, 2);
});

test("a resumed run is one run, in one file or in several", () => {
  const first = withClock(verlSteps(1, 26), 1.78e9);
  const second = withClock(verlSteps(21, 50, { seed: 2 }), first.at(-1).clock + 900);
  const resumed = `${RUNNER}Setting global step to 20\n${verlConsole(second)}`;
  const events = {
    "tb/events.out.tfevents.1": eventFile(first),
    "tb/events.out.tfevents.2": eventFile(second),
  };
  for (const [files, down, how] of [
    [verlConsole(first) + NCCL_TIMEOUT + resumed, null, "collective_timeout"],
    [verlConsole([...first, ...second]), null, "stops"],
    [{ "z.log": verlConsole(first) + OUT_OF_MEMORY, "a.log": resumed }, null, "device_memory"],
    [events, 900, "stops"],
    [{ ...events, "train.log": verlConsole(first) + NCCL_TIMEOUT + resumed }, 900, "collective_timeout"],
  ]) {
    const { runs, log, findings } = report(files);
    const [restart] = log.restarts;
    assert.deepEqual([runs.length, log.steps, log.restarts.length, findings], [1, 50, 1, []]);
    assert.deepEqual(
      [
        restart.step,
        restart.redone_steps,
        restart.down_ms && Math.round(restart.down_ms / 1000),
        restart.after.how,
      ],
      [21, 6, down, how],
    );
    near(share(log, "restarts"), total(first.slice(20), "timing_s/step") + down, 1e-5);
    near(log.total_ms / 1000, total([...first, ...second], "timing_s/step") + down, 1e-5);
  }
});

test("runs that each start from scratch stay apart", () => {
  const alike = {
    "a.log": planted(() => {}),
    "b.log": planted((step, timers) => step > 50 && (timers.gen += 1)),
  };
  assert.equal(report(alike).runs.length, 2);
  const [one, other] = [1, 2].map((seed) => verlConsole(verlSteps(1, 10 + seed, { seed })));
  assert.deepEqual(
    report({ "a/train.log": one, "b/train.log": other }).runs.map(({ name, steps }) => [name, steps]),
    [
      ["a/train.log", 11],
      ["b/train.log", 12],
    ],
  );
  assert.deepEqual(
    report(one + other).runs.map(({ name, steps }) => [name, steps]),
    [
      ["train.log (1)", 11],
      ["train.log (2)", 12],
    ],
  );
});

const traceback = (line, prefix = "") =>
  [
    "Traceback (most recent call last):",
    '  File "/x/verl/a.py", line 1, in _validate',
    "    raise KeyError",
    '  File "b.py", line 2, in generate_sequences',
    line,
  ]
    .map((one) => `${prefix}${one}\n`)
    .join("");

test("how a run ends", () => {
  const steps = verlConsole(verlSteps(1, 3));
  const noise = "INFO: serving\n";
  for (const [tail, end] of [
    [OUT_OF_MEMORY, { how: "device_memory", timer: "update_actor", asked: "2.04 GiB" }],
    [
      `RuntimeError: NPU out of memory. Tried to allocate 978.00 MiB (NPU 0; 60 GiB total capacity)\n${noise.repeat(500)}`,
      { how: "device_memory", asked: "978.00 MiB", timer: null },
    ],
    [
      NCCL_TIMEOUT + traceback("ray.exceptions.ActorDiedError: The actor died"),
      { how: "collective_timeout", collective: "_REDUCE_SCATTER_BASE", rank: 11 },
    ],
    [
      traceback("ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory."),
      { how: "host_memory" },
    ],
    [
      "4%|▍ |slurmstepd: error: *** JOB 42 ON node7 CANCELLED AT 2026-04-14T16:20:46 DUE TO TIME LIMIT ***\n",
      { how: "killed" },
    ],
    [
      "run.sh: line 9:  4711 Killed                  python3 -m verl key=secret\n",
      { how: "killed", error: "Killed" },
    ],
    [traceback("AssertionError"), { how: "exception", error: "AssertionError", timer: "testing" }],
    [
      traceback("ValueError: bad shape", "2026-01-01T00:00:00.5Z "),
      { how: "exception", error: "ValueError: bad shape" },
    ],
    [
      traceback("requests.exceptions.ReadTimeout: slow", "  0: "),
      { how: "exception", error: "requests.exceptions.ReadTimeout: slow" },
    ],
    [
      `WARNING: CUDA out of memory. Tried to allocate 1 GiB\n${noise.repeat(300)}${traceback("OSError: disk full")}`,
      { error: "OSError: disk full" },
    ],
    [
      traceback("ValueError: no room", RUNNER) +
        traceback("RuntimeError: Engine failed. See root cause above."),
      { error: "ValueError: no room" },
    ],
    [
      `${RUNNER}[prompt] what is\n${RUNNER}RuntimeError: CUDA out of memory. Tried to allocate 2 GiB\n`,
      { how: "stops" },
    ],
    [noise, { how: "stops" }],
    ["[prompt] why is my CUDA out of memory? ValueError: no\nKilled by the dragon\n", { how: "stops" }],
    [traceback("ValueError: no answer", RUNNER) + noise.repeat(5), { how: "stops" }],
    [`Exception ignored in: <function close>\n${traceback("OSError: closed")}`, { how: "stops" }],
    [
      `${RUNNER}'Final validation metrics: None'\n${NCCL_TIMEOUT}${traceback("OSError: closed")}`,
      { how: "finished" },
    ],
  ]) {
    const { code, log, findings } = report(steps + tail);
    assert.deepEqual([code, log.end], [0, { ...log.end, ...end }], tail);
    assert.equal(
      findings.filter(({ kind }) => kind === "crash").length,
      ["stops", "finished"].includes(end.how) ? 0 : 1,
      tail,
    );
  }
  const survived = traceback("ValueError: no answer", RUNNER);
  assert.equal(report(survived + steps + survived).log.end.how, "stops");
  assert.equal(
    report({ "train.log": steps, "ray/worker-1.err": traceback("ValueError: x") + NCCL_TIMEOUT }).runs.length,
    1,
  );
  assert.equal(
    report({ "job-7.out": steps, "job-7.err": OUT_OF_MEMORY })
      .runs.map(({ end }) => end.how)
      .join(),
    "device_memory",
  );
});

test("another program's traceback beside dumps is no run", () => {
  const stray = 'Traceback (most recent call last):\n  File "export.py", line 1, in main\nValueError: x\n';
  const { folder } = demo("gmm", "--layers=2");
  fs.writeFileSync(path.join(folder, "export.log"), stray);
  assert.equal(rlinsight(`input.path=${folder}`).summary().log, undefined);
  assert.equal(report(stray).log.end.how, "exception");
});

test("a run that dies before its first step gets its report", () => {
  const { code, log, findings, out } = report(OUT_OF_MEMORY);
  assert.deepEqual([code, log.steps, findings[0].stage], [0, 0, "actor_update"]);
  assert.match(
    findings[0].message,
    /^Before its first step, the run ran out of device memory in update_actor, asking for 2\.04 GiB/,
  );
  assert.ok(fs.existsSync(path.join(out, "log.html")));
  assert.equal(report({ "events.out.tfevents.1": eventFile([]) }).log.steps, 0);
});

test("only numbers and the error's own line reach an output", () => {
  const secrets = [
    "sekret",
    "hf_aBcDeFgHiJkLmN",
    "192.0.2",
    "hunter2",
    "ada",
    "node7",
    "a prompt",
    "0123456789abcdef0123",
    "bearish",
    "dXNlcg",
    "corp",
  ];
  const error =
    'OSError: /home/ada/x failed at http://node7/a?b (192.0.2.1:80, node7:29500) with api_key=sekret, "password": "hunter2", ' +
    "hf_aBcDeFgHiJkLmN, 0123456789abcdef0123456789 and Bearer bearish, Basic dXNlcg at gpu-07.corp.example in Command '[x, hunter2]' returned 1";
  const text = `+ export WANDB_API_KEY=sekret\n[prompt] {'a prompt': 3}\n${verlConsole(verlSteps(1, 3))}${OUT_OF_MEMORY.split("\n")[0]}\n${traceback(error)}`;
  const { out, stdout, stderr, log } = report(text, "log.visualizer.type=csv");
  assert.match(log.end.error, /^OSError: ~\/x failed at …/);
  const shown =
    stdout +
    stderr +
    filesBelow(out)
      .map((file) => fs.readFileSync(file, "utf8"))
      .join("");
  assert.deepEqual(
    secrets.filter((secret) => shown.includes(secret)),
    [],
  );
});

test("single slow steps are named, and only a costly one is a finding", () => {
  const { findings, log, answer } = report(
    planted((step, timers, other) => {
      if (step === 17) timers.gen += 40;
      if (step % 10 === 0) timers.save_checkpoint = step === 40 ? 2030 : 30;
      if (step === 33)
        Object.assign(timers, { gen: 60, update_actor: 50 }) && (other["response_length/mean"] = 1000);
    }),
  );
  assert.deepEqual(log.slow_steps, [
    { step: 17, timer: "gen" },
    { step: 40, timer: "save_checkpoint" },
  ]);
  assert.deepEqual(gist(findings), [["slow_step", null, "save_checkpoint", 40]]);
  assert.equal(findings[0].cost_ms, 2_000_000);
  assert.match(answer("slow_steps"), /In step 17, gen took (69|70)\.\d s instead of (29|30)\.\d s/);

  const periodic = report(planted((step, timers) => step % 10 === 0 && (timers.gen += 400)));
  assert.deepEqual(periodic.findings, []);
  assert.match(periodic.answer("slow_steps"), /^Every 10 steps, gen takes (399|400) s longer\.$/);
});

test("a stage that should be trivial is large", () => {
  const { findings } = report(planted((step, timers) => (timers.adv = 100)));
  assert.deepEqual([gist(findings), findings[0].cost_ms], [[["large_stage", null, "adv", null]], 6_000_000]);
});

test("what bounds the rollout", () => {
  const requests = (mean, slowest, tools) =>
    report(
      planted((step, timers, other) =>
        Object.assign(other, {
          "timing_s/agent_loop/generate_sequences/mean": mean,
          "timing_s/agent_loop/slowest/generate_sequences": slowest,
          "timing_s/agent_loop/slowest/tool_calls": tools,
        }),
      ),
    ).answer("rollout");
  assert.match(requests(5, 29, 0), /^Its longest responses/);
  assert.match(requests(5, 7, 22), /^Tool calls: they take 22\.0 s/);
  assert.match(requests(28, 29, 0), /^It has no tail/);
  assert.match(requests(15, 29, 0), /^The log cannot tell/);
});

test("in an asynchronous run, who waits for whom", () => {
  const queue = report(
    planted((step, timers, other) =>
      Object.assign(other, {
        "fully_async/trainer/idle_ratio": 0.46,
        "fully_async/rollouter/idle_ratio": 0.02,
      }),
    ),
  );
  assert.match(
    queue.answer("waiting"),
    /trainer waits for rollouts 46% .* pauses 2% .* the rollout sets the pace/,
  );
  const offByOne = report(
    planted(
      (step, timers, other) =>
        Object.assign(timers, { gen: 0.01 }) && (other["timing_s/generate_async"] = 20),
    ),
  );
  assert.match(offByOne.answer("waiting"), /the training side sets the pace/);
  assert.equal(share(offByOne.log, "generate_async"), 0);
});

test("memory that keeps growing is a finding, and memory that follows the tokens is none", () => {
  const leak = report(planted((step, timers, other) => (other["perf/cpu_memory_used_gb"] = 100 + step / 2)));
  assert.deepEqual(
    leak.findings.map(({ kind }) => kind),
    ["memory"],
  );
  assert.match(leak.findings[0].message, /by 0\.5 GiB a step/);
  const batches = report(
    planted((step, timers, other) =>
      Object.assign(other, {
        "response_length/mean": 500 + 10 * step,
        "perf/max_memory_allocated_gb": 50 + step / 4,
      }),
    ),
  );
  assert.deepEqual(batches.findings, []);
  assert.deepEqual(
    report(planted((step, timers, other) => (other["perf/cpu_memory_used_gb"] = step < 30 ? 100 : 130)))
      .findings,
    [],
  );
});

test("a baseline is a log or a stored summary, per step or per token", () => {
  const earlier = report(planted(() => {}));
  const longer = planted((step, timers, other) => {
    other["response_length/mean"] = 800;
    Object.assign(timers, {
      gen: timers.gen * 1.6,
      update_actor: timers.update_actor * 1.5,
      old_log_prob: timers.old_log_prob * 3,
    });
  });
  for (const baseline of [
    path.join(earlier.out, "summary.json"),
    earlier.out,
    folderWith({ "old.log": planted(() => {}) }),
  ]) {
    const limit = [`baseline.path=${baseline}`, "baseline.max_regression_pct=10"];
    const perStep = report(longer, ...limit);
    assert.deepEqual(
      [perStep.code, perStep.findings.map(({ stage }) => stage)],
      [3, ["rollout_generate", "actor_compute_log_prob", "actor_update"]],
    );
    near(perStep.findings[0].cost_ms, 60 * 18_000, 0.02);
    const perToken = report(longer, ...limit, "baseline.per=token");
    assert.deepEqual(
      [perToken.code, perToken.findings.map(({ stage }) => stage)],
      [3, ["actor_compute_log_prob"]],
    );
    near(perToken.gates[0].value, 100, 0.001);
    assert.equal(report(longer, ...limit, "baseline.per=token", "log.parser.role=gen").code, 0);
  }
  const limit = [`baseline.path=${earlier.out}`, "baseline.max_regression_pct=10"];
  assert.equal(report(verlConsole(verlSteps(1, 20, { seed: 5 })), ...limit).code, 0);
  assert.equal(
    report(
      planted((step, timers) => (timers.ref = 20)),
      ...limit,
    ).code,
    3,
  );
  assert.equal(report(OUT_OF_MEMORY, ...limit).code, 3);
});

test("a gate fails on what the log cannot show", () => {
  const passes = (files, rule) => report(files, `gate.rules=['${rule}']`).gates[0].passed;
  const steady = planted(() => {});
  assert.ok(passes(steady, "findings[kind=slowdown].#==0") && passes(steady, "findings[kind=crash].#==0"));
  assert.ok(
    passes(steady, "log.runs.stages.actor_update.per_token_ms<0.045") &&
      !passes(steady, "log.runs.timers.gen.mean_ms<29000"),
  );
  assert.ok(
    !passes(
      planted(() => {}, 6),
      "findings[kind=slowdown].#==0",
    ),
  );
  assert.ok(!passes({ "events.out.tfevents.1": eventFile(verlSteps(1, 20)) }, "findings[kind=crash].#==0"));
});

test("the filters", () => {
  const text = planted((step, timers) => step >= 30 && (timers.gen *= 2)) + OUT_OF_MEMORY;
  const early = report(text, "log.parser.step=5-25");
  assert.deepEqual(
    [early.log.first_step, early.log.steps, early.findings, early.log.end.how],
    [5, 21, [], "not_shown"],
  );
  assert.deepEqual(
    report(text, "log.parser.role=update_actor").findings.map(({ kind }) => kind),
    ["crash"],
  );
  const input = `input.path=${folderWith({ "train.log": text })}`;
  assert.deepEqual(
    [rlinsight(input, "log.parser.role=gne").code, rlinsight(input, "log.parser.step=900").code],
    [2, 1],
  );
});

test("beside profiles, the timeline says how typical its steps are", () => {
  const { folder } = demo("torch", "--ranks=2", "--replicas=0", "--steps=7", "--kernels=8", "--healthy");
  const beside = (text, ...args) => {
    fs.writeFileSync(path.join(folder, "train.log"), text);
    return rlinsight(`input.path=${folder}`, "timeline.parser.step=6-7", "preset=log", ...args);
  };
  const typical = (text) =>
    beside(text)
      .summary()
      .timeline.answers.find(({ topic }) => topic === "typical").message;
  // The demo's two stages take 2 s and 5.3 s. A step still takes 65.5 s.
  const inProfile = (change) =>
    planted((step, timers, other) => {
      Object.assign(timers, { gen: timers.gen + 27.7, old_log_prob: 2, update_actor: 5.3 });
      if (step === 6 || step === 7) change(timers, other);
    });
  assert.match(typical(planted(() => {})), /may be of another run/);
  assert.match(typical(inProfile(() => {})), /^Yes.*no slowing by the profiler shows/);
  assert.match(
    typical(inProfile((timers) => (timers.update_actor += 6))),
    /^Yes.*slowed it by about ([7-9]|1[01])%/,
  );
  assert.match(
    typical(inProfile((timers) => (timers.update_actor += 33))),
    /slowed it by about (4[89]|5[0-2])%/,
  );
  assert.match(
    typical(inProfile((timers, other) => (other["response_length/mean"] = 200))),
    /^No: they have 50% fewer tokens/,
  );
  assert.deepEqual(
    beside(inProfile((timers) => (timers.update_actor += 500)))
      .summary()
      .findings.filter(({ run }) => run),
    [],
  );
  assert.match(typical(verlConsole(verlSteps(10, 30))), /may be of another run/);

  // A baseline from before the log lay there still serves the timeline, and a log serves only the log.
  const log = folderWith({ "old.log": planted(() => {}) });
  for (const baseline of [
    rlinsight(`input.path=${folder}`, "timeline.parser.step=6-7").out,
    path.join(log, "old.log"),
  ]) {
    const run = beside(
      planted(() => {}),
      `baseline.path=${baseline}`,
      "baseline.max_regression_pct=5",
    );
    assert.deepEqual([run.code, run.summary().gates.length], [0, 1], run.stderr);
  }
});
