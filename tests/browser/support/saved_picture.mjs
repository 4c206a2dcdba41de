import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

/** Runs in the page: keeps the text that is drawn from now on. */
function recordText() {
  const fillText = (window.plainFillText ??= CanvasRenderingContext2D.prototype.fillText);
  window.drawnText = [];
  CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
    if (!this.canvas.isConnected) window.drawnText.push(text);
    fillText.call(this, text, ...rest);
  };
}

/** Presses "Save PNG". Returns the file's name, and all text in the picture as one line. */
export async function savedPictureText(page) {
  await page.evaluate(recordText);
  const save = page.getByRole("button", { name: "Save PNG" });
  const [download] = await Promise.all([page.waitForEvent("download"), save.click()]);
  assert.equal(readFileSync(await download.path(), "latin1").slice(1, 4), "PNG");
  return { name: download.suggestedFilename(), text: await page.evaluate(() => window.drawnText.join(" ")) };
}
