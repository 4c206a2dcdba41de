// The log's page, on logs whose times are planted here.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { choicesIn, openAfresh, settledUrl } from "./support/links.mjs";
import { logText, OUT_OF_MEMORY, writeLogs } from "./support/logs.mjs";
import { newFolder, runProgram } from "./support/programs.mjs";
import { savedPictureText } from "./support/saved_picture.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";
import { plantedRun } from "./support/traces.mjs";

const pageTest = pageTests();
const test = (name, body) =>
  pageTest(name, (open) =>
    body((file, options) => open(file, { atTop: true, viewport: { width: 1280, height: 800 }, ...options })),
  );

function pageOf(input, ...settings) {
  const output = newFolder();
  runProgram("rlinsight", [`input.path=${input}`, `output.path=${output}`, ...settings]);
  return join(output, "log.html");
}

const numbersOn = async (view) =>
  (await view.texts()).filter(({ text }) => /^\d+$/.test(text) && text !== "0");

/** The foot of a step's bar, read off the axis. A digit is about 7.6 px wide. */
async function footOf(view, step) {
  const labels = (await numbersOn(view)).map(({ text, x, y }) => ({
    at: +text,
    x: x + 3.8 * text.length,
    y,
  }));
  const [first, last] = [labels[0], labels.at(-2) ?? labels[0]];
  return {
    x: first.x + ((step - first.at) * (last.x - first.x)) / (last.at - first.at || 1),
    y: first.y - 18,
  };
}

