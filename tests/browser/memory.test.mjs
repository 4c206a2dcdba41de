// The memory pages, on traces whose every block is planted here. Times are milliseconds, and sizes are MiB.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { settledUrl } from "./support/links.mjs";
import { memoryEvents, writeMemoryPages } from "./support/memory_traces.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";
import { annotation } from "./support/traces.mjs";

const test = pageTests();
const AT_TOP = { atTop: true };
const MARKUP = "<img src=x onerror=alert(1)>";

/** The peak is at 700 ms: 450 MiB, 100 more on rank 1, and 10 more in step 2, which starts with step 1's leak. */
function planted(rank, step) {
  const blocks = [
    { end: 200, size: 20 },
    { start: 0, size: 10, op: "aten::clone", frames: ["cache.py(7): remember"] },
    { start: 100, end: 300, size: 60, op: "aten::softmax" },
    {
      start: 550,
      end: 1000,
      size: 80,
      op: "aten::mm",
      frames: ["train.py(3): step", "model.py(10): forward"],
    },
    { start: 600, end: 800, size: 150 + 100 * rank, op: "aten::mm", frames: ["train.py(4): backward"] },
    { start: 700, end: 750, size: 30, op: MARKUP },
  ];
  const stages = [annotation("compute_log_prob", 0, 400), annotation("update_actor", 500, 500)];
  const events = [...stages, ...memoryEvents(blocks, { held: 190 + 10 * step, reserved: 800 })];
  return [{ rank, ranks: 2, step }, events.map((event) => ({ ...event, ts: event.ts + step * 2e6 }))];
}

function rankPage(pathOf, rank) {
  return pathOf(readdirSync(pathOf(".")).find((name) => name.endsWith(`_rank${rank}.html`)));
}

const run = writeMemoryPages([planted(0, 1), planted(0, 2), planted(1, 1), planted(1, 2)]);
const page = rankPage(run, 0);

const flat = async (locator) => (await locator.innerText()).replace(/\s+/g, " ").trim();
const tile = (view, name) => flat(view.page.getByRole("group", { name, exact: true }));
const region = (view, name) => flat(view.page.getByRole("region", { name, exact: true }));

async function tableRows(view, tab, columns) {
  await view.openTab(tab);
  const rows = view.page.getByRole("tabpanel").locator("table").first().locator("tbody tr");
  const cells = await rows.evaluateAll((all) =>
    all.map((row) => [...row.cells].map((cell) => cell.textContent)),
  );
  return cells.map((row) => columns.map((column) => row[column].trim()));
}

/** The Gantt chart's rows, as their labels and where they are in the window. */
async function ganttRows(view) {
  await view.settled();
  const texts = await view.page.$eval(".rows canvas", (canvas) =>
    canvas.texts.map(({ text, y }) => ({ text, y: y + canvas.getBoundingClientRect().top })),
  );
  return texts.flatMap(({ text, y }, i) => (i % 2 ? [{ label: `${texts[i - 1].text} ${text}`, y }] : []));
}

const ganttSizes = async (view) =>
  (await ganttRows(view)).map(({ label }) => Number(label.split(" ").at(-2)));

/** A point of the curves, read off both axes. */
async function curvePoint(view, time, size) {
  const ticks = (await view.texts()).filter(({ text }) => /^[\d.]+ MiB$/.test(text));
  const [high, low] = [ticks[0], ticks.at(-2)].map(({ text, y }) => ({ size: parseFloat(text), y }));
  const y = low.y + ((size - low.size) * (high.y - low.y)) / (high.size - low.size);
  return { x: (await view.axis()).x(time), y };
}

