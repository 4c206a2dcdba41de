import assert from "node:assert/strict";
import { writePage } from "./support/programs.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";
import { plantedRun } from "./support/traces.mjs";

const test = pageTests();
const file = writePage(plantedRun());

test("the wheel zooms about the pointer, and reset undoes it", async (open) => {
  const view = await open(file);
  const whole = await view.axis();
  const point = await view.point(/^rank 1$/, 1400);
  await view.page.mouse.move(point.x, point.y);
  await view.page.mouse.wheel(0, -600);
  await view.page.waitForURL(/time=/);
  const zoomed = await view.axis();
  assert.ok(zoomed.msPerPixel < whole.msPerPixel / 3);
  assertNear(zoomed.time(point.x), 1400, 3 * whole.msPerPixel);
  await view.press("Reset zoom");
  assert.equal((await view.axis()).msPerPixel, whole.msPerPixel);
});

test("dragging pans by as many pixels as the pointer moved", async (open) => {
  const view = await open(file, { fragment: "#time=600,1100" });
  const from = await view.point(/^rank 1$/, 900);
  await view.drag(from, { x: from.x - 300, y: from.y });
  assertNear((await view.axis()).x(900), from.x - 300, 2);
});

test("keys zoom, pan and reset", async (open) => {
  const view = await open(file);
  const after = async (key) => {
    await view.page.keyboard.press(key);
    return view.axis();
  };
  const whole = await view.axis();
  const zoomed = await after("w");
  assert.ok(zoomed.msPerPixel < whole.msPerPixel * 0.8);
  assert.ok((await after("d")).x(900) < zoomed.x(900) - 50);
  assertNear((await after("ArrowLeft")).x(900), zoomed.x(900), 2);
  assert.ok((await after("s")).msPerPixel > zoomed.msPerPixel * 1.2);
  await after("+");
  assert.equal((await after("0")).x(900), whole.x(900));
});

test("a double click fills the chart with a bar", async (open) => {
  const view = await open(file);
  const { x, y } = await view.point(/^rank 0$/, 1100);
  await view.page.mouse.dblclick(x, y);
  const axis = await view.axis();
  assert.ok(axis.x(1000) > 50 && axis.x(1000) < 250 && axis.x(1200) > 1250 && axis.x(1200) < 1400);
});

test("measuring snaps to the edges of bars, and Escape clears it", async (open) => {
  const view = await open(file);
  const [from, to] = [await view.point(/^rank 0$/, 803), await view.point(/^rank 2$/, 1297)];
  await view.page.keyboard.down("Shift");
  await view.drag(from, to);
  await view.page.keyboard.up("Shift");
  const readout = view.page.getByLabel("Measured range");
  assert.equal(await readout.innerText(), "Measured 500 ms, from 800 ms to 1.300 s");
  await view.page.keyboard.press("Escape");
  assert.equal(await readout.isVisible(), false);
});

test("dragging along the axis measures", async (open) => {
  const view = await open(file);
  await view.drag(await view.point(/^0$/, 100), await view.point(/^0$/, 850));
  assertNear(
    Number(/Measured (\d+) ms/.exec(await view.page.getByLabel("Measured range").innerText())[1]),
    750,
    4,
  );
});

test("the URL brings back the view", async (open) => {
  const view = await open(file);
  await view.choose("Rows", "Row per stage and rank, by rank");
  await view.press("actor_compute_log_prob");
  await view.clickText(/^rank 1/);
  await view.press("Dark theme");
  await view.press("Zoom in");
  await view.page.getByLabel("Find by name").fill("gemm");
  await view.page.waitForURL(/find=gemm/);

  const copy = await open(file, { fragment: new URL(view.page.url()).hash });
  await copy.page.getByText("6 kernels").waitFor();
  const picture = async (some) => (await some.texts()).map(({ text, y }, _, [top]) => [text, y - top.y]);
  assert.deepEqual(await picture(copy), await picture(view));
  assertNear((await copy.axis()).x(900), (await view.axis()).x(900), 2);
  await copy.text(/^gemm_kernel/);
  await copy.page.getByRole("button", { name: "Light theme" }).waitFor();
});

test("an edited fragment applies at once, and nonsense in it is ignored", async (open) => {
  const view = await open(file, {
    fragment: "#time=x,Infinity&rows=constructor&scroll=-4&match=0&table.scroll=9,x&open=%ff&measure=3",
  });
  assert.deepEqual(await view.rowLabels(), ["rank 0", "rank 1", "rank 2"]);
  await view.page.evaluate(() => (location.hash = "rows=stage-rank"));
  assert.equal((await view.rowLabels()).length, 6);
});

test("the stage table sorts, and leads to a stage's longest span even when it is hidden", async (open) => {
  const view = await open(file, { fragment: "#hide=actor_update&tab=stages" });
  const table = view.page.getByRole("region", { name: "Stages" });
  const firstColumn = () => table.locator("td:first-child").allInnerTexts();
  await view.press("Sort by Wall time");
  assert.deepEqual(await firstColumn(), ["actor_update", "actor_compute_log_prob"]);
  await view.press("Sort by Wall time");
  assert.deepEqual(await firstColumn(), ["actor_compute_log_prob", "actor_update"]);
  await table.getByRole("button", { name: "500 ms" }).click();
  const axis = await view.axis();
  assert.ok(axis.x(800) - axis.x(300) > 1000);
  await view.text(/^actor_update/);
});
