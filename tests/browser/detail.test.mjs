import assert from "node:assert/strict";
import { writePage } from "./support/programs.mjs";
import { pageTests } from "./support/timeline_page.mjs";
import { annotation, kernel, plantedRun, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const file = writePage(plantedRun());

async function find(view, query, expected) {
  await view.page.getByLabel("Find by name").fill(query);
  await view.page.getByLabel("Matches", { exact: true }).filter({ hasText: expected }).waitFor();
}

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
  await find(view, "kernel_1", "10,000 matches, 300 ms (folded detail may hide more)");
});

test("search counts stages, kernels and annotations, whatever the case", async (open) => {
  const view = await open(file);
  await find(view, "UPDATE", "6 matches, 3.00 s");
  await find(view, "gemm", "6 matches, 1.50 s");
  await find(view, "micro_batch", "6 matches, 480 ms");
  await find(view, ".*", "No match");
});

test("search dims the bars that hold no match", async (open) => {
  const view = await open(file);
  const at = async (time) => view.color(await view.point(/^rank 0$/, time));
  const before = [await at(130), await at(430)];
  await find(view, "gemm", "6 matches");
  assert.notEqual(await at(130), before[0]);
  assert.equal(await at(430), before[1]);
});

test("Enter steps through the matches in order of time, and opens their ranks", async (open) => {
  const view = await open(file);
  await view.page.keyboard.press("/");
  await view.page.keyboard.type("allreduce");
  for (const [position, rank] of [
    [1, 0],
    [2, 1],
  ]) {
    await view.page.keyboard.press("Enter");
    await view.page.getByText(`${position} of 6`).waitFor();
    await view.page.waitForURL(new RegExp(`open=rank\\+${rank}`));
    const { x, y } = (await view.texts()).findLast(({ text }) => text.startsWith("nccl"));
    assert.match(await view.hover({ x, y }), new RegExp(`step1_rank${rank}`));
  }
});

test("a capture with nothing to show does not blame the budget", async (open) => {
  const hostOperator = { ...annotation("aten::mm", 0, 100), cat: "cpu_op" };
  const view = await open(writePage(writeFiles([trace({ rank: 0 }, [hostOperator])])));
  await view.clickText(/^rank 0$/);
  await view.text(/^No kernels or annotations were recorded/);
});
