// What a report opens on, and the way from there to the evidence and back.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openAfresh, settledUrl } from "./support/links.mjs";
import { newFolder, runProgram } from "./support/programs.mjs";
import { allReduce, annotation, diagnosedRun, kernel, trace, writeFiles } from "./support/traces.mjs";
import { withPage } from "./support/with_page.mjs";

function indexOf(input, ...settings) {
  const output = newFolder();
  runProgram("rlinsight", [`input.path=${input}`, `output.path=${output}`, ...settings]);
  return join(output, "index.html");
}

/** Each bar's label and figures, with a star if it is marked. */
const barsIn = (part) =>
  part.locator(".row").evaluateAll((rows) =>
    rows.map(
      (row) =>
        (row.matches(".marked") ? "* " : "") +
        [...row.children]
          .map((cell) => cell.textContent)
          .filter(Boolean)
          .join(" | "),
    ),
  );
const topOf = async (part) => (await part.boundingBox()).y;
const LAPTOP = { width: 1280, height: 720 };

// A step is 1000 ms on replica 2, 200 ms between stages, 900 ms on rank 5 and 100 ms of transfer. Their peers take
// 400 ms and 600 ms.
const slow = diagnosedRun();
const index = indexOf(slow);

test("index and timeline open on the step's time, the plan and the proof of its first item", () =>
  withPage(index, async (page) => {
    for (const file of [index, join(index, "../rl_timeline.html")]) {
      await openAfresh(page, file, LAPTOP);
      const lead = page.getByRole("region", { name: "Step time" });
      assert.equal(await lead.getByRole("heading").innerText(), "The mean step takes 2.20 s");
      assert.match(await lead.getByRole("row").nth(1).innerText(), /replica 2\s+600 ms\s+1.60 s/);
      assert.deepEqual(await barsIn(lead), [
        "replica 0 | 400 ms",
        "replica 1 | 400 ms",
        "* replica 2 | 1.00 s",
        "replica 3 | 400 ms",
      ]);
      const [usual, , long] = await lead
        .locator(".row .value")
        .evaluateAll((bars) => bars.map((bar) => bar.offsetWidth));
      assert.ok(Math.abs(usual - 0.4 * long) <= 1);
      const findings = await page.getByRole("region", { name: "Findings" }).boundingBox();
      assert.ok(findings.y > (await topOf(lead)) && findings.y + findings.height < LAPTOP.height);
    }
  }));

test("a plan item on the index leads to its marked evidence; the bar above it and Back lead back", () =>
  withPage(index, async (page) => {
    await page.setViewportSize(LAPTOP);
    await page
      .getByRole("table", { name: "Plan" })
      .getByRole("link", { name: /rank 5/ })
      .click();
    assert.match(await page.getByLabel("Marked evidence").innerText(), /actor_update on rank 5/);
    const bar = page.getByRole("complementary", { name: "Chosen finding" });
    await bar.getByText(/^Straggler: /).waitFor();
    await bar.getByRole("button", { name: "Back to the finding" }).click();
    await page.locator(".chosen .advice").waitFor();
    assert.equal(await page.evaluate(() => scrollY), 0);

    await page.goBack();
    await bar.waitFor();
    await page.goBack();
    await page.waitForURL(/index\.html/);
  }));

test("a link keeps its sender's place after a reload, and in a lower window", () =>
  withPage(join(index, "../rl_timeline.html"), async (page) => {
    const tables = page.getByRole("tablist");
    await page.getByRole("tab").nth(1).click();
    await page.evaluate(() => scrollBy(0, document.querySelector(".tabs").getBoundingClientRect().top - 600));
    const [url, top] = [await settledUrl(page), await topOf(tables)];
    assert.equal(Math.round(top), 600);
    await openAfresh(page, url);
    assert.ok(Math.abs((await topOf(tables)) - top) <= 1);
    // The sender saw 300 px of the tables.
    await openAfresh(page, url, { width: 700, height: 500 });
    assert.ok(Math.abs((await topOf(tables)) - 200) <= 1);
  }));

test("evidence that a tall window showed without scrolling is in view in a low one, until the next jump", () =>
  withPage(index, async (page) => {
    await openAfresh(page, `${new URL("rl_timeline.html", page.url())}#show=2`, {
      width: 1400,
      height: 2400,
    });
    assert.equal(await page.evaluate(() => scrollY), 0);
    await openAfresh(page, await settledUrl(page), { width: 900, height: 500 });
    assert.ok((await topOf(page.locator(".chart"))) < 250);
    assert.match(await page.locator(".chosen").innerText(), /^Straggler/);

    await page.getByRole("button", { name: "Next leg" }).click();
    assert.equal(await page.locator(".chosen").count(), 0);
    await page.evaluate(() => (location.hash = "show=1"));
    await page.locator(".chosen", { hasText: "Long tail" }).waitFor();
  }));

