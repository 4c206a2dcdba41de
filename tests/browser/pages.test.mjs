// What all pages have in common, on one report of several views.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { newFolder, runProgram } from "./support/programs.mjs";
import { withPage } from "./support/with_page.mjs";

const [input, output] = [newFolder(), newFolder()];
const small = ["--steps", "1", "--stages", "1", "--kernels", "40", "--ranks", "4"];
for (const kind of ["msprobe", "pipeline", "stacks"])
  runProgram("rlinsight-demo", [kind, join(input, kind), ...small]);
runProgram("rlinsight", [`input.path=${input}`, `output.path=${output}`]);

test("the index has a card for each view, whose link keeps the theme", () =>
  withPage(join(output, "index.html"), async (page) => {
    assert.deepEqual(await page.locator(".views b").allTextContents(), [
      "Precision",
      "Schedule",
      "Flame graph",
    ]);
    await page.getByRole("button", { name: "Dark theme" }).click();
    await page.evaluate(() => addEventListener("click", (event) => event.preventDefault()));
    const link = page.locator(".views").getByRole("link", { name: "Flame graph" });
    await link.click();
    assert.match(await link.getAttribute("href"), /\/flame\.html#theme=dark$/);
  }));

test("each finding of the index opens on its own page, which leads back", () =>
  withPage(join(output, "index.html"), async (page) => {
    const items = page.getByRole("region", { name: "Findings" }).locator("li");
    const messages = await items.locator(".message").allTextContents();
    assert.ok(messages.length > 2);
    for (const index of [0, messages.length - 1]) {
      await items.nth(index).locator(".kind a").dispatchEvent("click");
      assert.equal(await page.locator(".chosen .message").textContent(), messages[index]);
      await page.getByRole("navigation").getByRole("link", { name: "Overview" }).click();
    }
  }));

for (const view of ["precision", "flame"]) {
  test(`the ${view} page takes the search key, and saves its chart at twice the size`, () =>
    withPage(join(output, `${view}.html`), async (page) => {
      const { width } = await page.locator("canvas").boundingBox();
      const download = page.waitForEvent("download");
      await page.getByRole("button", { name: "Save PNG" }).click();
      const picture = readFileSync(await (await download).path());
      assert.equal(picture.readUInt32BE(16), 2 * (width + 32));
      await page.keyboard.type("/linear");
      assert.equal(await page.getByRole("searchbox").inputValue(), "linear");
    }));
}

test("dumps of two runs in one folder have labels of their own", () =>
  withPage(join(output, "precision.html"), async (page) => {
    const labels = await page.getByRole("combobox", { name: "Dump" }).locator("option").allTextContents();
    assert.equal(new Set(labels).size, 8);
    assert.deepEqual(new Set(labels.map((label) => label.split(":")[0])), new Set(["baseline", "run"]));
  }));

test("a finding about bubbles colours them", () =>
  withPage(join(output, "schedule.html"), async (page) => {
    await page.getByRole("button", { name: "pipeline bubble" }).first().click();
    assert.equal(await page.getByRole("combobox", { name: "Colour" }).inputValue(), "bubbles");
  }));
