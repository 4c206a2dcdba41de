// Measures the default page of a run that compresses as badly as a run can: 51,200 spans whose kernels have
// random names, kinds and times, and about as many as the detail budget holds.
// Usage: node tests/bench/page_size.mjs [KERNELS_PER_SPAN]
import { readFileSync } from "node:fs";
import { newFolder, writePage } from "../browser/support/programs.mjs";
import { allReduce, annotation, copy, kernel, trace, writeFiles } from "../browser/support/traces.mjs";

const LIMIT_MB = 30;
const [RANKS, STEPS] = [1024, 10];
const STAGES = [
  "compute_log_prob",
  "compute_ref_log_prob",
  "compute_values",
  "update_critic",
  "update_actor",
];
const STAGE_MS = 20_000;
const kernelsPerSpan = Number(process.argv[2] ?? 14);

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;

function spanEvents(stage, start) {
  const slot = (0.9 * STAGE_MS) / kernelsPerSpan;
  const work = Array.from({ length: kernelsPerSpan }, (_, i) => {
    const compute = (at, length) => kernel(`kernel_${Math.floor(random() * 5000)}`, at, length);
    const make = [compute, compute, allReduce, copy][Math.floor(random() * 4)];
    return make(start + slot * (i + random() / 2), (slot * random()) / 2);
  });
  return [annotation(stage, start, STAGE_MS * (0.9 + random() / 20)), ...work];
}

const input = newFolder();
for (let step = 1; step <= STEPS; step++) {
  for (let rank = 0; rank < RANKS; rank++) {
    const events = STAGES.flatMap((stage, i) =>
      spanEvents(stage, STAGE_MS * (step * STAGES.length + i + random() / 20)),
    );
    writeFiles([trace({ rank, ranks: RANKS, step }, events)], input);
  }
}

const page = readFileSync(writePage(input), "latin1");
const detail = [...page.matchAll(/id="block:detail\.[^"]+">([^<]*)/g)].reduce(
  (sum, [, text]) => sum + text.length,
  0,
);
const [all, ofDetail] = [page.length / 1e6, detail / 1e6];
console.log(`Page size: ${all.toFixed(1)} MB, of which ${ofDetail.toFixed(1)} MB is detail`);
console.log(`Limit ${LIMIT_MB} MB: ${all < LIMIT_MB ? "met" : "MISSED"}`);
