import assert from "node:assert/strict";
import { writePage } from "./support/programs.mjs";
import { pageTests } from "./support/timeline_page.mjs";
import { annotation, kernel, plantedRun, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const file = writePage(plantedRun());

function busyRun() {
  const kernels = Array.from({ length: 20_000 }, (_, i) => kernel(`kernel_${i % 2}`, i * 0.05, 0.03));
  return writeFiles([trace({ rank: 0 }, [annotation("update_actor", 0, 1000), ...kernels])]);
}

test("a click on a rank opens its streams and nested annotations, across its captures", async (open) => {
  const view = await open(file);
  await view.clickText(/^rank 2$/);
  assert.match(
    await view.hover(await view.point(/stream 7$/, 400)),
    /^gemm_kernel kind compute kernel .* 300 ms .*step1_rank2/,
  );
  assert.match(await view.hover(await view.point(/stream 7$/, 1680)), /^Memcpy HtoD kind copy .*step2_rank2/);
  assert.match(
    await view.hover(await view.point(/stream 20$/, 620)),
    /^ncclDevKernel\w+ kind communication .* 50.0 ms/,
  );
  const [outer, inner] = [await view.text(/^mini_batch0/), await view.text(/^micr/)];
  assert.ok(inner.y > outer.y);
  assert.match(await view.hover(inner), /^micro_batch0 kind annotation .* duration 80.0 ms/);
  await view.clickText(/^rank 2$/);
  assert.ok(!(await view.texts()).some(({ text }) => /stream/.test(text)));
});

test("the keyboard chooses a rank and opens it, and it stays open in another layout", async (open) => {
  const view = await open(file);
  const { page } = view;
  await page.locator(".chart").focus();
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.equal(await page.getByLabel("Chosen row").textContent(), "rank 1, open");
  assert.match(await view.hover(await view.point(/stream 7$/, 400)), /step1_rank1/);
  await view.choose("Rows", "Row per stage and rank, by stage");
  assert.match(await view.hover(await view.point(/stream 7$/, 400)), /step1_rank1/);
});

test("folded detail says so, and names the setting", async (open) => {
  const view = await open(writePage(busyRun(), { settings: ["timeline.visualizer.detail_mb=0.02"] }));
  await view.clickText(/^rank 0$/);
  await view.text(/folded .* timeline\.visualizer\.detail_mb/);
  assert.match(await view.hover(await view.point(/stream 7$/, 500)), /folded \d+ events/);
  assert.match(await view.hover(await view.point(/^rank 0$/, 500)), /compute 600 ms/);
});

test("detail that is left out says so, and a search still finds the top kernels", async (open) => {
  const view = await open(writePage(busyRun(), { settings: ["timeline.visualizer.detail_mb=0"] }));
  await view.clickText(/^rank 0$/);
  await view.text(/left out .* timeline\.visualizer\.detail_mb/);
  assert.match(await view.find("kernel_1"), /^10,000 kernels, 300 ms\. Folded detail may hide matches/);
  assert.match(await view.nextMatch(), /^1 of 1: 300 ms in all on rank 0, step 1, somewhere in update_actor/);
  assert.match(await view.find("mini_batch"), /^No match\. Folded detail may hide matches/);
});

test("a capture with nothing to show does not blame the budget", async (open) => {
  const hostOperator = { ...annotation("aten::mm", 0, 100), cat: "cpu_op" };
  const view = await open(writePage(writeFiles([trace({ rank: 0 }, [hostOperator])])));
  await view.clickText(/^rank 0$/);
  await view.text(/^No kernels or annotations were recorded/);
});
