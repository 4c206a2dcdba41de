// The core of every kind of page, in Firefox. The other files test the details, in Chromium.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { launchBrowser, launchFirefox } from "./support/browser.mjs";
import { newFolder, runProgram } from "./support/programs.mjs";

const [input, output, downloads] = [newFolder(), newFolder(), newFolder()];
const SMALL = ["--ranks=4", "--replicas=0", "--steps=2", "--stages=1", "--kernels=40", "--slow-rank=2"];
for (const kind of ["log", "torch", "gmm", "msprobe", "memory", "pipeline", "stacks"])
  runProgram("rlinsight-demo", [kind, join(input, kind), ...SMALL, "--layers=2", "--experts=8"]);
runProgram("rlinsight", [input, "-o", output, "input.allow_partial=true"]);

// `search` is a name in the demo's data.
const PAGES = [
  { file: "log.html", zooms: true },
  { file: "rl_timeline.html", zooms: true, search: "gemm" },
  { file: "gmm_heatmap.html" },
  { file: "precision.html", zooms: true, search: "linear" },
  { file: "memory.html", saves: false },
  {
    file: readdirSync(output).find((name) => name.startsWith("memory_timeline_")),
    zooms: true,
    search: "bmm",
  },
  { file: "schedule.html", zooms: true },
  { file: "flame.html", search: "detokenize" },
];

// Starting Firefox costs more than all the tests, so they share one tab.
let [browser, page] = [];
const problems = [];
before(async () => {
  const inChromium = process.env.CORE_BROWSER === "chromium";
  browser = await (inChromium ? launchBrowser() : launchFirefox(downloads));
  page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  if (inChromium) page.on("download", (file) => file.saveAs(join(downloads, file.suggestedFilename())));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
});
after(() => browser?.close());

const ready = () => page.waitForSelector("body[data-ready]");

function testOn(file, name, use) {
  test(name, async () => {
    problems.length = 0;
    await page.goto(pathToFileURL(join(output, file)).href);
    await ready();
    await use();
    assert.deepEqual(problems, []);
  });
}

/** The brightness of 24 upright strips of the page's largest chart. */
const chartStrips = () =>
  page.evaluate(async () => {
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    const area = (canvas) => canvas.clientWidth * canvas.clientHeight;
    const [chart] = [...document.querySelectorAll("canvas")].sort((a, b) => area(b) - area(a));
    const { data, width } = chart.getContext("2d").getImageData(0, 0, chart.width, chart.height);
    const strips = Array(24).fill(0);
    for (let i = 0; i < data.length; i++) strips[Math.floor((((i >> 2) % width) * 24) / width)] += data[i];
    return strips;
  });

const distance = (a, b) => a.reduce((sum, value, x) => sum + Math.abs(value - b[x]), 0);

const press = (name) => page.getByRole("button", { name, exact: true }).first().click();

async function checkZoom() {
  const whole = await chartStrips();
  await press("Zoom in");
  await page.waitForFunction(() =>
    [...new URLSearchParams(location.hash.slice(1)).keys()].some((key) => key !== "place"),
  );
  const zoomed = await chartStrips();
  await page.reload();
  await ready();
  // The URL rounds the range, as to whole steps of a log.
  const [drift, change] = [distance(await chartStrips(), zoomed), distance(whole, zoomed)];
  assert.ok(drift < change / 3, `the zoom changed the chart by ${change}, and the reload by ${drift}`);
}

async function checkSearch(text) {
  const linesOfPage = async () => (await page.locator("body").innerText()).split("\n");
  const [unmarked, linesBefore] = [await chartStrips(), await linesOfPage()];
  await page.keyboard.type(`/${text}`);
  await page.waitForFunction((typed) => location.hash.includes(typed), text);
  assert.equal(await page.locator("input:focus").inputValue(), text);
  const added = (await linesOfPage()).filter((line) => !linesBefore.includes(line)).join("\n");
  assert.match(added, /\b[1-9][\d,]* (of \d|\w*\s?(match|kernel|function))/);
  assert.doesNotMatch(added, /no match/i);
  assert.ok(distance(await chartStrips(), unmarked) > 0, "the chart marks the matches");
}

// Over BiDi, Playwright does not learn where a download went, so the test watches the folder.
async function checkSavedPicture() {
  for (const name of readdirSync(downloads)) rmSync(join(downloads, name));
  await press("Save PNG");
  const isWhole = (bytes) => bytes.includes("IEND", -8);
  for (let tries = 0; tries < 600; tries++) {
    const names = readdirSync(downloads);
    const picture =
      names.length === 1 && names[0].endsWith(".png") && readFileSync(join(downloads, names[0]));
    if (picture && isWhole(picture)) return assert.ok(picture.readUInt32BE(16) > 1000, "its width");
    await setTimeout(50);
  }
  assert.fail("No picture was saved.");
}

for (const { file, zooms, search, saves = true } of PAGES) {
  const abilities = [
    "draws",
    zooms && "keeps its zoom through a reload",
    search && "searches",
    saves && "saves a picture",
  ];
  testOn(file, `${file} ${abilities.filter(Boolean).join(", ")}`, async () => {
    assert.ok(new Set(await chartStrips()).size > 3, "the chart is not blank");
    if (zooms) await checkZoom();
    if (search) await checkSearch(search);
    if (saves) await checkSavedPicture();
  });
}

testOn("index.html", "a finding on the index leads to its evidence, and Back returns", async () => {
  await page.locator('a[href*="rl_timeline.html#show="]:visible').first().click();
  await page.waitForSelector("li.chosen", { state: "attached" });
  assert.match(await page.evaluate(() => location.href), /rl_timeline\.html#.*finding=\d/);
  assert.match(await page.locator("li.chosen").textContent(), /Straggler.*rank 2/is);
  await page.evaluate(() => history.back());
  // Firefox restores the page from its cache, and Playwright's selectors would wait for a load.
  await page.waitForFunction(
    () => location.pathname.endsWith("/index.html") && document.querySelector("body[data-ready] .findings"),
  );
});
