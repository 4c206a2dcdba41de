import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { choicesIn, openAfresh, settledUrl } from "./support/links.mjs";
import { savedPictureText } from "./support/saved_picture.mjs";
import { newFolder, runProgram } from "./support/programs.mjs";
import { annotation, kernel, trace, writeFiles } from "./support/traces.mjs";
import { withPage } from "./support/with_page.mjs";

const ROW_HEIGHT = 19;

// 100 samples. `walk` calls itself, and `copy` has two callers.
const STACKS = [
  "main (app.py:1);walk (tree.py:2);walk (tree.py:3);copy (data.py:4) 40",
  "main (app.py:1);walk (tree.py:2) 20",
  "main (app.py:1);train (app.py:5);copy (data.py:4) 10",
  "main (app.py:1);train (app.py:5) 25",
  "main (app.py:1) 5",
];

const folded = (lines) => writeFiles([["profile.txt", `${lines.join("\n")}\n`]]);

function flame(input, ...settings) {
  const output = newFolder();
  const paths = [`input.path=${input}`, `output.path=${output}`];
  runProgram("rlinsight", ["preset=flame", "flame.visualizer.type=[html,svg]", ...paths, ...settings]);
  return { html: join(output, "flame.html"), svg: join(output, "flame.svg") };
}

const settled = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

/** `across` is a share of the graph's width. */
async function place(page, row, across) {
  await settled(page);
  const { x, y, width } = await page.locator("canvas").boundingBox();
  return [x + across * width, y + (row + 0.5) * ROW_HEIGHT];
}

async function tooltipAt(page, row, across) {
  await page.mouse.move(...(await place(page, row, across)));
  return (await page.locator(".tooltip").innerText()).replace(/\s+/g, " ");
}

const clickAt = async (page, row, across) => page.mouse.click(...(await place(page, row, across)));

/** Red, green and blue near the top of a box, above its label. */
const colorAt = (page, row, across) =>
  page.$eval(
    "canvas",
    (canvas, [x, y]) => [...canvas.getContext("2d").getImageData(x * canvas.width, y, 1, 1).data].slice(0, 3),
    [across, row * ROW_HEIGHT + 1],
  );

const tableRows = (page) =>
  page.$$eval(".functions tbody tr", (rows) =>
    rows.map((row) => [...row.cells].map((cell) => cell.textContent)),
  );
const status = (page) => page.getByRole("status").textContent();
const emptiness = (page) => page.locator(".empty:visible").textContent();
const choose = (page, name, label) => page.getByRole("combobox", { name }).selectOption({ label });

test("the table counts recursion once, and a search counts each stack once", () =>
  withPage(flame(folded(STACKS)).html, async (page) => {
    assert.deepEqual(await tableRows(page), [
      ["copy", "50", "50.0%", "50", "50.0%", "data.py"],
      ["train", "25", "25.0%", "35", "35.0%", "app.py"],
      ["walk", "20", "20.0%", "60", "60.0%", "tree.py"],
      ["main", "5", "5.0%", "100", "100.0%", "app.py"],
    ]);
    const search = page.getByRole("searchbox");
    await search.fill("/WALK|copy/");
    assert.equal(await status(page), "2 functions: 70 samples (70.0%) with callees");
    assert.equal((await tableRows(page)).length, 2);
    assert.deepEqual(await colorAt(page, 2, 0.3), [0xb5, 0x17, 0x9e]);
    await search.fill("/(/");
    assert.equal(await status(page), "Not a valid regular expression");
    await search.fill("[");
    assert.equal(await status(page), "No match");
    for (const text of ["copy (data.py)", " Copy ", "copy\tdata.py", "copy (da…"]) {
      await search.fill(text);
      assert.equal(await status(page), "1 function: 50 samples (50.0%) with callees", text);
    }
  }));