test("a rank's page opens on its highest peak, and on who holds it", async (open) => {
  const view = await open(page, AT_TOP);
  assert.equal(await tile(view, "Peak allocated"), "Peak allocated 460.0 MiB at 700 ms, in actor_update");
  assert.match(await tile(view, "Peak reserved"), /800.0 MiB 340.0 MiB unused/);
  assert.match(await tile(view, "Held before the capture"), /210.0 MiB/);
  assertNear((await view.text(/^Peak 460.0 MiB$/)).x, (await view.axis()).x(700) + 10, 2);
  assertNear((await view.text(/^actor_update/)).x, (await view.axis()).x(500) + 4, 2);
  assert.deepEqual(await tableRows(view, "Live by operator", [0, 1, 3]), [
    ["aten::mm", "230.0 MiB", "2"],
    ["Held before the capture", "190.0 MiB", "–"],
    [MARKUP, "30.0 MiB", "1"],
    ["aten::clone", "10.0 MiB", "1"],
  ]);
  const stacks = await tableRows(view, "Live by call stack", [1, 4]);
  assert.deepEqual(
    stacks.map(([size]) => parseFloat(size)),
    [190, 150, 80, 30, 10],
  );
  assert.match(stacks[1][1], /train.py\(4\): backward/);
  assert.match(stacks[2][1], /model.py\(10\): forward/);
  assert.deepEqual(await tableRows(view, "Never freed", [0, 1]), [["aten::clone", "10.0 MiB"]]);

  await view.choose("Capture", "Capture 1: step 1, CUDA 0, 450.0 MiB");
  await view.text(/^Peak 450.0 MiB$/);
  assert.match(await tile(view, "Held before the capture"), /200.0 MiB/);
});

test("hovering names the largest holders, and a click chooses the moment, which a reload keeps", async (open) => {
  const view = await open(page, AT_TOP);
  const before = await view.hover(await curvePoint(view, 150, 300));
  assert.match(before, /^280.0 MiB allocated, 800.0 MiB reserved .*actor_compute_log_prob/);
  assert.match(
    before,
    /Held before the capture 210.0 MiB 75.0% aten::softmax 60.0 MiB 21.4% aten::clone 10.0 MiB/,
  );

  const { x, y } = await curvePoint(view, 250, 300);
  await view.page.mouse.click(x, y);
  await view.page.waitForURL(/at=2[45]\d/);
  await view.page.reload();
  await view.settled();
  assert.deepEqual(await tableRows(view, "Live by operator", [0, 1]), [
    ["Held before the capture", "190.0 MiB"],
    ["aten::softmax", "60.0 MiB"],
    ["aten::clone", "10.0 MiB"],
  ]);
  await view.page.keyboard.press("p");
  assert.match(await region(view, "Chosen moment"), /^Live at the peak: 460.0 MiB/);
});

test("the Gantt chart filters by name, frame, size, lifetime and time", async (open) => {
  const view = await open(page, AT_TOP);
  const type = (name, text) => view.page.getByRole("searchbox", { name }).fill(text);
  const expect = async (sizes) => {
    assert.deepEqual(await ganttSizes(view), sizes);
    await view.press("Clear filters");
  };
  assert.deepEqual(await ganttSizes(view), [150, 80, 60, 30, 10, 20]);
  await type("Search blocks", "MM");
  await expect([150, 80]);
  await type("Search blocks", "train.py(3)");
  await expect([80]);
  await type("Min size", "30m");
  await type("Max size", "0,1 GiB");
  await expect([80, 60, 30]);
  await type("Min size", " 83,886,080 bytes");
  await expect([150, 80]);
  await type("Min size", "much");
  assert.equal(await view.page.locator('[aria-invalid="true"]').count(), 1);
  await expect([150, 80, 60, 30, 10, 20]);
  await view.choose("Blocks", "Live at the chosen moment");
  await expect([150, 80, 30, 10]);
  await view.choose("Blocks", "Never freed");
  await expect([10]);
  await view.choose("Blocks", "From before the capture");
  await expect([20]);
  await view.page.keyboard.down("Shift");
  await view.drag(await curvePoint(view, 50, 300), await curvePoint(view, 580, 300));
  await view.page.keyboard.up("Shift");
  await expect([80, 60]);
  await view.page.getByRole("tabpanel").getByRole("button", { name: "aten::mm" }).click();
  await expect([150, 80]);
  await view.choose("Rows", "Row per block, earliest first");
  assert.deepEqual(await ganttSizes(view), [20, 10, 60, 80, 150, 30]);
});

