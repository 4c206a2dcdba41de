import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openAfresh, settledUrl } from "./support/links.mjs";
import { savedPictureText } from "./support/saved_picture.mjs";
import { newFolder, runProgram } from "./support/programs.mjs";
import { writeFiles } from "./support/traces.mjs";
import { withPage } from "./support/with_page.mjs";

function precisionPage(input, baseline) {
  const output = newFolder();
  const against = baseline ? [`baseline.path=${baseline}`] : [];
  runProgram("rlinsight", ["preset=precision", `input.path=${input}`, `output.path=${output}`, ...against]);
  return join(output, "precision.html");
}

function demoPage(...options) {
  const folder = join(newFolder(), "demo");
  runProgram("rlinsight-demo", ["msprobe", folder, "--steps", "1", "--stages", "1", ...options]);
  const truth = JSON.parse(readFileSync(join(folder, "truth.json"), "utf8"));
  return { file: precisionPage(join(folder, "run"), join(folder, "baseline")), truth };
}

const selected = (page, name) => page.getByRole("heading", { name, exact: true }).waitFor();
const listed = (page) => page.locator(".ops tbody .link").allTextContents();

/** The middle of the leftmost mark of a colour, in window coordinates. */
function leftmostMark(page, color) {
  return page.$eval(
    "canvas",
    (canvas, wanted) => {
      const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const box = canvas.getBoundingClientRect();
      for (let x = 0; x < width; x++) {
        for (let y = 0; y < height; y++) {
          if (wanted.every((channel, i) => data[4 * (y * width + x) + i] === channel))
            return { x: box.left + x + 3, y: box.top + y + 3 };
        }
      }
      return null;
    },
    color,
  );
}
const ERROR_COLOR = [0xe0, 0x45, 0x1b, 0xff];

const small = demoPage("--ranks", "3", "--slow-rank", "1", "--kernels", "90");
const [overflow, divergence] = [small.truth.first_non_finite.op, small.truth.first_divergence.op];
const count = (page) => page.locator(".ops output").textContent();
const markedRow = (page) => page.locator(".ops .selected .link").textContent();

test("opens on the overflow, and leads from a finding, the chart and a link to the divergence", async () => {
  await withPage(small.file, async (page) => {
    await selected(page, overflow);
    assert.match(await page.locator(".op .culprit").innerText(), /output\.0.*inf/);
    assert.equal((await listed(page))[0], divergence);

    const mark = await leftmostMark(page, ERROR_COLOR);
    await page.mouse.move(mark.x, mark.y);
    // The demo scales that op's output by 6.
    assert.match(await page.getByRole("tooltip").innerText(), /Output error\s+500%/);
    await page.mouse.click(mark.x, mark.y);
    await selected(page, divergence);
    await page.reload();
    await selected(page, divergence);

    await page.getByRole("region", { name: "Dumps" }).getByRole("button", { name: "rank 2" }).click();
    await page.locator(".op").getByText("another rank sent it").waitFor();
    await page.getByRole("region", { name: "Findings" }).getByRole("button", { name: "divergence" }).click();
    await selected(page, divergence);

    await page.getByRole("button", { name: "Show its neighbours" }).click();
    assert.equal((await listed(page)).length, 31);
    await page.getByRole("button", { name: "Reset zoom" }).click();
    await page.getByRole("searchbox").fill("GELU");
    assert.deepEqual(
      await listed(page),
      [0, 1, 2, 3, 4, 5].map((n) => `Functional.gelu.${n}.forward`),
    );
  });
});

test("a finding shows its op through any filter, search and zoom, and Back restores those", () =>
  withPage(small.file, async (page) => {
    const show = page.getByRole("combobox", { name: "Show" });
    await page.getByRole("button", { name: "Show its neighbours" }).click();
    await page.getByRole("searchbox").fill("gelu");
    await show.selectOption("one_sided");
    assert.match(await count(page), /^0 ops of this dump; 6 more hidden by the filter/);
    await page.getByRole("region", { name: "Findings" }).getByRole("button", { name: "divergence" }).click();
    await selected(page, divergence);
    assert.equal(await markedRow(page), divergence);
    await page.getByRole("searchbox").fill("mul");
    assert.match((await savedPictureText(page)).text, /Divergence: .*Framed: .*Search "mul"/);
    await page.goBack();
    await selected(page, overflow);
    assert.deepEqual(
      [await show.inputValue(), await page.getByRole("searchbox").inputValue()],
      ["one_sided", "gelu"],
    );

    await openAfresh(page, `file://${small.file}#show=2`);
    await selected(page, divergence);
  }));

