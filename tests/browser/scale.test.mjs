import assert from "node:assert/strict";
import { openAfresh, settledUrl } from "./support/links.mjs";
import { writePage } from "./support/programs.mjs";
import { pageTests } from "./support/timeline_page.mjs";
import { annotation, kernel, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const RANKS = 1024;
const LATE_RANK = 777;

// Every rank works from 0 to 100 ms. One alone has a second span, of 1 µs at 130 ms; the last has one at 190 ms.
const file = writePage(
  writeFiles(
    Array.from({ length: RANKS }, (_, rank) =>
      trace({ rank, ranks: RANKS }, [
        annotation("compute_log_prob", 0, 100),
        kernel(`kernel_of_${rank}_`, 0, 100),
        ...(rank === LATE_RANK ? [annotation("update_actor", 130, 0.001), kernel("late", 130, 0.001)] : []),
        ...(rank === RANKS - 1 ? [annotation("update_actor", 190, 10)] : []),
      ]),
    ),
  ),
);

test("all of 1,024 ranks fit the window, and one rank's hairline still shows", async (open) => {
  const view = await open(file);
  const chart = view.page.locator(".chart");
  assert.ok(
    await chart.evaluate(
      (node) => node.scrollHeight === node.clientHeight && node.getBoundingClientRect().bottom <= innerHeight,
    ),
  );
  const x = (await view.axis()).x(130);
  const { y: nearRank } = await view.text(/^rank 768$/);
  const marked = [];
  for (let y = Math.round(nearRank) - 12; y < nearRank + 12; y++) {
    if ((await view.colors({ x: x - 3, y }, 7)).some((color) => color !== "#ffffff")) marked.push(y);
  }
  assert.equal(marked.length, 1);
  assert.match(await view.hover({ x, y: marked[0] }), new RegExp(`worker rank ${LATE_RANK} .* 1.00 µs`));
  assert.match(await view.hover(await view.point(/^0$/, 50)), /1,024 computing: rank 0 to rank 1023/);
});

test("readable rows scroll to the last rank, which opens in view, also in a lower window", async (open) => {
  const view = await open(file);
  await view.choose("Row height", "Readable rows");
  assert.deepEqual((await view.rowLabels()).slice(0, 3), ["rank 0", "rank 1", "rank 2"]);
  const { x, y } = await view.text(/^rank 2$/);
  await view.page.mouse.move(x, y);
  await view.page.mouse.wheel(0, 100_000);
  await view.page.waitForURL(/scroll=/);
  assert.match(await view.hover(await view.point(/^rank 1023$/, 195)), /^update_actor .* rank 1023/);
  await view.clickText(/^rank 1023$/);
  await view.text(/^kernel_of_1023_/);
  await openAfresh(view.page, await settledUrl(view.page), { width: 900, height: 600 });
  await view.text(/^rank 1023$/);
  await view.text(/^kernel_of_1023_/);
});

test("a search leads from the overview to one rank's kernel", async (open) => {
  const view = await open(file);
  await view.page.getByLabel("Find by name").fill("kernel_of_901_");
  await view.page.keyboard.press("Enter");
  await view.page.waitForURL(/open=rank\+901/);
  assert.match(await view.hover(await view.text(/^kernel_of_901_/)), /rank901-of-1024/);
});

test("a click on a name in the overview opens that rank, not a neighbour", async (open) => {
  const view = await open(file);
  await view.clickText(/^rank 512$/);
  await view.text(/^kernel_of_512_/);
});

test("the marked rank stays in view through every layout, and a table's scrolling lasts", async (open) => {
  const view = await open(file, { fragment: "#metric=duration" });
  const { page } = view;
  const cells = page.getByRole("row").filter({ has: page.getByText("rank 150", { exact: true }) });
  await cells.locator("button.heat").first().click();
  for (const [name, label] of [
    ["Rows", "Row per stage and rank, by stage"],
    ["Row height", "Fit all rows"],
    ["Row height", "Readable rows"],
    ["Rows", "Row per rank"],
  ]) {
    await view.choose(name, label);
    await view.text(/rank 150$/);
  }
  await openAfresh(page, await settledUrl(page));
  await view.text(/^rank 150$/);
  const isInFrame = (row) => {
    const [own, frame] = [row, row.closest(".table")].map((node) => node.getBoundingClientRect());
    return own.top >= frame.top && own.top < frame.bottom;
  };
  assert.ok(await cells.evaluate(isInFrame));
});