test("a bar shows its block's size, times and stack, and zooming drops the rows out of view", async (open) => {
  const view = await open(page, AT_TOP);
  const [{ x }, rows] = [await view.axis(), await ganttRows(view)];
  assert.equal(await view.hover({ x: x(500), y: rows[1].y }), null);
  await view.page.mouse.click(x(900), rows[1].y);
  const details = await region(view, "Selected block");
  assert.match(
    details,
    /80.0 MiB \(83,886,080 bytes\) Allocated 550.000 ms Freed 1.000000 s Lifetime 450 ms/,
  );
  assert.match(details, /model.py\(10\): forward train.py\(3\): step/);
  assert.match(
    await view.hover({ x: x(100), y: rows[5].y }),
    /Allocated before the capture Freed 200.000 ms/,
  );

  await view.page.mouse.dblclick(x(720), rows[3].y);
  assert.deepEqual(await ganttSizes(view), [150, 80, 30, 10]);
  await settledUrl(view.page);
  await view.page.goBack();
  assert.equal((await ganttRows(view)).length, 6, "Back undoes the zoom");
});

test("a spike of a microsecond among 20,000 levels shows at every zoom, and can be chosen", async (open) => {
  const noise = Array.from({ length: 10_000 }, (_, i) => ({ start: i, end: i + 0.5, size: 1 }));
  const spikes = [
    { start: 3000.7, end: 3000.701, size: 300, op: "brief" },
    { start: 8000.7, end: 8000.701, size: 500 },
  ];
  const events = memoryEvents([...noise, ...spikes], { held: 100, reserved: 700 });
  const view = await open(rankPage(writeMemoryPages([[{ rank: 0 }, events]]), 0), AT_TOP);
  assert.equal((await ganttRows(view)).length, 3, "blocks of one size and operator share a row");
  const color = await view.legendColor("allocated");
  for (const reach of [9000, 2000, 333, 17, 0.9]) {
    await view.page.evaluate(
      (hash) => (location.hash = hash),
      `time=${3000.7 - reach / 3},${3000.7 + reach}`,
    );
    const [below, above] = [await curvePoint(view, 3000.7, 390), await curvePoint(view, 3000.7, 415)];
    const isDrawn = async ({ x, y }) => (await view.colors({ x: x - 3, y }, 7)).includes(color);
    assert.deepEqual([await isDrawn(below), await isDrawn(above)], [true, false], `over ${reach} ms`);
    assert.match(await view.hover(below), /^400.0 MiB allocated.* brief 300.0 MiB/);
  }
});

