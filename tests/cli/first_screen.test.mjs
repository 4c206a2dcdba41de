// The terminal and summary.md: the same order, and one screen.
import assert from "node:assert/strict";
import { test } from "node:test";
import { demo, folderWith, rlinsight } from "./harness.mjs";

const STAGES = [
  "compute_log_prob",
  "compute_ref_log_prob",
  "compute_values",
  "update_critic",
  "update_actor",
];
const event = (cat, name, start, length) => ({
  ph: "X",
  cat,
  name,
  pid: 0,
  tid: 7,
  ts: 1e6 + 1e3 * start,
  dur: 1e3 * length,
});

/** Five stages on eight ranks. In a slow run, each takes 1 s since another rank is late, and else 610 ms. */
function profiles(isSlow) {
  const length = isSlow ? 1000 : 610;
  const trace = (rank) => ({
    distributedInfo: { rank, world_size: 8 },
    baseTimeNanoseconds: 1767189312000000000,
    traceEvents: STAGES.flatMap((stage, i) => {
      const work = isSlow && rank === i ? 990 : 600;
      return [
        event("user_annotation", stage, length * i, length),
        event("kernel", "gemm", length * i, work),
        event("kernel", "ncclDevKernel_AllReduce_Sum_f32_RING_LL", length * i + work, length - work),
      ];
    }),
  });
  return folderWith(
    Object.fromEntries(
      [0, 1, 2, 3, 4, 5, 6, 7].map((rank) => [`rank${rank}.json`, JSON.stringify(trace(rank))]),
    ),
  );
}

test("what changed, the plan and the first findings fill a screen, and summary.md folds the rest", () => {
  const run = rlinsight(`input.path=${profiles(true)}`, `baseline.path=${profiles(false)}`);
  assert.ok(run.stdout.split("\n").length <= 42, run.stdout);
  assert.match(run.stdout, /step is 1\.95 s longer than in the baseline[^]* step takes 5\.00 s[^]*straggler/);

  const markdown = run.read("summary.md");
  const titles = [...markdown.matchAll(/^## (.*)/gm)].map(([, title]) => title);
  assert.deepEqual(titles.slice(1, 3), ["Plan", "Findings"]);
  assert.deepEqual(
    run.stdout.split("\n").filter((line) => titles.includes(line)),
    titles,
  );
  // Five stragglers and five regressions, of which none is lost.
  assert.equal(markdown.match(/^- (straggler|regression),/gm).length, 10);
  const left = 10 - run.stdout.match(/^ {2}- (straggler|regression),/gm).length;
  assert.match(run.stdout, new RegExp(`Also in summary.md: ${left} more findings`));
  assert.match(markdown, new RegExp(`<details><summary>${left} more findings`));
});

test("beside its profiles, a log yields the screen to the plan's finding, and each step is judged apart", () => {
  const job = (...options) => demo("job", "--steps=40", "--kernels=60", ...options).folder;
  const slow = job("--slow-rank=3", "--fault-from=21", "--profile-steps=16,26");
  const run = rlinsight(slow, `baseline.path=${job("--healthy", "--profile-steps=26")}`);
  assert.ok(run.stdout.split("\n").length <= 42, run.stdout);
  assert.match(run.stdout, /^ {2}- straggler, .*: Rank 3 /m);
  assert.match(run.stdout, /typical\? Not at step 16: /);
  assert.doesNotMatch(run.stdout, /global_profiler/);
  assert.match(run.read("summary.md"), /global_profiler/);
});

test("a view that does not use the baseline says so", () => {
  const { folder } = demo("pipeline", "--ranks=2", "--steps=1");
  const { code, summary } = rlinsight(folder, `baseline.path=${folder}`);
  assert.equal(code, 0);
  const note = summary().diagnostics.find((one) => one.code === "view_not_compared");
  assert.match(note.message, /schedule view/);
});
