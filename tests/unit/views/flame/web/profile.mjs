// A synthetic profile, read as the page reads it. Its stacks and their samples:
//   main               1
//   main;step          2    on rank 1
//   main;step;gemm     4    8 in the baseline
//   main;step;step     8
//   main;gemm         16    on rank 1; the device was idle for 5
import { readProfile } from "src/views/flame/web/data";
import { select } from "src/views/flame/web/selection";
import { columns, setBlocks } from "tests/support/page_blocks.mjs";

export const NAMES = ["main", "step", "gemm"];

setBlocks({
  overview: {
    groups: [{ rank: "0" }, { rank: "1" }],
    functions: NAMES.map((name) => ({ name, file: name === "gemm" ? "ops(1).py" : "" })),
  },
  ...columns("nodes", { up: [1, 1, 1, 2, 4], fn: [0, 1, 2, 1, 2] }),
  ...columns("run", { node: [1, 2, 3, 4, 5], group: [0, 1, 0, 0, 1], self: [1, 2, 4, 8, 16], idle: [0, 0, 0, 0, 5] }),
  ...columns("baseline", { node: [3], group: [0], self: [8], idle: [0] }),
});

export const profile = await readProfile();
export const everything = select(profile, () => true, false);
