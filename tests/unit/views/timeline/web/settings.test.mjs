import assert from "node:assert/strict";
import { test } from "node:test";
import { parseView, viewFragment } from "src/views/timeline/web/settings";

const rewritten = (fragment) =>
  Object.entries(viewFragment(parseView(new URLSearchParams(fragment))))
    .flatMap(([key, values]) => values.map((value) => `${key}=${value}`))
    .join("&");

test("every choice survives the URL", () => {
  const fragment =
    "time=1.5,20&rows=stage-rank&size=readable&hover=all&gaps=full&path=off&hide=a&hide=b&open=rank 0&find=gemm" +
    "&measure=2,3&mark=4,5&mark.stage=update&mark.row=rank 1&mark.call=0&mark.leg=7&scroll=12,0.5";
  assert.equal(rewritten(fragment), fragment);
});

test("defaults, and what makes no sense, leave the URL empty", () => {
  assert.equal(rewritten("rows=rank&size=huge&time=9,1&scroll=far&mark.stage=update"), "");
});
