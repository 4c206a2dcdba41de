/** Saves the chart as a PNG, and gives the text that was drawn for it, joined by blanks. */
export async function savedWords(page) {
  await page.evaluate(() => {
    const { prototype } = CanvasRenderingContext2D;
    const fillText = (window.plainFillText ??= prototype.fillText);
    window.savedWords = [];
    prototype.fillText = function (text, ...rest) {
      if (!this.canvas.isConnected) window.savedWords.push(text);
      fillText.call(this, text, ...rest);
    };
  });
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Save PNG" }).click();
  await download;
  return page.evaluate(() => window.savedWords.join(" "));
}
