import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { newFolder, runProgram, writePage } from "./support/programs.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";
import { annotation, kernel, plantedRun, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const file = writePage(plantedRun());
const BARS_ONLY = { fragment: "#path=off" };
const WHITE = "#ffffff";

/** A bar's activity lies below its caption. */
const inActivity = ({ x, y }) => ({ x, y: y + 10 });

test("hovering a bar gives its figures, and hovering a gap gives nothing", async (open) => {
  const view = await open(file);
  const text = await view.hover(await view.point(/^rank 1$/, 1500));
  for (const part of [
    "update_actor stage actor_update step 2 worker rank 1 time 1.300 s to 1.800 s duration 500 ms",
    "compute 250 ms (50.0%) comm 100 ms (20.0%) exposed comm 100 ms (20.0%) copy 50.0 ms (10.0%) idle 100 ms (20.0%)",
    "250 ms in 1 × gemm_kernel",
    "step2_rank1-of-3",
  ]) {
    assert.ok(text.includes(part), text);
  }
  assert.equal(await view.hover(await view.point(/^rank 1$/, 250)), null);
});

test("hovering all ranks says what each does at that moment", async (open) => {
  const view = await open(file);
  const expected = /rank 0 actor_update .* communicating rank 1 .* communicating rank 2 .* computing$/;
  assert.match(await view.hover(await view.point(/^0$/, 575)), expected);
  await view.choose("Hover", "Hover: all ranks");
  assert.match(await view.hover(await view.point(/^rank 0$/, 1575)), expected);
  assert.match(await view.hover(await view.point(/^rank 0$/, 900)), /3 workers in no bar: rank 0 to rank 2/);
});

test("a bar shows when its device computed, communicated, copied and idled", async (open) => {
  const view = await open(file, BARS_ONLY);
  const at = async (time) => view.color(inActivity(await view.point(/^rank 0$/, time)));
  assert.equal(await at(420), await view.legendColor("actor_update"));
  assert.equal(await at(560), await view.legendColor("exposed comm"));
  assert.equal(await at(675), await view.legendColor("copy"));
  assert.equal(new Set([await at(420), await at(560), await at(675), await at(750), WHITE]).size, 5);
  assert.equal(await at(850), WHITE);
});

test("zooming in shows a pause far shorter than the overview resolves", async (open) => {
  const events = [annotation("update_actor", 0, 1000), kernel("a", 0, 400.03), kernel("b", 400.05, 599.95)];
  const view = await open(writePage(writeFiles([trace({ rank: 0 }, events)])), {
    fragment: "#time=400,400.1&path=off",
  });
  const at = async (time) => view.color(inActivity(await view.point(/^rank 0$/, time)));
  const compute = await view.legendColor("actor_update");
  assert.deepEqual([await at(400.028), await at(400.052)], [compute, compute]);
  assert.equal(await at(400.04), await view.legendColor("idle"));
});

test("a bar without device data is hatched, not idle", async (open) => {
  const files = [
    trace({ rank: 0, ranks: 2 }, [annotation("update_actor", 0, 100), kernel("a", 0, 10)]),
    trace({ rank: 1, ranks: 2 }, [annotation("update_actor", 0, 100)]),
  ];
  const view = await open(writePage(writeFiles(files)), BARS_ONLY);
  const colorsOf = async (label) => new Set(await view.colors(inActivity(await view.point(label, 50)), 40));
  const idle = await view.legendColor("idle");
  assert.deepEqual([...(await colorsOf(/^rank 0$/))], [idle]);
  const unknown = await colorsOf(/^rank 1$/);
  assert.ok(unknown.size === 2 && !unknown.has(idle));
  assert.match(await view.hover(await view.point(/^rank 1$/, 50)), /idle time is unknown/);
});

test("rows sort by stage or by rank", async (open) => {
  const view = await open(file);
  const [stages, ranks] = [
    ["actor_compute_log_prob", "actor_update"],
    ["rank 0", "rank 1", "rank 2"],
  ];
  await view.choose("Rows", "Row per stage and rank, by stage");
  assert.deepEqual(
    await view.rowLabels(),
    stages.flatMap((stage) => ranks.map((rank) => `${stage} · ${rank}`)),
  );
  assert.match(
    await view.hover(await view.point(/^actor_update · rank 2/, 500)),
    /actor_update step 1 worker rank 2/,
  );
  assert.equal(await view.hover(await view.point(/^actor_update · rank 2/, 100)), null);
  await view.choose("Rows", "Row per stage and rank, by rank");
  assert.deepEqual(
    await view.rowLabels(),
    ranks.flatMap((rank) => stages.map((stage) => `${rank} · ${stage}`)),
  );
});

test("the legend hides a stage, or shows one alone", async (open) => {
  const view = await open(file);
  const shown = async () => {
    const at = async (time) => (await view.color(await view.point(/^rank 0$/, time))) !== WHITE;
    return [await at(130), await at(430)];
  };
  await view.press("actor_update");
  assert.deepEqual(await shown(), [true, false]);
  await view.page
    .locator(".legend")
    .getByRole("button", { name: "actor_update" })
    .click({ modifiers: ["Shift"] });
  assert.deepEqual(await shown(), [false, true]);
  await view.press("actor_update");
  await view.text(/^Every stage is hidden/);
  await view.press("Show all");
  assert.deepEqual(await shown(), [true, true]);
});

test("steps are marked where they start", async (open) => {
  const view = await open(file);
  const axis = await view.axis();
  assertNear((await view.text(/^step 1 +800 ms/)).x, axis.x(0), 6);
  assertNear((await view.text(/^step 2 +800 ms/)).x, axis.x(1000), 6);
});

test("overlapping spans of one worker get a sub-row each", async (open) => {
  const events = [annotation("update_actor", 0, 100), annotation("compute_values", 50, 100, 42)];
  const view = await open(writePage(writeFiles([trace({ rank: 0 }, events)])));
  const [upper, lower] = [await view.text(/^actor_update/), await view.text(/^compute_values/)];
  const x = (await view.axis()).x(75);
  assert.match(await view.hover({ x, y: upper.y }), /^update_actor/);
  assert.match(await view.hover({ x, y: lower.y }), /^compute_values/);
});

test("a driver's step lies above the stages that it encloses", async (open) => {
  const input = join(newFolder(), "demo");
  runProgram("rlinsight-demo", ["nvtx", input, "--steps", "1", "--kernels", "20"]);
  const view = await open(writePage(input));
  const [step, stage] = [await view.text(/^step {2}/), await view.text(/^rollout_generate/)];
  assert.ok(step.y < stage.y);
  assert.match(await view.hover({ x: stage.x + 20, y: step.y }), /^step step 1 worker driver/);
  assert.match(
    await view.hover({ x: stage.x + 20, y: stage.y }),
    /^gen stage rollout_generate .* worker driver/,
  );
});

test("bars far narrower than a pixel stay visible and apart", async (open) => {
  const starts = [1110, 1130, 1150, 1170];
  const events = [annotation("compute_log_prob", 0, 1000), annotation("compute_log_prob", 1900, 100)];
  events.push(...starts.map((start) => annotation("update_actor", start, 0.001)));
  const view = await open(writePage(writeFiles([trace({ rank: 0 }, events)])));
  const { y } = await view.text(/^actor_compute_log_prob/);
  const axis = await view.axis();
  const line = await view.colors({ x: axis.x(1100), y }, 60);
  const color = await view.legendColor("actor_update");
  assert.equal(line.filter((pixel) => pixel === color).length, starts.length);
  assert.match(await view.hover({ x: axis.x(1150), y }), /duration 1.00 µs/);
});

test("captures years apart stand side by side, until the gap is unfolded", async (open) => {
  const twoYears = 730 * 24 * 3600e3;
  const files = [0, 1].map((rank) =>
    trace({ rank, ranks: 2 }, [annotation("update_actor", rank * twoYears, 100)]),
  );
  const view = await open(writePage(writeFiles(files)));
  await view.text(/^730 days/);
  const { y } = await view.text(/^rank 1$/);
  assert.match(
    await view.hover({ x: 1100, y }),
    /rank 1 time 730d 0:00:00.000 to 730d 0:00:00.100 duration 100 ms/,
  );
  await view.page.getByLabel("Fold long gaps").uncheck();
  assert.equal(await view.hover({ x: 1100, y }), null);
});

test("the theme follows the system until it is switched", async (open) => {
  const view = await open(file, { colorScheme: "dark" });
  const background = async () => view.color(await view.point(/^rank 0$/, 850));
  assert.match(await background(), /^#[012].[012].[012].$/);
  await view.press("Light theme");
  assert.equal(await background(), WHITE);
});

test("saving gives a PNG of the current view", async (open) => {
  const view = await open(file, { fragment: "#time=0,200" });
  const [download] = await Promise.all([view.page.waitForEvent("download"), view.press("Save PNG")]);
  const png = readFileSync(await download.path());
  assert.equal(png.toString("latin1", 1, 4), "PNG");
  const { width, colors } = await view.page.evaluate(
    async (bytes) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      context.drawImage(image, 0, 0);
      const { data } = context.getImageData(0, 0, image.width, image.height);
      const counts = {};
      for (let at = 0; at < data.length; at += 4) {
        const color = `#${((data[at] << 16) | (data[at + 1] << 8) | data[at + 2]).toString(16).padStart(6, "0")}`;
        counts[color] = (counts[color] ?? 0) + 1;
      }
      return { width: image.width, colors: counts };
    },
    [...png],
  );
  assert.ok(width > 2600);
  assert.ok(colors[await view.legendColor("actor_compute_log_prob")] > 200_000);
  const outOfView = colors[await view.legendColor("actor_update")];
  assert.ok(outOfView > 100 && outOfView < 1000, "only the legend shows the stage that is out of view");
});

test("work outside stages is drawn, and the profiler's start is not drawn as idle", async (open) => {
  const stages = [annotation("compute_log_prob", 0, 200), annotation("update_actor", 800, 200)];
  const critic = await open(
    writePage(
      writeFiles([trace({ rank: 0 }, [...stages, kernel("gemm", 0, 200), kernel("critic", 200, 600)])]),
    ),
  );
  const { x, y } = await critic.point(/rank 0/, 500);
  assert.equal(await critic.color({ x, y: y + 16 }), await critic.legendColor("work outside stages"));

  const session = { ...annotation("PyTorch Profiler (0)", 0, 1000), cat: "Trace" };
  const view = await open(
    writePage(writeFiles([trace({ rank: 0 }, [session, kernel("a", 500, 100), kernel("b", 900, 100)])])),
    BARS_ONLY,
  );
  const colorsAt = async (time) => {
    const point = await view.point(/rank 0/, time);
    return new Set(await view.colors({ x: point.x, y: point.y + 10 }, 16));
  };
  const idle = await view.legendColor("idle");
  assert.deepEqual([...(await colorsAt(700))], [idle]);
  assert.deepEqual([(await colorsAt(200)).size, (await colorsAt(200)).has(idle)], [2, false]);
});

test("all of 60 steps are numbered, and every fifth in a narrow window", async (open) => {
  const steps = Array.from({ length: 60 }, (_, i) => i + 1);
  const capture = (step) => trace({ rank: 0, step }, [annotation("update_actor", 100 * step, 90)]);
  const view = await open(writePage(writeFiles(steps.map(capture))), {
    viewport: { width: 1280, height: 800 },
  });
  const numbers = async () =>
    (await view.texts()).map(({ text }) => Number(text)).filter((number) => number > 0);
  assert.deepEqual(await numbers(), steps);
  await view.page.setViewportSize({ width: 600, height: 800 });
  assert.deepEqual(
    await numbers(),
    steps.filter((step) => step % 5 === 0),
  );
});

test("each blamed rank is framed, and none between them", async (open) => {
  const view = await open(file, {
    fragment: "#mark=300,800&mark.stage=actor_update&mark.row=rank+2&mark.row=rank+0",
  });
  assert.match(await view.marked(), /^Marked actor_update on rank 2: 500 ms.*; also framed: rank 0$/);
  const isFramed = async (label) => {
    const { x, y } = await view.point(label, 800);
    return (await view.overlayColors({ x: x + 2, y }, 1))[0] !== null;
  };
  assert.deepEqual(
    [await isFramed(/^rank 0$/), await isFramed(/^rank 1$/), await isFramed(/^rank 2$/)],
    [true, false, true],
  );
});

test("a finding about a pipeline stage frames all its ranks", async (open) => {
  const input = newFolder();
  const layout = "--ranks 4 --pipeline 2 --replicas 0 --steps 2 --stages 1 --kernels 40".split(" ");
  runProgram("rlinsight-demo", ["torch", input, ...layout, "--fault", "heavy_stage:3"]);
  const view = await open(writePage(input), { atTop: true });
  await view.page.getByRole("button", { name: "Pipeline imbalance" }).first().click();
  assert.match(await view.marked(), /on rank (2: .*also framed: rank 3|3: .*also framed: rank 2)$/);
  assert.match(await view.savedText(), /Pipeline imbalance: .* also framed/);
});
