import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { newFolder, runProgram, writePage } from "./support/programs.mjs";
import { pageTests } from "./support/timeline_page.mjs";
import { annotation, kernel, plantedRun, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const stage = [annotation("update_actor", 0, 100), kernel("gemm", 0, 50)];

test("the page has the same bytes for any number of threads", () => {
  const input = plantedRun();
  const [one, four] = [1, 4].map((jobs) =>
    readFileSync(writePage(input, { settings: [`pipeline.jobs=${jobs}`] })),
  );
  assert.ok(one.equals(four));
});

test("the page's policy allows no source on the network", async (open) => {
  const { page } = await open(writePage(plantedRun()));
  const policy = await page.locator('meta[http-equiv="Content-Security-Policy"]').getAttribute("content");
  assert.match(policy, /^default-src 'none';/);
  const sources = policy.split(";").flatMap((directive) => directive.trim().split(" ").slice(1));
  assert.deepEqual(new Set(sources), new Set(["'none'", "'unsafe-inline'", "data:"]));
});

test("lost input is stated above the chart", async (open) => {
  const [name, text] = trace({ rank: 1, ranks: 2 }, stage);
  const input = writeFiles([trace({ rank: 0, ranks: 2 }, stage), [name, text.slice(0, -30)]]);
  const view = await open(writePage(input, { exitCode: 4 }));
  const banner = view.page.getByRole("alert");
  assert.match(await banner.innerText(), /incomplete/);
  assert.ok((await banner.innerText()).includes(name));
  assert.ok((await banner.boundingBox()).y < (await view.text(/^rank 0$/)).y);
});

test("a repair that lost nothing is folded away, and raises no alarm", async (open) => {
  const [name, text] = trace({ rank: 0 }, stage);
  const { page } = await open(writePage(writeFiles([[name, text.replace('"gemm"', '"ge"mm"')]])));
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.equal(await page.getByText(name).isVisible(), false);
  await page.getByText("1 warning").click();
  assert.equal(await page.getByText(name).isVisible(), true);
});

test("only a generated run is labelled synthetic", async (open) => {
  const input = join(newFolder(), "demo");
  runProgram("rlinsight-demo", ["torch", input, "--steps", "1", "--kernels", "20"]);
  assert.equal(await (await open(writePage(input))).page.locator("header .badge").innerText(), "synthetic");
  assert.equal(await (await open(writePage(plantedRun()))).page.getByText("synthetic").count(), 0);
});

test("markup in names stays text", async (open) => {
  const inFileName = "<img src=x onerror=alert(1)>";
  const inEvent = "</script><script>alert(2)</script><!--<b>";
  const folder = join(newFolder(), `${inFileName}{{script}}&amp;`);
  const [, text] = trace({ rank: 0 }, [kernel(inEvent, 0, 100), annotation(inEvent, 0, 100)]);
  writeFiles(
    [
      [`${inFileName}/prof_rank-0_41_1.json`, text],
      [`${inFileName}/prof_rank-1_41_1.json`, ""],
    ],
    folder,
  );
  const view = await open(writePage(`'${folder}'`, { exitCode: 4 }), {
    fragment: `#find=${encodeURIComponent(inEvent)}`,
  });
  const { page } = view;
  assert.equal(await page.title(), `Timeline: ${inFileName}{{script}}&amp;`);
  assert.ok((await page.getByRole("alert").innerText()).includes(inFileName));
  assert.ok((await page.locator(".legend").innerText()).includes(inFileName));
  assert.equal(await view.matches(), "1 kernel, 100 ms · 1 annotation, 100 ms");
  await view.clickText(/^rank 0$/);
  assert.ok((await view.hover(await view.point(/^rank 0$/, 50))).startsWith(inFileName));
  assert.ok((await view.hover(await view.point(/stream 7$/, 50))).startsWith(inEvent));
  assert.equal(
    await page.locator("img, script:not([type])").count(),
    1,
    "the viewer's own script, and nothing else",
  );
});
