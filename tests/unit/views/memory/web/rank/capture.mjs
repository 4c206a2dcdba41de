// A synthetic capture that starts with 100 bytes held. Its peak is 230 bytes, at time 20.
import { Curve } from "src/views/memory/web/rank/curve";

const [MM, ADD] = [1, 2];
const BLOCKS = [
  // start, end, size, operator, stack
  [-Infinity, 30, 40, 0, 0],
  [10, 30, 50, MM, 2],
  [15, Infinity, 30, ADD, 0],
  [20, 25, 50, MM, 1],
  [30, 40, 50, MM, 2],
];
const column = (index) => Float64Array.from(BLOCKS, (block) => block[index]);
const allocated = Float64Array.of(100, 150, 180, 230, 180, 140, 90);

export const capture = {
  names: ["", "aten::mm", "aten::add", "train.py(1): main", "mlp.py(2): forward"],
  stacks: { parent: [0, 0, 1], frame: [0, 3, 4] },
  blocks: { start: column(0), end: column(1), size: column(2), op: column(3), stack: column(4) },
  stages: [{ name: "actor_update" }],
  spans: [{ stage: 0, start: 18, end: 40 }],
  leaked: [2],
  blocksBefore: 1,
  heldBefore: 100,
  peakTime: 20,
  times: Float64Array.of(0, 10, 15, 20, 25, 30, 40),
  allocated: new Curve(allocated),
  reserved: new Curve(allocated.map(() => 256)),
};