test("an idle finding opens the flame graph of that idle time, from the index too", () => {
  const host = (name, start, length) => ({ ...annotation(name, start, length), cat: "cpu_op" });
  const launch = (at, id) => [
    { ...annotation("cudaLaunchKernel", at, 1), cat: "cuda_runtime", args: { correlation: id } },
    { ...kernel("gemm", at + 1, 99), args: { ...kernel("gemm", 0, 0).args, correlation: id } },
  ];
  const events = [
    annotation("update_actor", 0, 1000),
    ...launch(0, 1),
    host("decode_images", 100, 800),
    ...launch(900, 2),
  ];
  const file = indexOf(writeFiles([trace({ rank: 0, ranks: 1 }, events)]), "preset=timeline,flame");
  return withPage(file, async (page) => {
    await page.getByRole("link", { name: "Open the flame graph of this idle time" }).click();
    await page.waitForURL(/flame\.html#idle=only&stage=actor_update/);
    assert.match(await page.getByRole("row", { name: /decode_images/ }).innerText(), /800 ms/);
  });
});

test("with a baseline, both pages lead with what changed", () => {
  const run = (update) =>
    writeFiles([
      trace({ rank: 0, ranks: 1 }, [
        annotation("compute_log_prob", 0, 400),
        annotation("update_actor", 400, update),
      ]),
    ]);
  const file = indexOf(run(900), `baseline.path=${run(600)}`);
  return withPage(file, async (page) => {
    for (const name of ["index.html", "rl_timeline.html"]) {
      await openAfresh(page, join(file, "..", name));
      const first = page.locator("main section").first();
      assert.match(
        await first.getByRole("heading").innerText(),
        /^The profiled part of the step is 300 ms longer than in the baseline .* \(\+30.0%\)/,
      );
      assert.deepEqual((await barsIn(first)).slice(0, 2), [
        "profiled part | 1.00 s → 1.30 s | +300 ms | +30.0%",
        "* actor_update | 600 ms → 900 ms | +300 ms | +50.0%",
      ]);
      assert.ok(await page.getByText("device activity is missing from 1 capture").isVisible());
    }
  });
});

test("the index also leads with the change of a view that has no steps", () => {
  const stacks = (text) => {
    const folder = newFolder();
    writeFileSync(join(folder, "rank0.folded"), text);
    return folder;
  };
  const file = indexOf(
    stacks("main;pack 60\nmain;send 40\n"),
    `baseline.path=${stacks("main;pack 20\nmain;send 80\n")}`,
  );
  return withPage(file, async (page) =>
    assert.match(await page.locator("main section").first().innerText(), /against the baseline[^]*pack/),
  );
});

const ranksOf = (events) =>
  writeFiles(
    [1, 2, 3].flatMap((step) =>
      [0, 1, 2, 3].map((rank) => trace({ rank, ranks: 4, step }, events(rank, step, 2000 * step))),
    ),
  );
const update = (at, work) => [
  annotation("update_actor", at, 1000),
  kernel("gemm", at, work),
  allReduce(at + work, 1000 - work),
];

test("each kind of finding has a picture of its own cause", async () => {
  const cases = [
    [
      (rank, step, at) => update(at, rank === 2 ? 950 : 600),
      ["rank 0 | 600 ms", "rank 1 | 600 ms", "* rank 2 | 950 ms", "rank 3 | 600 ms"],
    ],
    [
      (rank, step, at) => update(at, rank === step ? 950 : 600),
      [1, 2, 3].map((step) => `${step === 1 ? "* " : ""}step ${step}: rank ${step} | 600 ms + 350 ms`),
    ],
    [
      (rank, step, at) => update(at, 300),
      ["* transfers, with no compute | 700 ms", "compute and copies | 300 ms"],
    ],
    [
      (rank, step, at) => [
        annotation("compute_log_prob", at - 700, 200),
        kernel("gemm", at - 700, 200),
        ...update(at, 990),
      ],
      [
        "a stage runs, or a device works | 1.20 s",
        "* between actor_compute_log_prob and actor_update | 500 ms",
      ],
    ],
  ];
  for (const [events, bars] of cases)
    await withPage(indexOf(ranksOf(events)), async (page) =>
      assert.deepEqual(await barsIn(page.getByRole("figure")), bars),
    );
});
