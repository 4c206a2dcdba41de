import assert from "node:assert/strict";
import { writePage } from "./support/programs.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";
import { allReduce, annotation, kernel, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();

/** Three of a group's four ranks. Rank 1 is last at the call that ends at 100 ms, and rank 2 at the one at 200 ms. */
function capture(rank) {
  const call = (Seq, arrival) => {
    const start = 100 * (Seq - 1);
    const one = allReduce(start + arrival, 100 - arrival);
    const group = { "Process Group Name": "7", "Process Group Ranks": "[0, 1, 2, 3]", "Group size": 4 };
    Object.assign(one.args, group, {
      "Collective name": "allreduce",
      "In msg nelems": 512,
      dtype: "Float",
      Seq,
    });
    return [kernel("gemm_kernel", start, arrival), one];
  };
  const calls = [...call(1, [20, 80, 50][rank]), ...call(2, [60, 60, 70][rank])];
  return trace({ rank, ranks: 4 }, [annotation("update_actor", 0, 200), ...calls]);
}

const file = writePage(writeFiles([0, 1, 2].map(capture)));
const readout = ({ page }) => page.getByLabel("Marked collective").innerText();

async function overlayTexts(view) {
  await view.settled();
  return view.page.$eval(".overlay", (canvas) => {
    const box = canvas.getBoundingClientRect();
    return canvas.texts.map(({ text, x, y }) => ({ text, x: x + box.left, y: y + box.top }));
  });
}

test("a row leads to its calls on all their ranks, and the URL keeps the one that is shown", async (open) => {
  const view = await open(file, { fragment: "#tab=collectives" });
  const { page } = view;
  assert.deepEqual(await page.getByRole("tabpanel").locator("td").allInnerTexts(), [
    ...["actor_update", "all_reduce", "data: ranks 0–2 “7”", "3 of 4 ranks", "2", "2.0 KiB"],
    ...["50.0 ms", "110 ms", "0.0%", "rank 1 (1 of 2)"],
  ]);
  await view.press("all_reduce");
  assert.match(
    await readout(view),
    /60.0 ms of waiting for rank 1; 20.0 ms of transfer, with any waiting for/,
  );
  const texts = await overlayTexts(view);
  const [wait, tag] = ["waits 60.0 ms", "last"].map((wanted) => texts.find(({ text }) => text === wanted));
  assertNear(wait.x - 4, (await view.axis()).x(20), 2);
  assertNear(wait.y, (await view.text(/^rank 0/)).y, 2);
  assertNear(tag.y, (await view.text(/^rank 1/)).y, 2);

  await view.press("Next");
  await page.waitForURL(/mark=160,200.*mark.call=1/);
  await page.reload();
  assert.match(await readout(view), /10.0 ms of waiting for rank 2/);
  await page.keyboard.press("Escape");
  assert.ok(await page.getByLabel("Marked collective").isHidden());
});

test("the grid of who waits for whom works by keyboard", async (open) => {
  const view = await open(file, { fragment: "#tab=waits" });
  const { page } = view;
  assert.deepEqual(await view.rows("Who waits for whom"), [
    ["rank 0", "", "60.0 ms", "10.0 ms"],
    ["rank 1", "", "", "10.0 ms"],
    ["rank 2", "", "30.0 ms", ""],
  ]);
  await page.getByRole("tab").last().focus();
  for (const key of ["Tab", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
  assert.match(
    await page.getByLabel("Chosen pair").innerText(),
    /^rank 1 waited 10.0 ms for rank 2, in 1 call\./,
  );
  await page.keyboard.press("Enter");
  assert.match(await readout(view), /waiting for rank 2/);
});
