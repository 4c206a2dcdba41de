import assert from "node:assert/strict";
import { openAfresh, settledUrl } from "./support/links.mjs";
import { writePage } from "./support/programs.mjs";
import { pageTests } from "./support/timeline_page.mjs";
import { annotation, diagnosedRun, kernel, plantedRun, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const input = diagnosedRun();
const file = writePage(input);
const heatOf = ({ page }, worker) =>
  page
    .getByRole("row")
    .filter({ hasText: new RegExp(`^${worker}`) })
    .locator(".heat");
const channelsOf = async (cell) =>
  (await cell.evaluate((node) => getComputedStyle(node).backgroundColor)).match(/[\d.]+/g).map(Number);

test("the rank table shows the culprit first: orange for more work, blue for less waiting", async (open) => {
  const view = await open(file);
  assert.deepEqual((await view.rows("Training"))[0], ["rank 5 straggler", "+30.0%", "900 ms +300 ms"]);
  const [red, , blue] = await channelsOf(heatOf(view, "rank 5"));
  assert.ok(red > blue);
  assert.equal((await channelsOf(heatOf(view, "rank 4")))[3], 0);

  await view.choose("Figure", "Waiting in collectives");
  assert.deepEqual((await view.rows("Training"))[0], ["rank 5 straggler", "−30.0%", "100 ms −300 ms"]);
  const waiting = await channelsOf(heatOf(view, "rank 5"));
  assert.ok(waiting[0] < waiting[2]);
  await view.choose("Figure", "Duration");
  assert.ok((await view.rows("Training")).every((row) => row[2] === "1.00 s"));
  assert.deepEqual((await view.rows("Rollout"))[0], [
    "replica 2 rank 0 long tail",
    "+150.0%",
    "1.00 s +600 ms",
  ]);
  await view.choose("Figure", "Idle");
  assert.ok((await view.rows("Training")).every((row) => row[2] === "0"));
});

test("a cell leads to its span, and Back returns to the table", async (open) => {
  const view = await open(file);
  const cell = heatOf(view, "rank 7");
  await cell.scrollIntoViewIfNeeded();
  const before = await view.page.evaluate(() => scrollY);
  await cell.click();
  assert.match(await view.marked(), /actor_update on rank 7/);
  assert.ok(await view.isInSight(view.page.locator(".chart")));
  await view.page.goBack();
  await view.page.waitForFunction((top) => scrollY === top, before);
});

test("the tab, the figure and the order survive a reload", async (open) => {
  const view = await open(file);
  await view.choose("Figure", "Waiting in collectives");
  await view.page
    .getByRole("region", { name: "Training" })
    .getByRole("button", { name: "Sort by actor_update" })
    .click();
  const sorted = await view.rows("Training");
  assert.equal(sorted.at(-1)[0], "rank 5 straggler");
  await view.openTab("Pools and gaps");
  await view.page.reload();
  await view.settled();
  assert.equal((await view.rows("Gaps")).length, 1);
  await view.openTab("Rank × stage");
  assert.deepEqual(await view.rows("Training"), sorted);
});

test("nonsense in the fragment falls back to the defaults", async (open) => {
  const view = await open(file, { fragment: "#tab=x&metric=constructor&sort.trainer=x&mark=1,2&mark.row=x" });
  assert.equal((await view.rows("Training")).length, 8);
});

test("a stage shows its split, its bound, its kernels and its collectives", async (open) => {
  const view = await open(file, { fragment: "#tab=stages" });
  const [, update] = await view.rows("Stages");
  assert.deepEqual([update[0], ...update.slice(6, 8)], ["actor_update", "compute", "63.7%"]);
  await view.page
    .getByRole("region", { name: "Stages" })
    .getByRole("button", { name: "actor_update" })
    .click();
  assert.match(view.page.url(), /stage=actor_update/);
  assert.deepEqual(await view.rows("Kernels"), [["gemm_kernel", "16", "10.2 s", "638 ms"]]);
  assert.deepEqual(await view.rows("Collectives"), [
    ["ncclDevKernel_AllReduce_Sum", "16", "5.80 s", "362 ms"],
  ]);
  await view.press("gemm_kernel");
  assert.match(await view.matches(), /^16 kernels, 10.2 s/);
});

test("rollout, pools and gaps are as planted", async (open) => {
  const view = await open(file, { fragment: "#tab=rollout" });
  const [, second] = await view.rows("Rollout per step");
  assert.deepEqual(
    [...second.slice(0, 3), ...second.slice(4)],
    ["2", "4", "400 ms", "1.00 s", "2.50×", "1.80 s"],
  );
  await view.page.getByTitle("Show the slowest replica").last().click();
  assert.match(await view.marked(), /on replica 2 rank 0: 1.00 s, from 3.00 s/);
  await view.openTab("Pools and gaps");
  assert.deepEqual((await view.rows("Pools")).sort(), [
    ["Rollout", "4", "75.0%", "75.0%"],
    ["Training", "8", "54.5%", "54.5%"],
  ]);
  assert.deepEqual(await view.rows("Gaps"), [["rollout_generate", "actor_update", "2", "400 ms", "200 ms"]]);
  await view.page.getByTitle("Show this gap").click();
  assert.match(await view.marked(), /^Marked: 200 ms/);
});

test("a baseline adds the changes of stages and operators, by cost", async (open) => {
  assert.equal(await (await open(file)).page.getByRole("tab", { name: "Baseline" }).count(), 0);
  const settings = [`baseline.path=${diagnosedRun({ isHealthy: true })}`, "baseline.max_regression_pct=50"];
  const view = await open(writePage(input, { settings, exitCode: 3 }), { fragment: "#tab=baseline" });
  assert.deepEqual(await view.rows("Stage changes"), [
    ["rollout_generate regressed", "400 ms", "1.00 s", "+600 ms", "+150.0%"],
    ["actor_update", "700 ms", "1.00 s", "+300 ms", "+42.9%"],
  ]);
  const operators = await view.rows("Operator changes");
  assert.deepEqual(
    operators.map((row) => [row[0], row[3]]),
    [
      ["ncclDevKernel_AllReduce_Sum", "+262 ms"],
      ["decode_kernel", "+150 ms"],
      ["gemm_kernel", "+37.5 ms"],
    ],
  );
  assert.match(await view.page.getByRole("tabpanel").innerText(), /2.20 s against 1.10 s/);
});

test("without device work, the table shows durations", async (open) => {
  const ranks = [0, 1].map((rank) => trace({ rank, ranks: 2 }, [annotation("update_actor", 0, 100)]));
  const view = await open(writePage(writeFiles(ranks)));
  assert.deepEqual(
    (await view.rows("Training")).map((row) => row[2]),
    ["100 ms", "100 ms"],
  );
});

test("markup in the names of stages and kernels stays text in every tab", async (open) => {
  const name = "<img src=x onerror=alert(1)>";
  const run = (length) =>
    writeFiles([
      [
        `${name}/prof_rank-0_41_1.json`,
        trace({ rank: 0 }, [kernel(name, 0, length), annotation(name, 0, 50)])[1],
      ],
    ]);
  const settings = [`baseline.path=${run(100)}`, "baseline.max_regression_pct=10"];
  const { page } = await open(writePage(run(200), { settings, exitCode: 3 }));
  for (const part of [page.getByRole("alert"), page.locator(".findings"), page.locator(".waterfall")])
    assert.ok((await part.textContent()).includes(name));
  for (const tab of await page.getByRole("tab").all()) {
    await tab.click();
    assert.equal(await page.locator("img").count(), 0);
  }
});

test("a gap leads to its place in the chart, and shows the host's stack", async (open) => {
  const launched = (start, correlation) => [
    { ...annotation("cudaLaunchKernel", start, 1), cat: "cuda_runtime", args: { correlation } },
    { ...kernel("gemm", start, 100), args: { correlation } },
  ];
  const host = [
    annotation("actor_update", 0, 1000),
    annotation("collate", 100, 500),
    annotation("<b>pad", 700, 200),
  ];
  const events = [...host, ...launched(0, 1), ...launched(600, 2), ...launched(900, 3)];
  const settings = ["preset=timeline,flame"];
  const view = await open(writePage(writeFiles([trace({ rank: 0 }, events)]), { settings }));
  await view.page.getByRole("tab", { name: "Idle" }).click();
  assert.deepEqual((await view.rows("Idle time"))[0].slice(1, 3), ["700 ms", "700 ms (100.0%)"]);
  await view.page.getByTitle("Show this gap and its stack").nth(1).click();
  assert.match(await view.marked(), /actor_update on rank 0/);
  await openAfresh(view.page, await settledUrl(view.page));
  assert.deepEqual(await view.page.locator(".host-stack li").allTextContents(), ["actor_update", "<b>pad"]);
  const link = view.page.locator("tr.selected").getByRole("link", { name: "Flame graph" });
  assert.match(await link.getAttribute("href"), /flame\.html#idle=only&stage=actor_update&rank=0/);
});

test("a link shows the open tab after a zoom, and the Idle tab says how to get a flame graph", async (open) => {
  const view = await open(writePage(plantedRun()));
  const { page } = view;
  await view.press("Zoom in");
  await view.openTab("Idle");
  await page.locator(".tabs").evaluate((node) => node.scrollIntoView());
  await openAfresh(page, await settledUrl(page), { width: 1000, height: 600 });
  assert.ok(await view.isInSight(page.getByRole("tabpanel").getByText("preset=timeline,flame")));
});
