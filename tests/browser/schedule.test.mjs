// The schedule page, on dumps whose times are planted here and on simulations with known closed forms.
import assert from "node:assert/strict";
import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { choicesIn, openAfresh, settledUrl } from "./support/links.mjs";
import { savedPictureText } from "./support/saved_picture.mjs";
import { newFolder, runProgram } from "./support/programs.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";

const pageTest = pageTests();
const test = (name, body) =>
  pageTest(name, (open) =>
    body((file, options) => open(file, { atTop: true, viewport: { width: 1400, height: 1400 }, ...options })),
  );

// 1F1B on 2 ranks with 4 micro-batches, as the starts of each. A forward takes 1 and a backward 2, and all 15.
const STARTS = [
  { fwd: [0, 1, 6, 9], bwd: [4, 7, 10, 13] },
  { fwd: [1, 4, 7, 10], bwd: [2, 5, 8, 11] },
];

/** `units` has the milliseconds of a forward, for each iteration. */
function writeDump(folder, units, starts = STARTS) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "config.json"), JSON.stringify({ pp_size: 2, vp_size: 1, num_mbs: 4 }));
  starts.forEach(({ fwd, bwd, backward = 2 }, rank) => {
    const iteration = (unit) => ({
      total: (bwd.at(-1) + backward) * unit,
      memory: 40 - 10 * rank,
      fwd_start: fwd.map((start) => start * unit),
      fwd_end: fwd.map((start) => (start + 1) * unit),
      bwd_start: bwd.map((start) => start * unit),
      bwd_end: bwd.map((start) => (start + backward) * unit),
    });
    const iterations = Object.fromEntries(units.map((unit, i) => [i + 1, iteration(unit)]));
    writeFileSync(join(folder, `pp_rank_${rank}.json`), JSON.stringify(iterations));
  });
  return folder;
}

function pageOf(input, exitCode = 0, ...settings) {
  const output = newFolder();
  const args = [`input.path=${input}`, `output.path=${output}`, "schedule.visualizer.type=html"];
  runProgram("rlinsight", [...args, ...settings], exitCode);
  return join(output, "schedule.html");
}

const runs = newFolder();
writeDump(join(runs, "quick"), [40, 10, 9]);
writeDump(join(runs, "slow"), [50, 11, 12]);
const twoRuns = pageOf(runs);

const textsLike = async (view, pattern) =>
  (await view.texts()).map(({ text }) => text).filter((text) => pattern.test(text));
const headings = (view) => textsLike(view, /, iteration \d+$/);

function tableRows(view, name) {
  const rows = view.page.getByRole("region", { name, exact: true }).locator("tbody tr");
  return rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent.trim())));
}

/** Beside the middle of a box, where its number is. */
async function pointAt(view, rank, time) {
  const { x, y } = await view.point(new RegExp(`^rank ${rank}$`), time);
  return { x: x + 12, y: y - 4 };
}

test("opens on each run's typical iteration, with numbered boxes and figures at the rows' ends", async (open) => {
  const view = await open(twoRuns);
  assert.deepEqual(await headings(view), ["quick, iteration 2", "slow, iteration 3"]);
  const { y } = await view.text(/^rank 0$/);
  const row = (await view.texts()).filter((text) => Math.abs(text.y - y) < 3).sort((a, b) => a.x - b.x);
  assert.deepEqual(
    row.map(({ text }) => text),
    ["rank 0", ..."01021323", "20.0%", "40.0 GiB"],
  );
  assertNear((await view.axis()).time(row[3].x), 50, 1);
  assert.equal(await view.color(await pointAt(view, 0, 5)), await view.legendColor("forward"));
  assert.equal(await view.color(await pointAt(view, 0, 30)), await view.legendColor("bubble"));
  assert.equal(await view.color(await pointAt(view, 0, 50)), await view.legendColor("backward"));
});

