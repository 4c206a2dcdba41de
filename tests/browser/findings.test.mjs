import assert from "node:assert/strict";
import { writePage } from "./support/programs.mjs";
import { pageTests } from "./support/timeline_page.mjs";
import { allReduce, annotation, diagnosedRun, kernel, trace, writeFiles } from "./support/traces.mjs";

const test = pageTests();
const input = diagnosedRun();
const file = writePage(input);
const findings = ({ page }) => page.getByRole("region", { name: "Findings" }).locator("li");
const tagsOf = async (view) => {
  const texts = await view.texts();
  const tags = texts.filter(({ text }) => /^(straggler|long tail|clock skew)$/.test(text));
  return tags.map((tag) => `${texts.find(({ y }) => y === tag.y).text}: ${tag.text}`);
};

test("findings come costliest first, and only the first is open", async (open) => {
  const view = await open(file, { atTop: true, viewport: { width: 1280, height: 720 } });
  const items = findings(view);
  assert.match(await items.nth(0).innerText(), /^Long tail\s.*replica 2.*Try: .*costs 1.20 s/s);
  assert.match(await items.nth(1).innerText(), /^Straggler\s+Rank 5.*costs 600 ms/s);
  assert.doesNotMatch(await items.nth(1).innerText(), /Try: /);
  assert.ok(await view.isInSight(items.nth(1)));

  await items.nth(1).locator("summary").click();
  await view.page.waitForURL(/fold=/);
  await view.page.reload();
  assert.match(await items.nth(1).innerText(), /Try: /);
});

test("a finding leads to its marked evidence, and Back returns", async (open) => {
  const view = await open(file, { atTop: true, fragment: "#hide=actor_update" });
  const { page } = view;
  await view.press("Straggler");
  assert.ok(await view.isInSight(page.locator(".chart")));
  assert.match(await view.marked(), /^Marked actor_update on rank 5: 1.00 s, from 1.20 s to 2.20 s/);
  const axis = await view.axis();
  assert.ok(axis.x(2200) - axis.x(1200) > 900);
  const { y } = await view.text(/^rank 5$/);
  const isFramed = (overlay, [left, top]) => {
    const box = overlay.getBoundingClientRect();
    return overlay.getContext("2d").getImageData(left - box.left, top - box.top, 1, 1).data[3] > 0;
  };
  assert.ok(await page.$eval(".overlay", isFramed, [axis.x(1200), y]));
  assert.ok(!(await page.$eval(".overlay", isFramed, [axis.x(1200), (await view.text(/^rank 3$/)).y])));

  const linked = await open(file, { atTop: true, fragment: new URL(page.url()).hash });
  assert.equal(await linked.marked(), await view.marked());
  assert.ok(await linked.isInSight(linked.page.locator(".chart")));

  await page.goBack();
  await page.waitForFunction(() => scrollY === 0 && location.hash.includes("hide=actor_update"));
  await page.getByLabel("Marked evidence").waitFor({ state: "hidden" });
  assert.ok(await page.getByRole("button", { name: "Reset zoom" }).isDisabled());
});

test("the nine answers open on demand, and lead to their evidence", async (open) => {
  const view = await open(file, { atTop: true });
  assert.equal(await view.page.getByRole("region", { name: "Answers" }).locator("li").count(), 9);
  await view.page.getByText("9 answers").click();
  await view.page.getByRole("button", { name: /tail\?/ }).press("Enter");
  assert.match(await view.marked(), /rollout_generate on replica 2 rank 0: 1.00 s/);
  await view.page.keyboard.press("Escape");
  assert.equal(await view.page.getByLabel("Marked evidence").isVisible(), false);
});

test("a healthy run gets a calm line and no culprit", async (open) => {
  const view = await open(writePage(diagnosedRun({ isHealthy: true })));
  assert.match(await view.page.getByRole("region", { name: "Findings" }).innerText(), /^No findings/);
  assert.equal(await view.page.getByRole("alert").count(), 0);
  assert.deepEqual(await tagsOf(view), []);
});

