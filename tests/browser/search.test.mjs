import assert from "node:assert/strict";
import { choicesIn, openAfresh, settledUrl } from "./support/links.mjs";
import { writePage } from "./support/programs.mjs";
import { pageTests } from "./support/timeline_page.mjs";
import { annotation, kernel, plantedRun, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const file = writePage(plantedRun());

const ADD =
  "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>>(int, float*)";

// On ranks 2 and 28: "fwd" 10-60 holds "fwd_inner" 20-40 and a kernel of 5 ms. Replica 2 has ranks 0 and 2.
const named = writePage(
  writeFiles([
    ...[2, 28].map((rank) =>
      trace({ rank, ranks: 32 }, [
        annotation("update_actor", 0, 100),
        annotation("fwd", 10, 50),
        annotation("fwd_inner", 20, 20),
        kernel("flash_fwd_kernel", 25, 5),
        kernel(ADD, 70, 12.345),
      ]),
    ),
    ...[0, 2].map((rank) => trace({ rank, replica: 2 }, [kernel("decode_kernel", 200, 50)])),
  ]),
);

test("search counts each kind by itself, and the time of nested annotations once", async (open) => {
  const view = await open(named);
  assert.equal(
    await view.find("FWD "),
    "2 kernels, 10.0 ms (longest 5.00 ms) · 4 annotations, 100 ms (longest 50.0 ms)",
  );
  assert.equal(await view.find("update_actor"), "2 spans, 200 ms (longest 100 ms)");
  assert.equal(await view.find(".*"), "No match");
});

test("search finds a table's short name, a cut name, a worker and a step", async (open) => {
  const view = await open(named, { fragment: "#tab=stages&stage=actor_update" });
  const [[shortName]] = await view.rows("Kernels");
  assert.ok(!ADD.includes(shortName));
  assert.match(await view.find(shortName), /^2 kernels, 24.7 ms/);
  assert.match(await view.nextMatch(), /^1 of 2: 12.345 ms on rank 2, step 1, at 70 ms: void at::native/);
  assert.match(await view.find("flash…kernel"), /^2 kernels, 10.0 ms/);
  assert.equal(await view.find("step 1"), "1 step");
  assert.equal(await view.find("replica 2"), "2 workers");
  assert.equal(await view.find("Rank 2 "), "2 workers");
  assert.equal(await view.nextMatch(), "1 of 2: rank 2");
  assert.deepEqual((await choicesIn(view.page)).getAll("open"), ["rank 2"]);
});

test("search dims the bars that hold no match, and Esc ends it", async (open) => {
  const view = await open(file);
  const at = async (time) => view.color(await view.point(/^rank 0$/, time));
  const before = [await at(130), await at(430)];
  await view.find("gemm");
  assert.notEqual(await at(130), before[0]);
  assert.equal(await at(430), before[1]);
  await view.page.keyboard.press("Escape");
  assert.ok(await view.page.getByLabel("Find by name").evaluate((field) => field !== document.activeElement));
  await view.page.getByLabel("Matches", { exact: true }).waitFor({ state: "hidden" });
  assert.equal(await at(130), before[0]);
});

test("Enter steps through the matches in order of time, and Back and a link return to one", async (open) => {
  const view = await open(file);
  const { page } = view;
  const shownKernel = async () => (await view.texts()).findLast(({ text }) => text.startsWith("nccl"));
  await page.keyboard.press("/");
  await page.keyboard.type("all_reduce");
  assert.match(await view.nextMatch(), /^1 of 6: 150 ms on rank 0, step 1/);
  assert.match(await view.nextMatch(), /^2 of 6: 100 ms on rank 1, step 1/);
  assert.match(await view.nextMatch(), /^3 of 6: 50 ms on rank 2, step 1/);
  assert.deepEqual((await choicesIn(page)).getAll("open"), ["rank 2"]);
  await page.goBack();
  assert.match(await view.currentMatch(), /^2 of 6/);

  await openAfresh(page, await settledUrl(page), { width: 800, height: 500 });
  assert.match(await view.currentMatch(), /^2 of 6: 100 ms on rank 1/);
  const { x, y } = await shownKernel();
  // A rim of the page's white sets the red frame off from the near-black collective.
  const frame = [...new Set(await view.overlayColors({ x: x + 20, y: y - 17 }, 16))].filter(Boolean);
  assert.equal(frame.length, 2);
  assert.equal(frame[0], "#ffffff");
  assert.match(await view.hover({ x, y }), /step1_rank1/);
  assert.match(await view.nextMatch(), /^3 of 6/);
});

test("search keeps to the opened rank, goes to the longest match, and is named in the picture", async (open) => {
  const view = await open(file, { fragment: "#open=rank+1&find=gemm&hide=actor_compute_log_prob" });
  const { page } = view;
  await view.press("longest 300 ms");
  assert.match(await view.currentMatch(), /^3 of 6: 300 ms on rank 2, step 1/);
  await page.getByLabel("Only in rank 1").check();
  assert.equal(await view.matches(), "2 kernels, 500 ms (longest 250 ms) in rank 1");
  await view.nextMatch();
  assert.match(await view.nextMatch(), /^2 of 2: 250 ms on rank 1, step 2/);
  await openAfresh(page, await settledUrl(page));
  const saved = await view.savedText();
  assert.match(saved, /Search for “gemm” in rank 1: 2 kernels, 500 ms\..* Framed: 2 of 2: 250 ms on rank 1/);
  assert.match(saved, /Hidden stages: actor_compute_log_prob\./);
  await page.getByLabel("Only in rank 1").uncheck();
  assert.match(await view.currentMatch(), /^5 of 6: 250 ms on rank 1, step 2/);
});