test("hovering lights a micro-batch on all ranks, and a click keeps it", async (open) => {
  const view = await open(twoRuns);
  const [hovered, same, other] = [
    await pointAt(view, 0, 15),
    await pointAt(view, 1, 60),
    await pointAt(view, 1, 30),
  ];
  const backward = await view.legendColor("backward");
  const bright = async () => [(await view.color(same)) === backward, (await view.color(other)) === backward];
  assert.match(await view.hover(hovered), /^forward, micro-batch 1 Duration 10.0 ms .*rank 0 · quick/);
  assert.deepEqual(await bright(), [true, false]);
  await view.hover({ x: 1, y: 1 });
  assert.deepEqual(await bright(), [true, true]);
  await view.page.mouse.click(hovered.x, hovered.y);
  await view.hover({ x: 1, y: 1 });
  await view.page.waitForURL(/batch=1/);
  await view.page.reload();
  assert.deepEqual(await bright(), [true, false]);
  const bubble = await pointAt(view, 0, 30);
  await view.page.mouse.click(bubble.x, bubble.y);
  await view.page.mouse.dblclick(other.x, other.y);
  const choices = await choicesIn(view.page);
  assert.deepEqual([choices.get("batch"), choices.has("time")], ["1", true]);
  await view.page.goBack();
  assert.equal((await choicesIn(view.page)).toString(), "batch=1");
  await view.hover({ x: 1, y: 1 });
  await view.page.keyboard.press("Escape");
  assert.deepEqual(await bright(), [true, true]);
});

test("bubbles are named and coloured by their phase", async (open) => {
  const view = await open(twoRuns, { colorScheme: "dark" });
  const [early, late] = [await pointAt(view, 0, 30), await pointAt(view, 1, 140)];
  assert.match(await view.hover(early), /^warm-up bubble Duration 20.0 ms/);
  assert.match(await view.hover(late), /^cool-down bubble Duration 20.0 ms/);
  await view.choose("Colour", "Colour bubbles by phase");
  assert.equal(await view.color(early), await view.legendColor("warm-up"));
  assert.equal(await view.color(late), await view.legendColor("cool-down"));
});

test("the chart of iteration times picks and stacks iterations", async (open) => {
  const view = await open(twoRuns, { fragment: "#hide=slow" });
  const bars = view.page.getByRole("img", { name: "The time of each iteration" });
  const above = async (number) => {
    const { x, y } = await bars.evaluate(
      (canvas, label) => canvas.texts.find(({ text }) => text === label),
      String(number),
    );
    return { x, y: y - 20 };
  };
  await bars.click({ position: await above(1) });
  assert.deepEqual(await headings(view), ["quick, iteration 1"]);
  await view.text(/^600 ms \(slow\)/);
  await bars.click({ position: await above(3), modifiers: ["Shift"] });
  assert.deepEqual(await headings(view), ["quick, iteration 1", "quick, iteration 3"]);
  assert.equal((await tableRows(view, "Ranks")).length, 4);
  await view.page.keyboard.press("]");
  assert.deepEqual(await headings(view), ["quick, iteration 2"]);
});

test("the table compares runs, and hides them", async (open) => {
  const view = await open(twoRuns);
  const figures = (await tableRows(view, "Runs")).map((cells) => [cells[0], ...cells.slice(3, 6)]);
  assert.deepEqual(figures, [
    ["quick", "150 ms", "fastest", "20.0%"],
    ["slow", "180 ms", "+20.0%", "20.0%"],
  ]);
  await view.page.getByLabel("Show quick").uncheck();
  assert.deepEqual(await headings(view), ["slow, iteration 3"]);
});

test("the what-if ranks schedules, and says how near it comes to the measurement", async (open) => {
  const view = await open(pageOf(writeDump(join(newFolder(), "job"), [10, 10, 10])));
  const rows = await tableRows(view, "What if: job");
  const times = rows.map((cells) => parseFloat(cells[2]));
  assert.deepEqual(
    times,
    times.toSorted((a, b) => a - b),
  );
  assert.deepEqual(rows.find(([name]) => name.includes("as run")).slice(0, 3), [
    "1F1B (as run)",
    "1",
    "150 ms",
  ]);
  const section = view.page.getByRole("region", { name: "What if: job" });
  assert.match(await section.innerText(), /150 ms against 150 ms measured, an error of 0.0%[^]*assumptions/);
  await section.getByText(/^\d+ assumptions$/).click();
  await section.getByRole("button", { name: "Sort by Held" }).click();
  await openAfresh(view.page, await settledUrl(view.page));
  assert.ok(await section.locator("li").first().isVisible());
  assert.equal(await section.locator("th[aria-sort]").textContent(), "Held");
});

