// Measures how fast a rank's memory page opens and answers in Chromium, with a million synthetic allocations and,
// as the baseline, with a thousand.
// Usage: bash tests/browser/install.sh && node tests/bench/memory_page.mjs [PAGE.html]
import { appendFileSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../browser/support/browser.mjs";
import { newFolder, runProgram } from "../browser/support/programs.mjs";

const TARGETS_MS = { open: 2000, zoom: 33, hover: 33, "choose a moment": 100, filter: 500 };
const OPENINGS = 3;
const WINDOW = { width: 1920, height: 1080 };
const EPOCH_MICROS = 1_775_000_000_000_000;
const ROWS_AT_ONCE = 1000;

/** Most blocks are brief; one in a hundred lives for a tenth of the capture. Sizes and operators vary at random. */
function generatePage(count) {
  const folder = join(newFolder(), "rank_0_ascend_pt");
  const table = join(folder, "ASCEND_PROFILER_OUTPUT", "operator_memory.csv");
  mkdirSync(join(table, ".."), { recursive: true });
  writeFileSync(join(folder, "profiler_info_0.json"), "{}");
  writeFileSync(table, "Name,Size(KB),Allocation Time(us),Release Time(us),Device Type\n");
  let state = 1;
  const random = (below) => (state = (state * 48271) % 2147483647) % below;
  const row = (i) => {
    const start = EPOCH_MICROS + 30 * i + random(30);
    const life = random(100) ? 1 + random(5000) : 3 * count;
    return `aten::op${random(200)},${(1 + random(2 ** random(14))) / 2},${start},${start + life},NPU:0\n`;
  };
  for (let first = 0; first < count; first += ROWS_AT_ONCE) {
    appendFileSync(table, Array.from({ length: ROWS_AT_ONCE }, (_, i) => row(first + i)).join(""));
  }
  const output = newFolder();
  runProgram("rlinsight", [`input.path=${folder}`, `output.path=${output}`, "preset=memory"]);
  return join(
    output,
    readdirSync(output).find((name) => name.startsWith("memory_timeline_")),
  );
}

/** Runs in the page. Each time is from the reader's action to the pixels, without the wait for the next frame. */
async function timeAction(name) {
  const { document, requestAnimationFrame, Event, PointerEvent, WheelEvent } = globalThis;
  const [chart, canvas] = [document.querySelector(".chart"), document.querySelector(".chart canvas")];
  const box = canvas.getBoundingClientRect();
  const at = (share) => ({
    clientX: box.left + box.width * share,
    clientY: box.bottom - 20,
    cancelable: true,
  });
  const timed = async (count, act) => {
    const times = [];
    for (let i = 0; i < count; i++) {
      await new Promise(requestAnimationFrame);
      const start = performance.now();
      let waited = 0;
      // A frame's callbacks run in order, so this one comes before the page's own.
      requestAnimationFrame(() => (waited = performance.now() - acted));
      act(i, 0.3 + (0.6 * i) / count);
      const acted = performance.now();
      do await new Promise(requestAnimationFrame);
      while (chart.getAttribute("aria-busy") === "true");
      canvas.getContext("2d").getImageData(0, 0, 1, 1);
      times.push(performance.now() - start - waited);
    }
    return times;
  };
  const point = (type, share) => canvas.dispatchEvent(new PointerEvent(type, { ...at(share), pointerId: 1 }));
  const field = document.querySelector('input[type="search"]');
  const actions = {
    zoom: () =>
      timed(60, (i) =>
        canvas.dispatchEvent(new WheelEvent("wheel", { ...at(0.6), deltaY: i < 30 ? -40 : 40 })),
      ),
    hover: () => timed(30, (_, share) => point("pointermove", share)),
    "choose a moment": () =>
      timed(10, (_, share) => ["pointerdown", "pointerup", "pointerleave"].map((type) => point(type, share))),
    filter: () =>
      timed(6, (i) => {
        field.value = i % 2 ? "" : "op1";
        field.dispatchEvent(new Event("input"));
      }),
  };
  return actions[name]();
}

/** For each action, the wall times, and the mean CPU time of the page's thread, which a busy machine hardly changes. */
async function measure(browser, file) {
  const results = { open: { times: [] } };
  for (let i = 0; i < OPENINGS; i++) {
    const page = await browser.newPage({ viewport: WINDOW, offline: true });
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable");
    const cpuMs = async () =>
      1000 *
      (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime").value;
    await page.goto(pathToFileURL(file).href, { waitUntil: "commit" });
    const ready = await page.waitForFunction(
      () => globalThis.document.body?.hasAttribute("data-ready") && performance.now(),
    );
    results.open.times.push(await ready.jsonValue());
    results.open.cpu = await cpuMs();
    for (const name of Object.keys(TARGETS_MS).filter((action) => !results[action])) {
      const before = await cpuMs();
      const times = await page.evaluate(timeAction, name);
      results[name] = { times, cpu: ((await cpuMs()) - before) / times.length };
    }
    await page.close();
  }
  return results;
}

const median = (times) => [...times].sort((left, right) => left - right)[Math.floor(times.length / 2)];

const [small, large] = [generatePage(1000), process.argv[2] ?? generatePage(1_000_000)];
const browser = await launchBrowser();
try {
  console.log(
    `Chromium ${browser.version()} without GPU, ${WINDOW.width} x ${WINDOW.height}, ${cpus()[0].model}`,
  );
  console.log(`Page size: ${(statSync(large).size / 1e6).toFixed(1)} MB`);
  const [baseline, measured] = [await measure(browser, small), await measure(browser, large)];
  for (const [name, target] of Object.entries(TARGETS_MS)) {
    const [{ times, cpu }, column] = [measured[name], (value) => value.toFixed(1).padStart(7)];
    const figures = `median ${column(median(times))} ms   CPU ${column(cpu)} ms ${column(cpu / baseline[name].cpu)} x baseline`;
    console.log(
      `${name.padEnd(16)} ${figures}   target ${target} ms: ${median(times) <= target ? "met" : "MISSED"}`,
    );
  }
} finally {
  await browser.close();
}
