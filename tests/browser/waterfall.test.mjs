import assert from "node:assert/strict";
import { writePage } from "./support/programs.mjs";
import { assertNear, pageTests } from "./support/timeline_page.mjs";
import { annotation, diagnosedRun, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const diagnosed = writePage(diagnosedRun());
const waterfall = ({ page }) => page.getByRole("region", { name: "Step waterfall" });
const meanRows = (view) => waterfall(view).locator("button.fall-row");
const meanTexts = async (view) =>
  (await meanRows(view).allInnerTexts()).map((text) => text.replace(/\s+/g, " "));

test("the parts of the mean step follow each other and fill it", async (open) => {
  const view = await open(diagnosed, { atTop: true, fragment: "#fold=answers" });
  assert.deepEqual(await meanTexts(view), [
    "rollout_generate 1.00 s 45.5%",
    "actor_update 1.00 s 45.5%",
    "no stage 200 ms 9.1%",
  ]);
  const track = await meanRows(view).first().locator(".track").boundingBox();
  let reach = track.x;
  for (const segment of await meanRows(view).locator(".segment").all()) {
    const box = await segment.boundingBox();
    assertNear(box.x, reach, 1);
    reach += box.width;
  }
  assertNear(reach, track.x + track.width, 1);
});

test("a segment leads to its stage in its step, and the remainder to the gap", async (open) => {
  const view = await open(diagnosed, { atTop: true, fragment: "#fold=answers" });
  await view.press("actor_update in step 2");
  assert.match(await view.marked(), /^Marked actor_update: 1.00 s, from 4.20 s to 5.20 s/);
  await view.page.goBack();
  await view.press("no stage in step 2");
  assert.match(await view.marked(), /^Marked: 200 ms, from 4.000 s to 4.200 s/);
});

test("stages that overlap count once, and show the overlap", async (open) => {
  const input = writeFiles([
    trace({ rank: 0, ranks: 2 }, [annotation("compute_log_prob", 0, 600)]),
    trace({ rank: 1, ranks: 2 }, [annotation("update_actor", 200, 800)]),
  ]);
  const view = await open(writePage(input), { atTop: true });
  assert.deepEqual(await meanTexts(view), [
    "actor_compute_log_prob 600 ms 60.0%",
    "actor_update 400 ms 40.0%",
  ]);
  const row = meanRows(view).last();
  const [track, overlap] = await Promise.all(
    [".track", ".overlap"].map((part) => row.locator(part).boundingBox()),
  );
  assertNear(overlap.x - track.x, 0.2 * track.width, 1);
  assertNear(overlap.width, 0.4 * track.width, 1);
  assert.match(
    await view.hover({ x: overlap.x + 5, y: overlap.y + 5 }),
    /runs for 800 ms, but 400 ms of that overlaps/,
  );
});

test("one slow step shows among 600", async (open) => {
  const capture = (_, i) =>
    trace({ rank: 0, step: i + 1 }, [annotation("update_actor", 1000 * i, i === 400 ? 900 : 300)]);
  const view = await open(writePage(writeFiles(Array.from({ length: 600 }, capture))), { atTop: true });
  assert.ok((await waterfall(view).boundingBox()).height < 200);
  const slow = view.page.getByRole("button", { name: "actor_update in step 401" });
  const usual = view.page.getByRole("button", { name: "actor_update in step 1", exact: true });
  assertNear((await slow.boundingBox()).height, 3 * (await usual.boundingBox()).height, 1);
  await slow.click();
  assert.match(await view.marked(), /actor_update: 900 ms/);
});