test("a link keeps the zoom, the match and the table's row, and another dump keeps the choices", () =>
  withPage(small.file, async (page) => {
    const firstInSight = () =>
      page.$eval(".ops .table", (box) => {
        const top = box.querySelector("th").getBoundingClientRect().bottom + 10;
        return [...box.querySelectorAll("tbody tr")].findIndex(
          (row) => row.getBoundingClientRect().bottom > top,
        );
      });
    await page.getByRole("button", { name: "Show its neighbours" }).click();
    const neighbours = await listed(page);
    await page
      .locator(".ops tbody tr")
      .nth(3)
      .evaluate((row) => (row.closest(".table").scrollTop = row.offsetTop - 24));
    await openAfresh(page, await settledUrl(page), { width: 1280, height: 720 });
    assert.deepEqual([await listed(page), await firstInSight()], [neighbours, 3]);

    await page.getByRole("button", { name: "Reset zoom" }).click();
    await page.getByRole("searchbox").fill("gelu ");
    for (let i = 0; i < 3; i++) await page.keyboard.press("Enter", { delay: 10 });
    await page.goBack();
    await selected(page, "Functional.gelu.1.forward");
    await openAfresh(page, await settledUrl(page));
    assert.match(await count(page), /^match 2 of 6/);

    const plot = page.getByRole("combobox", { name: "Plot" });
    await plot.selectOption("magnitude");
    await page.getByRole("searchbox").fill("rank 2");
    await page.locator(".offers").getByRole("button").click();
    await page.locator(".op").getByText("another rank sent it").waitFor();
    assert.equal(await plot.inputValue(), "magnitude");
  }));

test("a search finds statuses and figures as the table shows them", () =>
  withPage(small.file, async (page) => {
    await page.getByRole("searchbox").fill(" Not Finite ");
    const statuses = await page.locator(".ops .status").allTextContents();
    assert.deepEqual([(await listed(page))[0], new Set(statuses)], [overflow, new Set(["not finite"])]);
    await page.getByRole("searchbox").fill("error 500%");
    assert.deepEqual(await listed(page), [divergence]);
  }));

test("shows names as text, and lists the ops that only one side has", async () => {
  const tensor = {
    type: "torch.Tensor",
    dtype: "torch.float32",
    shape: [1],
    Max: 1,
    Min: 1,
    Mean: 1,
    Norm: 1,
  };
  const dump = (own) => {
    const data = Object.fromEntries(["Torch.add.0.forward", own].map((key) => [key, { output: [tensor] }]));
    return writeFiles([["dump.json", JSON.stringify({ task: "statistics", level: "L1", data })]]);
  };
  const markup = "</script><img src=x>.0.forward";
  await withPage(precisionPage(dump(markup), dump("Torch.sub.0.forward")), async (page) => {
    assert.match(await page.getByRole("region", { name: "Findings" }).innerText(), /no compared op diverges/);
    assert.equal(await leftmostMark(page, ERROR_COLOR), null);
    await page.getByRole("combobox", { name: "Show" }).selectOption("one_sided");
    assert.deepEqual(await listed(page), ["Torch.sub.0.forward", markup]);
  });
});

test("a large run gives a small page that has the answer and says what it leaves out", async () => {
  const { file, truth } = demoPage("--ranks", "2", "--kernels", "30000");
  assert.ok(statSync(file).size < 3e6);
  await withPage(file, async (page) => {
    await selected(page, truth.first_non_finite.op);
    assert.match(await page.getByRole("note").innerText(), /[\d,]+ of this dump's 30,002 ops/);
    await page.getByRole("searchbox").fill(truth.first_divergence.op);
    assert.deepEqual(await listed(page), [truth.first_divergence.op]);
    assert.match(await count(page), /[\d,]+ folded ops not searched/);
  });
});