const zoomed = async (page, row) => (await tooltipAt(page, row, 0.99)).replace(/ \(.*/, "");

test("a row and Enter zoom to a function's boxes, and Back, a link and a picture keep that", () =>
  withPage(flame(folded(STACKS)).html, async (page) => {
    await page.getByRole("button", { name: "train", exact: true }).click();
    assert.equal(await status(page), "train: 35 samples (35.0%) with callees");
    assert.equal(await zoomed(page, 2), "train app.py Total 35 samples");
    assert.equal(await page.locator('tr:has([aria-current="true"]) td').first().textContent(), "train");

    await page.getByRole("searchbox").fill("copy");
    await page.keyboard.press("Enter");
    assert.equal(await zoomed(page, 4), "copy data.py Total 40 samples");
    await page.keyboard.press("Enter");
    await openAfresh(page, await settledUrl(page), { width: 900, height: 600 });
    assert.equal(await zoomed(page, 3), "copy data.py Total 10 samples");
    assert.equal(await page.locator(".place").textContent(), "box 2 of 2");
    assert.match((await savedPictureText(page)).text, /zoomed to copy.*Search "copy"\. 1 function: 50 samples/);

    await page.getByRole("button", { name: "Previous match" }).click();
    await page.goBack();
    assert.equal(await zoomed(page, 3), "copy data.py Total 10 samples");
  }));

test("zoom follows clicks and keys and survives a reload, and bottom up shows callers", () =>
  withPage(flame(folded(STACKS)).html, async (page) => {
    assert.match(await tooltipAt(page, 2, 0.59), /^walk tree.py Total 60 samples \(60.0%\) Self 20 /);
    await clickAt(page, 2, 0.61);
    await page.reload();
    await page.waitForSelector("body[data-ready]");
    assert.match(await tooltipAt(page, 3, 0.25), /^copy .*10 samples.*Of the zoomed frame 28.6%/);
    await page.locator(".graph").press("ArrowLeft");
    assert.match(await tooltipAt(page, 2, 0.99), /^walk/);
    await page.keyboard.press("0");
    assert.match(await tooltipAt(page, 2, 0.9), /^train/);
    await choose(page, "View", "Bottom up");
    assert.match(await tooltipAt(page, 1, 0.45), /^copy data.py Self 50 samples/);
    assert.match(await tooltipAt(page, 2, 0.39), /^walk tree.py Total 40 samples/);
    assert.match(await tooltipAt(page, 2, 0.45), /^train app.py Total 10 samples/);

    // From copy's caller train to that frame from the top, and to the self time inside it.
    await clickAt(page, 2, 0.45);
    await choose(page, "View", "Top down");
    assert.equal(await zoomed(page, 2), "train app.py Total 35 samples");
    await choose(page, "View", "Bottom up");
    assert.equal(await zoomed(page, 0), "inside train app.py Total 35 samples");
    assert.equal(await zoomed(page, 1), "copy data.py Self 10 samples");
    await choose(page, "View", "Top down");
    assert.equal(await zoomed(page, 2), "train app.py Total 35 samples");
  }));

test("filters choose a stage and a rank, and the time of an idle device", () => {
  const operator = (name, start, length) => ({ ...annotation(name, start, length), cat: "cpu_op" });
  const capture = (rank) =>
    trace({ rank, ranks: 2 }, [
      annotation("actor_compute_log_prob", 0, 100),
      operator("aten::softmax", 0, 100),
      kernel("softmax", 0, 100),
      annotation("update_actor", 100, 400),
      operator("aten::copy_", 100, 300),
      kernel("gemm", 100, 100 + 50 * rank),
      kernel("adam", 400, 100),
    ]);
  return withPage(flame(writeFiles([0, 1].map(capture))).html, async (page) => {
    const self = async (name) => (await tableRows(page)).find((row) => row[0] === name)?.[1];
    assert.equal(await self("aten::copy_"), "600 ms");
    await page.getByRole("button", { name: "aten::copy_", exact: true }).click();
    await page.getByLabel("Device idle only").check();
    assert.deepEqual([await self("aten::copy_"), await self("aten::softmax")], ["350 ms", undefined]);
    await choose(page, "Rank", "Rank 1");
    assert.equal(await self("aten::copy_"), "150 ms");
    assert.equal(await page.locator(".place").textContent(), "box 1 of 1");
    assert.match((await savedPictureText(page)).text, /Filter: rank 1, only while the device was idle\./);
    await choose(page, "Stage", "actor_compute_log_prob");
    assert.match(
      await emptiness(page),
      /^No stack .* actor_compute_log_prob, rank 1 while a device was idle/,
    );
    await page.getByLabel("Device idle only").uncheck();
    assert.deepEqual([await self("aten::copy_"), await self("aten::softmax")], [undefined, "100 ms"]);
  });
});

test("a link to idle time tells replicas apart, and says what the profile lacks", async () => {
  const capture = (replica) =>
    trace({ rank: 0, replica }, [
      { ...annotation("sample", 0, 400), cat: "cpu_op" },
      kernel("gemm", 0, 100 + 100 * replica),
      kernel("argmax", 300, 100),
    ]);
  const { html } = flame(writeFiles([0, 1].map(capture)));
  await withPage(html, async (page) => {
    const link = `${page.url()}#idle=only&stage=rollout_generate&rank=0&replica=`;
    await openAfresh(page, `${link}1`);
    assert.deepEqual((await tableRows(page))[0].slice(0, 2), ["sample", "100 ms"]);
    await openAfresh(page, `${link}7`);
    assert.match(await emptiness(page), /^This profile has no stacks of replica 7\./);
    await page.getByRole("button", { name: "Show the whole profile" }).click();
    assert.deepEqual((await tableRows(page))[0].slice(0, 2), ["sample", "800 ms"]);
  });
});

test("a filter that leaves nothing of the baseline compares nothing", () => {
  const input = writeFiles([["rank0.txt", "main;walk 5\n"]]);
  return withPage(flame(input, `baseline.path=${folded(["main;walk 4"])}`).html, async (page) => {
    assert.match(await tooltipAt(page, 2, 0.5), /Baseline 4 samples/);
    await choose(page, "Rank", "Rank 0");
    assert.ok(await page.getByText("not compared").isVisible());
    assert.doesNotMatch(await tooltipAt(page, 2, 0.4), /Baseline/);
    await openAfresh(page, `${page.url()}&idle=only`);
    assert.match(await emptiness(page), /^This profile does not tell when a device was idle/);
  });
});

test("a baseline colours what grew and shrank, and its widths show what is gone", async () => {
  const baseline = folded(["main;grew 40", "main;shrank 120", "main;gone 40"]);
  const { html, svg } = flame(folded(["main;grew 70", "main;shrank 30"]), `baseline.path=${baseline}`);
  await withPage(html, async (page) => {
    const lead = await page.locator("main > section").first().innerText();
    assert.match(lead, /holds 100 samples, against 200 samples.*grew gained.*70.0%.*shrank lost.*30.0%/s);
    const [grew, shrank] = [await colorAt(page, 2, 0.3), await colorAt(page, 2, 0.9)];
    assert.ok(grew[0] > grew[2] + 50 && shrank[2] > shrank[0] + 50);
    assert.match(await tooltipAt(page, 2, 0.3), /Baseline 40 samples \(20.0%\) Change \+50.0 pp/);
    await choose(page, "Compare", "Compare amounts");
    assert.match(await tooltipAt(page, 2, 0.9), /Change −90$/);
    await choose(page, "Widths", "Widths of the baseline");
    assert.match(await tooltipAt(page, 2, 0.9), /^gone Total 0 samples/);
    await choose(page, "Widths", "Widths of this run");
    await page.getByRole("button", { name: "gone", exact: true }).click();
    assert.match(await tooltipAt(page, 2, 0.01), /^gone Total 0 samples/);
  });
  await withPage(svg, async (page) => {
    const titles = await page.locator("title").allTextContents();
    assert.ok(titles.includes("grew (70 samples, 70.00%; baseline 40 samples, 20.00%)"), String(titles));
  });
});

test("a comparison of long names and paths fits 1280 px", () => {
  const frame = `${"flash_attention_".repeat(8)} (${"site-packages/".repeat(8)}model.py:1)`;
  const side = (samples) => folded([`main;${frame} ${samples}`, "main 1234567"]);
  return withPage(flame(side(7654321), `baseline.path=${side(1234567)}`).html, async (page) => {
    await page.setViewportSize({ width: 1280, height: 720 });
    const overflow = (node) => Math.max(0, node.scrollWidth - node.clientWidth);
    assert.equal((await tableRows(page))[0].length, 10);
    assert.deepEqual(
      [await page.$eval(".functions .table", overflow), await page.$eval("html", overflow)],
      [0, 0],
    );
  });
});

test("a stack of 10,000 frames scrolls to its end in both directions", () => {
  const frames = Array.from({ length: 10_000 }, (_, depth) => `f${depth}`);
  return withPage(flame(folded([`${frames.join(";")} 3`])).html, async (page) => {
    const lastRow = async () => {
      await page.$eval(".graph", (graph) => graph.scrollTo(0, graph.scrollHeight));
      const { height } = await page.locator("canvas").boundingBox();
      return height / ROW_HEIGHT - 1;
    };
    assert.match(await tooltipAt(page, await lastRow(), 0.5), /^f9999 /);
    await page.$eval(".graph", (graph, top) => graph.scrollTo(0, top), 5000 * ROW_HEIGHT);
    await openAfresh(page, await settledUrl(page));
    assert.match(await tooltipAt(page, 0, 0.5), /^f4999 /);
    await clickAt(page, await lastRow(), 0.5);
    assert.match(await tooltipAt(page, 1, 0.5), /^… 9,995 more frames/);
    await page.keyboard.press("0");
    await choose(page, "View", "Bottom up");
    assert.match(await tooltipAt(page, await lastRow(), 0.5), /^f0 /);
  });
});

test("narrow frames are counted and can be spread out, and names stay text", async () => {
  const name = "<img src=x>&]]></script>";
  const narrow = Array.from({ length: 5000 }, (_, i) => `main;tiny${i} 1`);
  const { html, svg } = flame(folded([`main;${name} 5000`, ...narrow]));
  await withPage(html, async (page) => {
    assert.equal((await tableRows(page))[0][0], name);
    assert.match(await tooltipAt(page, 2, 0.75), /^5,000 narrow frames Together 5,000 samples \(50.0%\)/);
    await clickAt(page, 2, 0.75);
    assert.match(await tooltipAt(page, 2, 0.001), /^tiny\d+ Total 1 sample /);
  });
  await withPage(svg, async (page) => {
    const boxes = await page.$$eval("g > rect", (all) =>
      all.map((rect) => [rect.previousSibling.textContent, rect.width.baseVal.value + 1]),
    );
    assert.deepEqual(boxes.slice(1), [
      ["main (10,000 samples, 100.00%)", 1376],
      [`${name} (5,000 samples, 50.00%)`, 688],
      ["5,000 narrow frames (5,000 samples, 50.00%)", 688],
    ]);
  });
});

test("a hot spot zooms to its function, whatever was searched before", () =>
  withPage(flame(folded(STACKS)).html, async (page) => {
    await page.getByRole("searchbox").fill("train");
    await page.getByRole("button", { name: "most self time" }).click();
    assert.equal(await status(page), "copy: 50 samples (50.0%) with callees");
    assert.equal(await zoomed(page, 1), "copy data.py Self 50 samples");
    assert.equal(await page.getByRole("combobox", { name: "View" }).inputValue(), "bottom-up");
    assert.match((await savedPictureText(page)).text, /Most self time: copy \(data.py\) takes 50.0%/);
    await page.goBack();
    assert.equal(String(await choicesIn(page)), "search=train");
    await page.getByRole("button", { name: "hot path" }).click();
    assert.equal(await status(page), "main: 100 samples (100.0%) with callees");
  }));
