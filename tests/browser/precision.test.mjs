import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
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

test("opens on the overflow, and leads from a finding, the chart and a link to the divergence", async () => {
  const { file, truth } = demoPage("--ranks", "3", "--slow-rank", "1", "--kernels", "90");
  const [overflow, divergence] = [truth.first_non_finite.op, truth.first_divergence.op];
  await withPage(file, async (page) => {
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
  });
});
