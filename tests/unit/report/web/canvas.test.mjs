import assert from "node:assert/strict";
import { test } from "node:test";
import { fitText } from "src/report/web/canvas";

const context = { measureText: () => ({ width: 10 }) };

test("a label is whole, cut with room for the dots, or left out", () => {
  const fitted = [110, 109, 50, 49].map((room) => fitText(context, "gemm_kernel", room));
  assert.deepEqual(fitted, ["gemm_kernel", "gemm_kern…", "gemm…", ""]);
});