function rowsOf({ page }, name) {
  const rows = page.getByRole("region", { name, exact: true }).locator("tbody tr");
  return rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

/** The height of a colour in a canvas, down the column of pixels at `x`. */
function heightOf(canvas, x, color) {
  const count = (node, [left, hex]) => {
    const { data } = node.getContext("2d").getImageData(left, 0, 1, node.height);
    const value = parseInt(`${hex.slice(1)}ff`, 16);
    const pixels = new DataView(data.buffer);
    return Array.from({ length: node.height }, (_, y) => pixels.getUint32(4 * y)).filter(
      (one) => one === value,
    ).length;
  };
  return canvas.evaluate(count, [x, color]);
}

const fragmentHas = ({ page }, text) => page.waitForFunction((part) => location.hash.includes(part), text);

// old_log_prob doubles from step 61, and the checkpoint of step 40 takes 6 h instead of 30 s.
const MARKUP = "actor/<img/src=x>";
const troubles = (step) => ({
  timers: {
    old_log_prob: step > 60 ? 20 : 10,
    generate_sequences: 45,
    ...(step % 20 ? {} : { save_checkpoint: step === 40 ? 21600 : 30 }),
  },
  metrics: { "actor/entropy": -step / 8, [MARKUP]: 1 },
});
const troubledLog = writeLogs({ run: logText(120, troubles) });
const troubled = pageOf(troubledLog);

test("it opens on the findings and the chart, where a giant step is clipped", async (open) => {
  const view = await open(troubled);
  const canvas = view.page.locator(".chart canvas").first();
  assert.ok(await view.isInSight(view.page.getByRole("region", { name: "Findings" })));
  assert.ok(await view.isInSight(canvas));
  const lead = view.page.getByRole("region", { name: "Step time" });
  assert.match(await lead.innerText(), /^The median step takes 1\d\d s without validation and checkpoints/);
  await view.text(/^↑ 6\.03 h$/);
  await view.text(/old_log_prob slower/);

  const foot = await footOf(view, 30);
  const x = Math.round(foot.x - (await canvas.boundingBox()).x);
  const gen = await heightOf(canvas, x, await view.legendColor("gen"));
  assert.ok(gen > 60, `gen is ${gen} px high`);
  assertNear(await heightOf(canvas, x, await view.legendColor("update_actor")), (gen * 38) / 50, 2);
  assert.match(
    await view.hover(foot),
    /^Step 30: 100 s .*gen 50\.0 s 50\.0% tokens 1\.00 million mean response length 500/,
  );

  assert.deepEqual((await rowsOf(view, "Where the hours went"))[1].slice(0, 2), ["gen", "100 min"]);
  const nested = (await rowsOf(view, "Other timers")).find(([name]) => name === "generate_sequences");
  assert.deepEqual(nested.slice(1), ["inside gen", "120", "90.0 min", "45.0 s"]);
  await view.press("Overrides to profile it");
  assert.ok(await view.isInSight(view.page.getByLabel("Overrides for verl")));
  await view.press("Copy");
  assert.match(
    await view.page.evaluate(() => getSelection().toString()),
    /^global_profiler\.tool=torch \S+steps=/,
  );
  assert.ok(readFileSync(pageOf(troubledLog, "pipeline.jobs=1")).equals(readFileSync(troubled)));
});

test("a finding leads to its evidence, which survives a reload, and Back leaves it", async (open) => {
  const view = await open(troubled);
  const { page } = view;
  await view.press("Slowdown");
  await page.reload();
  assert.match(await page.locator(".marked").textContent(), /^Step 61, old_log_prob/);
  assert.equal(await page.getByRole("combobox", { name: "Timer" }).inputValue(), "old_log_prob");
  assert.ok((await numbersOn(view)).every(({ text }) => Math.abs(text - 61) <= 20));
  assert.equal(await view.color(await footOf(view, 65)), await view.legendColor("old_log_prob"));
  await page
    .getByRole("region", { name: "Where the hours went" })
    .getByRole("button", { name: "gen" })
    .click();
  assert.match(await page.locator(".marked").textContent(), /^Step 61, gen/);
  await page.goBack();
  assert.match(
    (await savedPictureText(page)).text,
    /Slowdown: Steps became .* Zoomed to steps 41 to 81\. Marked: step 61\./,
  );
  await page.goBack();
  await page.locator(".marked").waitFor({ state: "hidden" });
  assert.equal((await numbersOn(view)).at(-1).text, "120");
});

test("zoom, hidden timers and the metric are in the URL, and names stay text", async (open) => {
  const view = await open(troubled);
  const { page } = view;
  const [from, to] = [await footOf(view, 10), await footOf(view, 20)];
  await page.keyboard.down("Shift");
  await view.drag(from, to);
  await page.keyboard.up("Shift");
  await page.locator(".legend").getByRole("button", { name: "gen" }).click();
  await page.keyboard.type("/ENTRO");
  await fragmentHas(view, "find=ENTRO");
  await page.reload();
  assert.match(page.url(), /steps=1[01],(19|20)&/);
  assert.match(await view.hover(await footOf(view, 12)), /^Step 12: 50\.0 s .*actor\/entropy -1\.5 /);
  assert.equal(await page.getByRole("searchbox").inputValue(), "ENTRO");
  await page.getByRole("searchbox").press("Escape");
  await view.choose("Metric", MARKUP);
  await view.settled();
  assert.ok((await view.hover(await footOf(view, 13))).includes(MARKUP));
  assert.equal(await page.locator("img").count(), 0);
  await page.keyboard.press("0");
  assert.equal((await numbersOn(view)).at(-1).text, "120");
  assert.ok((await savedPictureText(page)).text.includes("Hidden timers: gen."));

  await page.getByRole("searchbox").fill(" Length/MEAN ");
  await fragmentHas(view, "prompt_length");
  await page.keyboard.press("Enter");
  await page.getByText("Is it slowing down?").click();
  const url = await settledUrl(page);
  await page.goBack();
  assert.equal((await choicesIn(page)).get("metric"), "prompt_length/mean");
  await openAfresh(page, url, { width: 900, height: 600 });
  assert.equal(await page.locator(".metric").getByRole("status").textContent(), "2 of 2 matching metrics");
  assert.match(
    await page.locator(".answers details[open]").innerText(),
    /old_log_prob became slower at step 61/,
  );
});

test("time against tokens has the planted line, and a baseline its changes", async (open) => {
  const growing = (perToken) => (step) => ({
    length: 400 + 10 * step,
    timers: { gen: 5 + perToken * (400 + 10 * step) },
  });
  const baseline = writeLogs({ run: logText(60, growing(0.05)) });
  const view = await open(pageOf(writeLogs({ run: logText(60, growing(0.1)) }), `baseline.path=${baseline}`));
  const section = view.page.getByRole("region", { name: "Time against tokens" });
  assert.match(await section.textContent(), /The line is 5\.00 s \+ 100 µs per token/);
  const gen = (await rowsOf(view, "Against the baseline")).find(([stage]) => stage === "rollout_generate");
  assertNear(parseFloat(gen[3]), 100 * (75.5 / 40.25 - 1), 0.5);
  const change = view.page.locator("main > :first-child");
  // The mean response of steps 2 to 60 has 710 tokens, each 0.05 s slower.
  assert.match(
    await change.innerText(),
    /^The mean step takes 35\.5 s longer than in the baseline[^]*rollout_generate/,
  );
  assert.ok(await view.isInSight(view.page.locator(".chart canvas").first()));
  assert.ok((await numbersOn(view)).length >= 30, "every other step has its number");
  await view.press("Regression");
  await view.settled();
  const row = view.page.locator("tr.selected");
  assert.match(await row.innerText(), /^rollout_generate/);
  assert.ok(await view.isInSight(row));
});

test("runs stand side by side on one scale, also with one step or none", async (open) => {
  const logs = {
    dead: `Total training steps: 100\n${OUT_OF_MEMORY}`,
    long: logText(5, () => ({ timers: { gen: 100 } })),
    single: logText([7]),
  };
  const view = await open(pageOf(writeLogs(logs)), { fragment: "#run=long/train.log" });
  const { page } = view;
  assert.deepEqual(
    (await rowsOf(view, "Runs")).map((row) => row[2]),
    ["0", "5", "1"],
  );
  await view.press("dead/train.log");
  assert.ok(await page.getByText("nothing to chart").isVisible());
  await view.press("single/train.log");
  assert.match(await view.hover(await footOf(view, 7)), /^Step 7: 100 s/);
  const gen = await view.legendColor("gen");
  const heightIn = (run) => heightOf(page.getByRole("img", { name: `The steps of ${run}` }), 20, gen);
  assertNear(await heightIn("long"), 2 * (await heightIn("single")), 2);
  await page.goBack();
  await page.getByText("nothing to chart").waitFor();
});

test("a long run is folded without losing its one slow step, and its page is small", async (open) => {
  const slow = (step) => (step === 43210 ? { timers: { gen: 3550 } } : {});
  const file = pageOf(writeLogs({ run: logText(100_000, slow, { isNoisy: true }) }));
  assert.ok(statSync(file).size < 2e6);
  const view = await open(file);
  const { x, y } = await view.text(/^↑ (59|60)\.\d min$/);
  const giant = { x: x - 6, y: y + 50 };
  assert.match(await view.hover(giant), /on average .*The longest is step 43210/);
  await view.page.mouse.click(giant.x, giant.y);
  assert.match(await view.page.locator(".marked").textContent(), /^Step 43210/);
});

test("profiled steps link to the timeline, and its answer links back", async (open) => {
  // As long as the stages of the profiles.
  const timers = { gen: 1, old_log_prob: 0.2, update_actor: 0.5 };
  const file = pageOf(writeLogs({ run: logText(80, () => ({ timers })) }, plantedRun()));
  const log = await open(file);
  await log.text(/^profiled$/);
  const [name, fragment] = (await log.page.getByRole("link", { name: "step 2" }).getAttribute("href")).split(
    "#",
  );
  const timeline = await open(join(dirname(file), name), { fragment: `#${fragment}` });
  assert.ok((await timeline.axis()).time(640) > 1000, "step 2 starts at 1000 ms");
  const link = await timeline.page.getByRole("link", { name: "Show them in the log" }).getAttribute("href");
  assert.match(timeline.page.url(), /#time=1000,/);
  assert.match(link, /^log\.html#/);
  await log.page.evaluate((hash) => (location.hash = hash), link.split("#")[1]);
  await log.settled();
  assert.match(await log.page.locator(".marked").textContent(), /^Steps 1 to 2/);
});
