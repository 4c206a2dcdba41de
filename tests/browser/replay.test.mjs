import assert from "node:assert/strict";
import { writePage } from "./support/programs.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";
import { diagnosedRun } from "./support/traces.mjs";

const test = pageTests();

// A step is 1000 ms on replica 2, 200 ms between stages, 900 ms on rank 5 and 100 ms of transfer. Their peers take
// 400 ms and 600 ms.
const file = writePage(diagnosedRun(), { settings: ["timeline.what_if=['comm=2']"] });

const cellsOf = (rows) =>
  rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
const readout = async ({ page }) => (await page.getByLabel("Marked leg").innerText()).replace(/\s+/g, " ");

test("the page opens with the plan, findings have their savings, and the tab divides the path", async (open) => {
  const view = await open(file, { atTop: true });
  const { page } = view;
  const plan = page.getByRole("table", { name: "Plan" });
  assert.ok(await view.isInSight(plan));
  const rows = await cellsOf(plan.locator("tbody tr"));
  assert.deepEqual(
    rows.slice(0, 2).map(([, fix, saves, left]) => [/(replica|rank) \d/.exec(fix)?.[0], saves, left]),
    [
      ["replica 2", "600 ms", "1.60 s"],
      ["rank 5", "300 ms", "1.30 s"],
    ],
  );
  const savings = async () => (await page.locator(".findings .saving").allInnerTexts()).slice(0, 2);
  assert.deepEqual(await savings(), ["a fix saves 1.20 s", "a fix saves 600 ms"]);

  await page.getByText("9 answers").click();
  await view.press("What is on the critical path?");
  assert.deepEqual(await view.rows("By stage"), [
    ["rollout_generate", "2.00 s", "45.5%"],
    ["actor_update", "2.00 s", "45.5%"],
    ["no stage", "400 ms", "9.1%"],
  ]);
  await view.choose("Step", "Step 2");
  assert.deepEqual(await view.rows("By rank"), [
    ["replica 2 rank 0", "1.00 s", "45.5%"],
    ["rank 5", "1.00 s", "45.5%"],
    ["between stages", "200 ms", "9.1%"],
  ]);
  assert.deepEqual(await view.rows("What if"), [["comm=2", "−100 ms", "−4.5%", "2.30 s"]]);
  await view.press("transfers");
  assert.match(await readout(view), /^Step 2, .* on rank 5 in actor_update .*transfers 100 ms/);
});

test("the path lies on its workers' rows, and a walk along it survives a reload", async (open) => {
  const view = await open(file);
  const { page } = view;
  const color = await view.legendColor("critical path");
  const isOnRow = async (label, time) => {
    const { x, y } = await view.point(label, time);
    const read = (canvas, [left, top]) => {
      const box = canvas.getBoundingClientRect();
      return [...canvas.getContext("2d").getImageData(left - box.left, top - box.top, 1, 20).data];
    };
    return Buffer.from(await page.$eval(".chart canvas", read, [x, y])).includes(
      `${color.slice(1)}ff`,
      0,
      "hex",
    );
  };
  assert.ok(await isOnRow(/^replica 2/, 200));
  assert.ok(await isOnRow(/^rank 5/, 4500));
  assert.ok(!(await isOnRow(/^rank 4/, 4500)));
  await page.getByRole("checkbox", { name: "Critical path" }).uncheck();
  assert.ok(!(await isOnRow(/^rank 5/, 4500)));

  await view.press("Next leg");
  assert.match(await readout(view), /^Step 1, leg 1 of \d: 1.00 s on replica 2 rank 0 in rollout_generate/);
  await page.keyboard.press("n");
  await page.waitForURL(/mark=1000,1200.*mark.leg=1/);
  await page.reload();
  assert.match(await readout(view), /leg 2 of \d: 200 ms .*inferred between stages 200 ms/);
  const chart = await page.locator(".chart").boundingBox();
  assertNear((await view.axis()).msPerPixel * chart.width, 550, 100);
  await page.keyboard.press("n");
  assert.match(await readout(view), /on rank 5 in actor_update matrix products 900 ms/);
  await view.press("Previous leg");
  assert.match(await readout(view), /leg 2 of/);
  await page.keyboard.press("Escape");
  assert.ok(await page.getByLabel("Marked leg").isHidden());
});
