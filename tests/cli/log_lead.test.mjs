// What the report of a log opens on, in the terminal and in the data of its page.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { inflateSync } from "node:zlib";

import { historyCsv, OUT_OF_MEMORY, verlConsole, verlSteps } from "../support/planted_log.mjs";
import { folderWith, rlinsight } from "./harness.mjs";

// A step has 30 s of gen, 8 s of old_log_prob and 27 s of update_actor, each within 3%, and 0.5 s in no timer.
const planted = (change, last = 60) => verlConsole(verlSteps(1, last, { change }));
const slowerGen = (_, timers) => {
  timers.gen += 15;
};

function report(files, ...args) {
  const run = rlinsight(
    `input.path=${folderWith(typeof files === "string" ? { "train.log": files } : files)}`,
    ...args,
  );
  assert.equal(run.code, 0, run.stderr);
  const [, block] = /id="block:lead">([^<]*)</.exec(run.read("log.html"));
  return { ...run, lead: JSON.parse(inflateSync(Buffer.from(block, "base64"))) };
}

/** Each wanted bar is a label, a value that may be off by the noise, and whether it is marked. */
function assertBars({ picture }, wanted) {
  assert.deepEqual(
    picture.bars.map(({ label, isMarked }) => [label, isMarked]),
    wanted.map(([label, , isMarked = false]) => [label, isMarked]),
  );
  wanted.forEach(([label, value], i) =>
    assert.ok(Math.abs(picture.bars[i].value / value - 1) < 0.04, `${label}: ${picture.bars[i].value}`),
  );
}

test("the picture proves the first finding", () => {
  const stories = [
    [
      (step, timers) => {
        if (step > 30) timers.old_log_prob *= 3;
      },
      [
        ["old_log_prob before", 8],
        ["old_log_prob after", 24, true],
      ],
    ],
    [
      (step, timers) => {
        if (step === 20) timers.gen = 900;
      },
      [
        ["usually", 30],
        ["in step 20", 900, true],
      ],
    ],
    [
      (_, timers) => {
        timers.adv = 50;
      },
      [
        ["adv", 50, true],
        ["gen", 30],
        ["update_actor", 27],
        ["old_log_prob", 8],
      ],
    ],
    [
      (step, _, other) => {
        other["perf/max_memory_allocated_gb"] = 30 + step;
      },
      [
        ["steps 2 to 12", 37],
        ["steps 13 to 24", 48.5],
        ["steps 25 to 36", 60.5],
        ["steps 37 to 48", 72.5],
        ["steps 49 to 60", 84.5, true],
      ],
    ],
  ];
  for (const [change, bars] of stories) {
    const { lead } = report(planted(change));
    assert.equal(lead.finding, 0);
    assertBars(lead, bars);
  }
});

test("the lead says nothing that a short, partial or crashed log does not show", () => {
  const crashed = report(planted(undefined, 1) + OUT_OF_MEMORY).lead;
  assert.deepEqual(
    [crashed.subject, crashed.caveat, crashed.finding],
    ["The only step", "including warm-up", null],
  );
  assertBars(crashed, [
    ["gen", 30],
    ["update_actor", 27],
    ["old_log_prob", 8],
    ["untimed", 0.5],
  ]);
  const dead = report(`Total training steps: 100\n${OUT_OF_MEMORY}`);
  assert.equal(dead.lead.subject, "");
  assert.doesNotMatch(dead.stdout, /Step time/);

  const onlyGen = {
    "gen.csv": historyCsv(
      verlSteps(1, 20).map(({ step, data }) => ({ step, data: { "timing_s/gen": data["timing_s/gen"] } })),
    ),
  };
  assert.equal(report(onlyGen).lead.subject, "In the median step, gen");
  const { change } = report(planted(slowerGen, 20), `baseline.path=${folderWith(onlyGen)}`).lead;
  assert.match(change, /^The stage rollout_generate takes 15\.\d s longer /);
});

test("with several runs, the lead names its run and counts those that regressed", () => {
  const baseline = folderWith({ "train.log": planted() });
  const files = { "a/train.log": planted(), "b/train.log": planted(slowerGen) };
  const calm = report(files).lead;
  assert.equal(calm.subject, "The median step of a/train.log");
  assertBars(calm, [
    ["b/train.log", 80.5],
    ["a/train.log", 65.5],
  ]);
  const { lead } = report(files, `baseline.path=${baseline}`);
  assert.equal(lead.subject, "The median step of b/train.log");
  assert.equal(lead.change, "Of 2 runs compared with the baseline, 1 regressed.");
  assertBars(lead, [
    ["baseline", 30],
    ["this run", 45, true],
  ]);
});

test("the terminal and summary.md have the change, the step time, the findings and the overrides on one screen", () => {
  const { stdout, read, lead } = report(
    planted(slowerGen),
    `baseline.path=${folderWith({ "train.log": planted() })}`,
  );
  const titles = ["Against the baseline", "Step time", "Findings", "What next", "Overrides for verl"];
  assert.deepEqual(
    stdout.split("\n").filter((line) => titles.includes(line)),
    titles,
  );
  assert.deepEqual(
    read("summary.md")
      .match(/(?<=^## ).*/gm)
      .slice(0, titles.length),
    titles,
  );
  assert.ok(stdout.split("\n").length <= 40);
  assert.match(stdout, /^ {2}global_profiler\.tool=torch .*discrete=True$/m);
  assert.match(
    lead.change,
    /^The mean step takes 15\.0 s longer than in the baseline .* \(\+2[23]\.\d%\)\. 1 stage regressed\.$/,
  );
  assert.deepEqual([lead.changes[0].name, lead.changes[0].regressed], ["rollout_generate", true]);
});
