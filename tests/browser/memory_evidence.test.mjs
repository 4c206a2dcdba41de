// From the memory findings to their evidence, on three ranks with one capture of three steps each.
// Times are milliseconds, and sizes are MiB.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { choicesIn, openAfresh, settledUrl } from "./support/links.mjs";
import { memoryEvents } from "./support/memory_traces.mjs";
import { newFolder, runProgram } from "./support/programs.mjs";
import { savedPictureText } from "./support/saved_picture.mjs";
import { annotation, trace, writeFiles } from "./support/traces.mjs";
import { withPage } from "./support/with_page.mjs";

const MIB = 2 ** 20;
const STARTS = [0, 1000, 2000];
const LEAK = "aten::clone at cache.py(7): remember";

/** Each step peaks at 600 ms, higher than the one before, and has 40 small blocks of different sizes. */
function capture(rank, { blocks = [], reserved = 3000, refusedAt }) {
  const usual = STARTS.flatMap((at, i) => [
    { start: at + 600, end: at + 700, size: 500 + 10 * i, op: "aten::mm", frames: ["model.py(10): forward"] },
    ...Array.from({ length: 40 }, (_, k) => ({
      start: at + k,
      end: at + 50,
      size: 1 + k / 64,
      op: "aten::add",
    })),
  ]);
  const events = memoryEvents([...usual, ...blocks], { held: 1000, reserved });
  const last = events.at(-1);
  const stages = STARTS.flatMap((at) => [
    annotation("compute_log_prob", at, 400),
    annotation("update_actor", at + 500, 400),
  ]);
  const ts = annotation("", refusedAt ?? 0, 0).ts;
  const refusal = { ...last, name: "[OutOfMemory]", ts, args: { ...last.args, Bytes: 9000 * MIB } };
  const [name, text] = trace({ rank, ranks: 3 }, [...stages, ...events, ...(refusedAt ? [refusal] : [])]);
  return [
    name,
    JSON.stringify({ deviceProperties: [{ id: 0, totalGlobalMem: 10_000 * MIB }], ...JSON.parse(text) }),
  ];
}

// Rank 0 is refused in step 2, and leaks beside a block that it allocates once. Rank 1 leaks less, and reserves
// far too much. Rank 2 peaks at 9,500 MiB in step 1.
const leaked = (size) =>
  STARTS.map((at) => ({ start: at + 800, size, op: "aten::clone", frames: ["cache.py(7): remember"] }));
const once = { start: 100, size: 300, op: "aten::clone", frames: ["optim.py(2): init"] };
const input = writeFiles([
  capture(0, { blocks: [...leaked(100), once], refusedAt: 1200 }),
  capture(1, { blocks: leaked(50), reserved: 8000 }),
  capture(2, { blocks: [{ start: 650, end: 660, size: 8000, op: "aten::softmax" }], reserved: 9600 }),
]);
const output = newFolder();
runProgram("rlinsight", [`input.path=${input}`, `output.path=${output}`, "preset=[memory,timeline]"]);
const overview = join(output, "memory.html");

const region = (page, name) => page.getByRole("region", { name, exact: true });
const flat = async (locator) => (await locator.innerText()).replace(/\s+/g, " ").trim();
const count = (page) => page.getByLabel("Blocks shown");
const shows = (locator, text) => locator.filter({ hasText: text }).waitFor({ timeout: 5000 });
const isAt = (page, text) => shows(region(page, "Chosen moment"), text);
const isInSight = (locator) =>
  locator.evaluate(
    (node) => node.getBoundingClientRect().top >= 0 && node.getBoundingClientRect().top + 60 < innerHeight,
  );

async function follow(page, name, rank) {
  await region(page, "Findings").getByRole("link", { name }).click();
  await page.waitForURL(new RegExp(`_rank${rank}.html.*finding=`));
}

