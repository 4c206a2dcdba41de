// Measures how fast the timeline page of a large generated run opens and redraws in Chromium.
// Usage: bash tests/browser/install.sh && node tests/bench/page.mjs [PAGE.html]
import { statSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../browser/support/browser.mjs";
import { newFolder, runProgram, writePage } from "../browser/support/programs.mjs";

const OPEN_TARGET_MS = 2000;
const REDRAW_TARGET_MS = 33;
const OPENINGS = 5;
const FRAMES = 60;
const WINDOW = { width: 1920, height: 1080 };
const RUN = "--ranks 1024 --replicas 128 --replica-ranks 8 --stages 4 --steps 10 --kernels 40 --device-only";
const VIEWS = {
  "all ranks fit": "",
  "row per stage and rank": "#rows=stage-rank",
  "readable rows": "#size=readable",
  "one rank opened": "#size=readable&open=replica+0+rank+0",
};

function generatePage() {
  console.log("Generating 1,024 ranks x 5 stages x 10 steps...");
  const input = join(newFolder(), "run");
  runProgram("rlinsight-demo", ["torch", input, ...RUN.split(" ")]);
  return writePage(input);
}

/** Runs in the page. Turns the wheel in and out, and times each frame's drawing, down to its pixels. */
async function timeRedraws(frames) {
  const canvas = document.querySelector(".chart canvas");
  const box = canvas.getBoundingClientRect();
  const pointer = {
    clientX: box.left + box.width * 0.6,
    clientY: box.top + box.height / 2,
    cancelable: true,
  };
  const times = [];
  for (let frame = 0; frame < frames; frame++) {
    // A frame's callbacks run in order, so these two enclose the page's own.
    let start;
    requestAnimationFrame(() => (start = performance.now()));
    canvas.dispatchEvent(new WheelEvent("wheel", { ...pointer, deltaY: frame < frames / 2 ? -40 : 40 }));
    await new Promise(requestAnimationFrame);
    canvas.getContext("2d").getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
  }
  return times;
}

async function withPage(browser, url, deviceScaleFactor, measure) {
  const page = await browser.newPage({ viewport: WINDOW, deviceScaleFactor, offline: true });
  await page.goto(url, { waitUntil: "commit" });
  const ready = await page.waitForFunction(
    () => document.body?.hasAttribute("data-ready") && performance.now(),
  );
  const result = await measure(page, await ready.jsonValue());
  await page.close();
  return result;
}

function report(name, times, target, judged) {
  const sorted = [...times].sort((left, right) => left - right);
  const [median, p90] = [0.5, 0.9].map((share) => sorted[Math.floor(share * sorted.length)]);
  const figures = `median ${median.toFixed(1).padStart(7)} ms   p90 ${p90.toFixed(1).padStart(7)} ms`;
  const verdict = { median, p90 }[judged] <= target ? "met" : "MISSED";
  console.log(`${name.padEnd(40)} ${figures}   target ${target} ms for the ${judged}: ${verdict}`);
}

const file = process.argv[2] ?? generatePage();
const url = pathToFileURL(file).href;
const browser = await launchBrowser();
try {
  console.log(
    `Chromium ${browser.version()} without GPU, ${WINDOW.width} x ${WINDOW.height}, ${cpus()[0].model}`,
  );
  console.log(`Page size: ${(statSync(file).size / 1e6).toFixed(1)} MB`);
  const openings = [];
  for (let i = 0; i < OPENINGS; i++) openings.push(await withPage(browser, url, 1, (_, readyAt) => readyAt));
  report("open", openings, OPEN_TARGET_MS, "median");
  for (const scale of [1, 2]) {
    for (const [name, fragment] of Object.entries(VIEWS)) {
      const times = await withPage(browser, url + fragment, scale, (page) =>
        page.evaluate(timeRedraws, FRAMES),
      );
      report(`redraw at ${scale}x, ${name}`, times, REDRAW_TARGET_MS, "p90");
    }
  }
} finally {
  await browser.close();
}
