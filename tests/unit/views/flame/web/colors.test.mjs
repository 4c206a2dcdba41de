import assert from "node:assert/strict";
import { test } from "node:test";
import { cssColor } from "src/report/web/color";
import { changeColor } from "src/views/flame/web/colors";

const profile = { changeColors: { unchanged: "#808080", more: "#c00000", less: "#0000c0" } };

test("on a light page, a change runs between the colours that come with the profile", () => {
  const colors = [-1, 0, 0.5].map((change) => cssColor(changeColor(profile, change, { isDark: false })));
  assert.deepEqual(colors, ["rgb(0 0 192)", "rgb(128 128 128)", "rgb(160 64 64)"]);
});