test("a leak leads from the index to its growth and to the blocks that stay, and back", () =>
  withPage(join(output, "index.html"), async (page) => {
    await page.setViewportSize({ width: 1280, height: 720 });
    for (const more of await page.locator(".findings > details > summary").all()) await more.click();
    await follow(page, "Leak", 0);
    await shows(count(page), /^3 of 127 blocks/);
    await isAt(page, "Live at 2.900000 s: 1.56 GiB");
    const growth = region(page, "Growth from step to step");
    assert.match(await flat(growth), /0 step 1 \+100.0 MiB step 2 \+200.0 MiB step 3$/);
    assert.ok((await isInSight(growth)) && (await isInSight(page.locator(".rows"))));
    assert.match(await flat(region(page, "Selected block")), /Size 100.0 MiB.* cache.py\(7\): remember/);
    assert.match(await flat(page.getByLabel("Chosen finding")), /^Leak: .* rank 0 keeps more memory/);
    const cut = (nodes) => nodes.filter((node) => node.scrollWidth > node.clientWidth + 1).length;
    assert.equal(await page.locator(".legend, .legend > *").evaluateAll(cut), 0);

    await page.getByRole("searchbox", { name: "Search blocks" }).fill("Aten::clone ");
    const { text } = await savedPictureText(page);
    assert.match(
      text,
      /Leak: In .* Filtered to 3 of 127 blocks: Kept by the growing holder; Search “Aten::clone”/,
    );
    await page.getByRole("button", { name: "Show 1 more that other filters hide" }).click();
    await shows(count(page), /^4 of/);
    await page.getByRole("searchbox", { name: "Search blocks" }).fill(LEAK);
    await shows(count(page), /^3 of/);

    await page.getByRole("button", { name: "Back to the finding" }).click();
    await region(page, "Findings").getByRole("button", { name: "Out of memory" }).click();
    await isAt(page, /Live at 1.200000 s: 1.37 GiB.*A request for 8.79 GiB was refused/);
    assert.equal((await choicesIn(page)).get("find"), null);
    await page.evaluate(() => history.go(-3));
    await page.waitForURL(/index.html/);
  }));

test("every other finding opens its own rank and moment", () =>
  withPage(overview, async (page) => {
    const visit = async (name, rank, moment) => {
      await openAfresh(page, overview);
      await page.locator(".findings details").evaluateAll((all) => all.forEach((node) => (node.open = true)));
      await follow(page, name, rank);
      await isAt(page, moment);
      return flat(page.locator(".findings .chosen .kind"));
    };
    assert.equal(await visit("Out of memory", 0, "Live at 1.200000 s"), "Out of memory");
    assert.equal((await choicesIn(page)).get("time"), "1000,1900");
    assert.equal(await visit("Nearly full, above its peers", 2, "the peak: 9.28 GiB"), "Nearly full");
    assert.equal(
      await visit("Show the evidence for “above its peers”", 2, "the peak: 9.28 GiB"),
      "Above its peers",
    );
    assert.match((await savedPictureText(page)).text, /Peak of the median rank 1.97 GiB/);
    assert.equal(await visit("Unused reserve", 1, "the peak: 1.58 GiB"), "Unused reserve");
    assert.match(
      await flat(region(page, "Findings")),
      /rank 1 keeps more memory after every step: 100.0 MiB/,
    );
  }));

test("step links zoom to their step, and a link keeps the rows on screen and the open stacks", () =>
  withPage(overview, async (page) => {
    await page.getByRole("tab", { name: "Growth from step to step" }).click();
    await page.getByRole("row", { name: "rank 1" }).getByRole("link", { name: "1.07 GiB" }).click();
    await isAt(page, "Live at 1.900000 s: 1.07 GiB");
    assert.equal((await choicesIn(page)).get("time"), "955,1945");
    await page.getByRole("tab", { name: "Steps and captures" }).click();
    await page.getByRole("tabpanel").getByRole("button", { name: "step 1", exact: true }).click();
    await isAt(page, "Live at 600.000 ms: 1.46 GiB");
    assert.match((await choicesIn(page)).get("time"), /^-\d+.*,9\d\d/, "0 to 900 ms, with a margin");
    await page.goBack();
    await isAt(page, "Live at 1.900000 s");

    await page.getByRole("tab", { name: "Live by call stack" }).click();
    await page.getByRole("tabpanel").locator("summary").click();
    await page.locator(".rows").focus();
    for (let i = 0; i < 30; i++) await page.keyboard.press("ArrowDown");
    const [block, scrolled] = [
      await flat(region(page, "Selected block")),
      () => page.$eval(".rows", (node) => node.scrollTop),
    ];
    assert.match(block, /^The selected block aten::add/);
    await page.getByRole("combobox", { name: "Rows" }).selectOption("size");
    assert.ok((await scrolled()) > 0, "another layout keeps the selected block in view");
    await page.$eval(".rows", (node) => (node.scrollTop = 32));
    await openAfresh(page, await settledUrl(page), { width: 1100, height: 700 });
    assert.deepEqual([await flat(region(page, "Selected block")), await scrolled()], [block, 32]);
    await shows(page.getByRole("tabpanel").locator("details[open] ol"), "cache.py(7): remember");
  }));