test("a fused forward and backward share their row, and count once", async (open) => {
  const fused = { fwd: [0, 1, 2, 3], bwd: [1, 2, 3, 4], backward: 1 };
  const view = await open(pageOf(writeDump(join(newFolder(), "job"), [10], [fused, fused])));
  const { x, y } = await pointAt(view, 0, 15);
  assert.equal(await view.color({ x, y }), await view.legendColor("forward"));
  assert.equal(await view.color({ x, y: y + 10 }), await view.legendColor("backward"));
  assert.match(
    await view.hover({ x, y: y + 10 }),
    /^backward, micro-batch 0 .*Runs with forward, micro-batch 1/,
  );
  assert.deepEqual(await textsLike(view, /^[\d.]+%$/), ["0.0%", "0.0%"]);
});

test("a lost rank keeps its row, and a name is never markup", async (open) => {
  const dump = writeDump(join(newFolder(), "<img src=x onerror=alert(1)>"), [10]);
  rmSync(join(dump, "pp_rank_1.json"));
  const view = await open(pageOf(join(dump, ".."), 4));
  assert.equal((await view.text(/^missing$/)).y, (await view.text(/^rank 1$/)).y);
  assert.match(await view.page.getByRole("alert").innerText(), /pp_rank_1\.json/);
  assert.equal(await view.page.locator("img").count(), 0);
});

test("64 ranks x 1,024 micro-batches fold, and come apart when zoomed", async (open) => {
  const input = join(newFolder(), "large.yaml");
  const entry = "{name: large, class: 1f1b, pp_size: 64, vpp_size: 1, micro_batches: 1024}";
  writeFileSync(input, `fwd_time: 1\nbwd_time: 1\nwgrad_time: 1\nschedulers:\n  - ${entry}\n`);
  const file = pageOf(input);
  assert.ok(statSync(file).size < 1e6);
  const view = await open(file, { fragment: "#rows=fit" });
  assert.equal((await textsLike(view, /^5\.8%$/)).length, 64); // 63 / (1024 + 63)
  assert.match(await view.hover(await view.point(/^rank 0$/, 100)), /^warm-up bubble/);
  const { y } = await view.text(/^rank 0$/);
  const axis = await view.axis();
  await view.drag({ x: axis.x(1600), y: y - 45 }, { x: axis.x(1640), y: y - 45 });
  const numbers = (await textsLike(view, /^\d+$/)).map(Number);
  assert.ok(numbers.length > 64 * 20 && numbers.every((number) => number > 450 && number < 570));
});

// Rank 0 of "uneven" works 4 x (1 + 3) = 16 units of 10 ms, and rank 1 works 12. The simulated run takes 51 s.
const mixed = newFolder();
writeDump(join(mixed, "even"), [10, 10, 10]);
writeDump(
  join(mixed, "uneven"),
  [40, 10, 9],
  [{ fwd: [0, 1, 7, 11], bwd: [4, 8, 12, 15], backward: 3 }, STARTS[1]],
);
writeFileSync(
  join(mixed, "long.yaml"),
  "fwd_time: 200\nbwd_time: 200\nwgrad_time: 200\nschedulers:\n" +
    "  - {name: long, class: 1f1b, pp_size: 40, vpp_size: 1, micro_batches: 46}\n",
);
const besideSimulated = pageOf(mixed);
const laptop = { viewport: { width: 1280, height: 800 } };

test("an imbalance opens its run and marks its rank from any state, and a saved picture says so", async (open) => {
  const fragment = "#hide=uneven&hide=even&iteration=1&time=0,5&batch=2";
  const view = await open(besideSimulated, { ...laptop, fragment });
  const { page } = view;
  await view.press("Pipeline imbalance");
  assert.equal(
    await view.marked(),
    "uneven, iteration 2, rank 0: busy for 160 ms, and the median rank for 140 ms",
  );
  assert.deepEqual(await headings(view), ["uneven, iteration 2"]);
  assert.ok(await view.isInSight(page.locator(".chart")));
  const choices = await choicesIn(page);
  assert.deepEqual(
    ["hide", "batch", "time"].map((key) => choices.get(key)),
    ["even", "2", null],
  );
  assert.match(await page.locator("tr.selected").innerText(), /^uneven\s+2\s+rank 0/);
  const saved = (await savedPictureText(page)).text;
  assert.match(
    saved,
    /Pipeline imbalance: Rank 0 .* Marked: uneven, .* Micro-batch 2 is highlighted. Hidden runs: even\./,
  );
  await page.goBack();
  await view.settled();
  assert.deepEqual(await headings(view), []);
  await page.getByRole("button", { name: "Pipeline bubble" }).first().click();
  assert.match(await view.marked(), /^uneven, iteration 2: the mean bubble is 22.2%/);
});