test("many findings fold", async (open) => {
  const stages = [
    "compute_log_prob",
    "compute_ref_log_prob",
    "compute_values",
    "update_critic",
    "update_actor",
  ];
  const capture = (rank) =>
    trace(
      { rank, ranks: 8 },
      stages.flatMap((stage, i) => {
        const work = rank === i ? 990 - 10 * i : 600;
        return [
          annotation(stage, 1000 * i, 1000),
          kernel("gemm", 1000 * i, work),
          allReduce(1000 * i + work, 1000 - work),
        ];
      }),
    );
  const view = await open(writePage(writeFiles([0, 1, 2, 3, 4, 5, 6, 7].map(capture))), {
    fragment: "#rows=stage-rank",
  });
  assert.equal(await findings(view).filter({ visible: true }).count(), 4);
  assert.ok((await tagsOf(view)).includes("actor_update · rank 4: straggler"));
  assert.equal((await tagsOf(view)).length, 5, "each rank is blamed only in its own stage");
  await view.page.getByText("1 more: straggler").click();
  await findings(view).last().getByRole("button", { name: "Straggler" }).click();
  assert.match(await view.marked(), /actor_update on rank 4/);
});

test("a failed gate is an alert above the findings, and a passed one is folded", async (open) => {
  const rules =
    "gate.rules=['timeline.stages.actor_update.wall_ms<=1500','timeline.stages.actor_update.spans>=1']";
  const view = await open(writePage(input, { settings: [rules], exitCode: 3 }), { atTop: true });
  const alert = view.page.getByRole("alert");
  assert.match(await alert.innerText(), /^1 gate failed.*wall_ms.*2000.*1500/s);
  assert.ok((await alert.boundingBox()).y < (await findings(view).first().boundingBox()).y);
  assert.ok(await view.page.getByText("1 gate passed").isVisible());
});

test("culprits are tagged on their rows", async (open) => {
  assert.deepEqual(await tagsOf(await open(file)), ["replica 2 rank 0: long tail", "rank 5: straggler"]);
});

test("every rank of a host whose clock is off is tagged", async (open) => {
  const capture = (rank) => {
    const [host, at] = rank < 4 ? ["first", 0] : ["second", 300];
    const rounds = Array.from({ length: 20 }, (_, i) => [
      kernel("gemm", at + 50 * i, 45),
      allReduce(at + 50 * i + 45, 5),
    ]);
    return trace({ rank, ranks: 6, host }, [annotation("update_actor", at, 1000), ...rounds.flat()]);
  };
  const view = await open(writePage(writeFiles([0, 1, 2, 3, 4, 5].map(capture))));
  assert.deepEqual(await tagsOf(view), ["rank 4: clock skew", "rank 5: clock skew"]);
});

test("one straggler stands out among 1,024 ranks, in the chart and in the table", async (open) => {
  const capture = (_, rank) => {
    const work = rank === 769 ? 900 : 600;
    return trace({ rank, ranks: 1024 }, [
      annotation("update_actor", 0, 1000),
      kernel("gemm", 0, work),
      allReduce(work, 1000 - work),
    ]);
  };
  const view = await open(writePage(writeFiles(Array.from({ length: 1024 }, capture))));
  assert.deepEqual(await tagsOf(view), ["rank 769: straggler"]);
  assert.match(
    await view.hover({ x: 700, y: (await view.text(/^rank 769$/)).y }),
    /worker rank 7(6[6-9]|7[0-2]) /,
  );
  const rows = await view.rows("Training");
  assert.deepEqual([rows.length, rows[0][0]], [200, "rank 769 straggler"]);
  await view.page.getByRole("button", { name: "Show more" }).click();
  await view.page.reload();
  await view.page.getByRole("button", { name: "Show more (624 left)" }).waitFor();
  assert.deepEqual((await view.page.locator(".proof .row").allTextContents()).toSpliced(1, 3), [
    "rank 769900 ms",
    "median of 1,020 other ranks600 ms",
  ]);
  await view.press("Straggler");
  await view.text(/^rank 770$/);
});

test("the wheel scrolls past the chart, and a narrow window needs no sideways scrolling", async (open) => {
  const view = await open(file, { viewport: { width: 420, height: 800 } });
  const before = await view.page.evaluate(() => scrollY);
  await view.page.mouse.move(300, 400);
  await view.page.mouse.wheel(0, 200);
  await view.page.waitForFunction((top) => scrollY > top, before);
  for (const tab of await view.page.getByRole("tab").all()) {
    await tab.click();
    assert.ok(await view.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  }
});

test("stages that lie days apart are no idle gap, and get no waterfall", async (open) => {
  const TWO_DAYS = 2 * 24 * 3600 * 1000;
  const stages = [annotation("compute_log_prob", 0, 1000), annotation("update_actor", TWO_DAYS, 1000)];
  const { page } = await open(writePage(writeFiles([trace({ rank: 0, ranks: 1 }, stages)])), { atTop: true });
  assert.match(await page.getByRole("region", { name: "Findings" }).innerText(), /^No findings/);
  assert.equal(await page.locator(".fall-row").count(), 0);
});
