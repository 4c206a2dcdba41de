import assert from "node:assert/strict";
import { test } from "node:test";
import { blend, cssColor, mix, parseColor, textColorOn } from "src/report/web/color";
import mixes from "tests/rules/color_mixes.json";
import inks from "tests/rules/inks.json";

test("a pixel has the byte order of an ImageData", () => {
  assert.deepEqual([...new Uint8Array(Int32Array.of(parseColor("#0072b2")).buffer)], [0x00, 0x72, 0xb2, 0xff]);
  assert.equal(cssColor(parseColor("#f80")), "rgb(255 136 0)");
});

test("mixes follow the shared table", () => {
  for (const { from, to, share, mixed } of mixes)
    assert.equal(cssColor(mix(parseColor(from), parseColor(to), share)), cssColor(parseColor(mixed)));
});

test("the colour of text follows the shared table", () => {
  for (const { background, ink } of inks) assert.equal(textColorOn(parseColor(background)), ink, background);
});

test("a blend gives the fourth colour the weight that is left", () => {
  const colors = ["#800000", "#008000", "#000080", "#404040"].map(parseColor);
  assert.equal(cssColor(blend(...colors, 128, 64, 32)), "rgb(72 40 24)");
});