test("measured runs keep their width beside a far longer one, and a link keeps the rows in view", async (open) => {
  const view = await open(besideSimulated, laptop);
  const { page } = view;
  assert.ok(180 / (await view.axis()).msPerPixel > 900);
  const tick = await view.text(/^20 s$/);
  const row = (await view.texts()).find(({ text, y }) => text === "rank 0" && y > tick.y);
  // It waits for its first backward from 40 x 0.2 s until 40 x 0.2 s + 39 x 0.4 s.
  assert.match(await view.hover({ x: tick.x, y: row.y }), /^warm-up bubble Duration 15.6 s .*long$/);

  await page.getByRole("button", { name: "rank 39" }).press("Enter");
  assert.match(await view.marked(), /^long, rank 39/);
  await view.text(/^rank 39$/);
  await view.choose("Rows", "Fit all rows");
  await view.choose("Rows", "Readable rows");
  await view.text(/^rank 39$/);
  await openAfresh(page, await settledUrl(page), { width: 1000, height: 560 });
  const { y } = await view.text(/^rank 39$/);
  assert.ok(y > 0 && y < 560);

  await page.locator(".rows").evaluate((node) => (node.scrollTop -= 300));
  const first = async () => (await textsLike(view, /^rank \d+$/))[1];
  const seen = await first();
  await openAfresh(page, await settledUrl(page), { width: 1200, height: 600 });
  assert.equal(await first(), seen);
});

const leftOut = (view) => view.page.getByRole("status", { name: "Left out" });

test("an iteration over the budget is folded into blocks that keep its times", async (open) => {
  // Each micro-batch has a forward of 1 ms, a backward of 2 ms and a bubble of 1 ms.
  const fwd = Array.from({ length: 20_000 }, (_, i) => 4 * i);
  const starts = { fwd, bwd: fwd.map((start) => start + 1) };
  const dump = writeDump(join(newFolder(), "long"), [1], [starts, starts]);
  const view = await open(pageOf(dump, 0, "schedule.visualizer.detail_mb=0.02"));
  await view.text(/^ops folded · 80 s · bubble 25.0%/);
  assert.match(await leftOut(view).innerText(), /1 iteration with ops folded.* input\.rank_list/);
  const middle = await view.point(/^rank 0$/, 40_100);
  const [, count, forward, backward] = /^(\d+) ops, folded .* Forward ([\d.]+) ms Backward ([\d.]+) ms Bubbles/
    .exec(await view.hover(middle))
    .map(Number);
  assert.equal(forward + backward / 2, count);
  assertNear(forward, count / 2, 1);
  // From the bottom up: a quarter of forward, half of backward and a quarter of bubble.
  const colors = [];
  for (const down of [12, 0, -14]) colors.push(await view.color({ ...middle, y: middle.y + down }));
  for (const name of ["forward", "backward", "bubble"]) assert.equal(colors.shift(), await view.legendColor(name));
  await view.choose("Colour", "Colour bubbles by phase");
  assert.equal(await view.color({ ...middle, y: middle.y - 14 }), await view.legendColor("steady state"));
});

test("without ops the page keeps its figures, and says how to get the ops", async (open) => {
  assert.equal(await leftOut(await open(twoRuns)).count(), 0);
  const view = await open(pageOf(join(runs, "quick"), 0, "schedule.visualizer.detail_mb=0"));
  await view.text(/^ops left out · 150 ms \(typical\) · bubble 20.0%/);
  assert.match(await view.hover(await pointAt(view, 0, 30)), /^Idle for 20.0% of the iteration/);
  assert.equal((await tableRows(view, "Ranks")).length, 2);
  await view.choose("Iteration", "Iteration 3");
  await view.text(/^ops and ranks left out · 135 ms · bubble 20.0%/);
  assert.match(await leftOut(view).innerText(), /run again with schedule\.parser\.iterations=3,/);
});
