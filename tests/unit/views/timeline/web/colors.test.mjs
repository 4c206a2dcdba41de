import assert from "node:assert/strict";
import { test } from "node:test";
import { cssColor } from "src/report/web/color";
import { barColors } from "src/views/timeline/web/colors";

const run = { activityStyle: { comm: "#010203", copy: "#040506", idleFade: 0.75 } };

test("on a light page, a bar has the colours that come with the run", () => {
  const { compute, comm, copy, idle } = barColors(run, "#0072b2", { isDark: false, page: "#ffffff" });
  assert.deepEqual(
    [compute, comm, copy, idle].map(cssColor),
    ["rgb(0 114 178)", "rgb(1 2 3)", "rgb(4 5 6)", "rgb(191 220 236)"],
  );
});