test("memory.html compares ranks, stages and steps, and its links lead to the evidence", async (open) => {
  const view = await open(run("memory.html"), AT_TOP);
  assert.match(await tile(view, "Highest peak allocated"), /560.0 MiB .*rank 1$/);
  assert.match(
    await view.hover(await view.text(/^rank 0$/)),
    /Peak allocated 460.0 MiB Peak reserved 800.0 MiB/,
  );
  assert.deepEqual(await tableRows(view, "Reserved against allocated", [1, 4, 5, 6]), [
    ["2", "560.0 MiB", "800.0 MiB", "240.0 MiB"],
    ["1", "550.0 MiB", "800.0 MiB", "250.0 MiB"],
    ["2", "460.0 MiB", "800.0 MiB", "340.0 MiB"],
    ["1", "450.0 MiB", "800.0 MiB", "350.0 MiB"],
  ]);
  const growth = ["+10.0 MiB", "190.0 MiB", "200.0 MiB +10.0 MiB"];
  assert.deepEqual(await tableRows(view, "Growth from step to step", [2, 4, 5]), [growth, growth]);
  assert.deepEqual(await tableRows(view, "Peaks by stage", [0, 1, 2, 3]), [
    ["rank 1", "560.0 MiB", "280.0 MiB", "560.0 MiB"],
    ["rank 0", "460.0 MiB", "280.0 MiB", "460.0 MiB"],
  ]);
  const link = new URL(
    await view.page
      .getByRole("link", { name: "280.0 MiB" })
      .last()
      .evaluate(({ href }) => href),
  );
  assert.equal(fileURLToPath(link), page);
  const rank = await open(page, { ...AT_TOP, fragment: link.hash });
  assert.match(await region(rank, "Chosen moment"), /^Live at 100.000 ms: 280.0 MiB/);
  const onward = await rank.page
    .locator('nav[aria-label="Ranks"] a')
    .evaluateAll((all) => all.map(({ href }) => href));
  assert.deepEqual(
    onward.map((href) => fileURLToPath(href)),
    [run("memory.html"), rankPage(run, 1)],
  );

  await view.choose("Stage", "actor_compute_log_prob");
  assert.match(await view.hover(await view.text(/^rank 1$/)), /Peak allocated 280.0 MiB/);
});

test("a refused request is marked, and leads to what was live then", async (open) => {
  const [worker, events] = planted(0, 1);
  const refusal = { ...events.at(-1), name: "[OutOfMemory]", ts: events.at(-1).ts - 600_000 };
  const view = await open(rankPage(writeMemoryPages([[worker, [...events, refusal]]]), 0), AT_TOP);
  assert.match(await region(view, "Findings"), /out of memory/);
  assertNear((await view.text(/^Out of memory$/)).x, (await view.axis()).x(400) + 5, 2);
  await view.press("Show what was live then");
  assert.match(await region(view, "Chosen moment"), /^Live at 400.000 ms: 190.0 MiB/);
});

test("a fragment that makes no sense falls back to the defaults", async (open) => {
  const fragment =
    "#capture=99&block=1e9&at=x&scroll=9&step=77&time=5,1&rows=?&scale=log&blocks=0&theme=dark";
  const view = await open(page, { ...AT_TOP, fragment });
  assert.match(await region(view, "Chosen moment"), /^Live at the peak: 460.0 MiB/);
  assert.equal((await ganttRows(view)).length, 6);
});

test("the overview marks the rank that leaks, and leaves out a step that ends in another stage", async (open) => {
  const leaking = (step) => {
    const events = memoryEvents([{ start: 0, size: 100 }], { held: 100 * step, reserved: 800 });
    const all = [annotation(step < 4 ? "update_actor" : "compute_log_prob", 0, 500), ...events];
    return [{ rank: 1, ranks: 2, step }, all.map((event) => ({ ...event, ts: event.ts + step * 2e6 }))];
  };
  const pathOf = writeMemoryPages([planted(0, 1), ...[1, 2, 3, 4].map(leaking)]);
  const view = await open(pathOf("memory.html"), AT_TOP);
  assert.match(await region(view, "Findings"), /^1 finding leak .*In /i);
  assertNear((await view.text(/^leak$/)).x, (await view.text(/^rank 1$/)).x, 12);
  assert.deepEqual(await view.page.locator("td:has(.culprit)").allInnerTexts(), ["rank 1 leak"]);
  assert.match(await tile(view, "Largest growth, over 3 steps"), /\+200.0 MiB/);

  // Step 4 has the highest peak, but the growth that is known ends with step 3.
  const link = new URL(await view.page.locator(".culprit").evaluate(({ href }) => href));
  const rank = await open(fileURLToPath(link), { ...AT_TOP, fragment: link.hash });
  assert.match(await region(rank, "Chosen moment"), /^Live at 500.000 ms: 400.0 MiB/);
  assert.match(
    await region(rank, "Growth from step to step"),
    /step 1 \+100.0 MiB step 2 \+200.0 MiB step 3$/,
  );
});
