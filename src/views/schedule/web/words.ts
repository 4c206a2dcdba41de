import { groupBy } from "@report/collections";
import {
  counted,
  duration,
  fixed,
  integer,
  MILLISECOND,
  percent,
  SECOND,
  shortened,
  significant,
} from "@report/format";
import { type Iteration, PHASES, type Run, typicalOf } from "./data";

export const capitalized = (text: string) => text[0].toUpperCase() + text.slice(1);
export const pct = (value: number) => `${fixed(value, 1)}%`;
export const rounded = (value: number) => significant(value, 5);

/** Schedules often differ only in the fourth digit. */
export function precise(time: number): string {
  if (time < MILLISECOND || time >= 999 * SECOND) return duration(time);
  const [size, unit] = time < SECOND ? [MILLISECOND, "ms"] : [SECOND, "s"];
  return `${significant(time / size, 4)} ${unit}`;
}

export function memoryText(memory: number | null, { memoryUnit }: Run): string {
  if (memory === null) return "–";
  if (memoryUnit === "gibibytes") return `${fixed(memory, 1)} GiB`;
  return rounded(memory) + (memoryUnit === "microBatches" ? " held" : "");
}

export function shapeText({ stages, microBatches, chunks }: Run): string {
  const batches = `${integer(microBatches)} micro-batch${microBatches === 1 ? "" : "es"}`;
  return [counted(stages, "rank"), batches, ...(chunks > 1 ? [counted(chunks, "chunk")] : [])].join(" × ");
}

export function panelName(run: Run, { number }: Iteration): string {
  const name = shortened(run.name, 60);
  return run.isMeasured || run.iterations.length > 1 ? `${name}, iteration ${number}` : name;
}

export function timeText(run: Run, iteration: Iteration): string {
  const isTypical = run.iterations.length > 1 && iteration === typicalOf(run);
  const remark = iteration.slow ? " (slow)" : isTypical ? " (typical)" : "";
  return (
    precise(iteration.time) +
    (run.isMeasured ? "" : " simulated") +
    remark +
    (iteration.forwardOnly ? " (forward only)" : "")
  );
}

const LACKS = { totals: "ops and ranks left out", ranks: "ops left out", folded: "ops folded", ops: "" };

/** What the page lacks of these iterations, and how to get it. Empty if it holds every op. */
export function budgetWords(shown: { run: Run; iteration: Iteration }[]): string {
  const lacking = shown.filter(({ iteration }) => iteration.detail !== "ops");
  if (lacking.length === 0) return "";
  const parts = [...groupBy(lacking, ({ iteration }) => iteration.detail)].map(
    ([detail, own]) => `${counted(own.length, "iteration")} with ${LACKS[detail]}`,
  );
  const series = lacking.find(({ run }) => run.iterations.length > 1);
  const fewer = series
    ? `schedule.parser.iterations=${series.iteration.number}`
    : "fewer ranks in input.rank_list";
  return (
    `To keep the page small, the chart has ${parts.join(" and ")}. All figures are exact. ` +
    `To see every op, run again with ${fewer}, or raise schedule.visualizer.detail_mb.`
  );
}

export function panelFigures(run: Run, iteration: Iteration): string {
  const phases = PHASES.map((name, i) => `${name} ${percent(iteration.bubble[i], iteration.time)}`);
  return [
    ...(iteration.detail === "ops" ? [] : [LACKS[iteration.detail]]),
    timeText(run, iteration),
    `bubble ${pct(iteration.bubblePct)} (${phases.join(", ")})`,
    ...(iteration.isEvenlyBusy ? [] : [`busiest: rank ${iteration.busiestRank}`]),
    ...(iteration.memory === null ? [] : [`memory ${memoryText(iteration.memory, run)}`]),
  ].join(" · ");
}

export function caveats(runs: Run[]): string {
  const sentences: [(run: Run) => boolean, string][] = [
    [
      (run) => run.microBatches * run.chunks > 24,
      "Zoom in to number narrow boxes; those too narrow to see are stacked by their share of the time.",
    ],
    [
      (run) => run.axis > 0,
      "Runs of very different lengths have time axes of their own, which zoom together.",
    ],
    [(run) => run.labelsInferred, "Where a dump names no micro-batches, they are numbered by their order."],
    [(run) => run.isMeasured, "Measured ranks share no clock: each row counts from its own start."],
    [(run) => run.memoryUnit === "gibibytes", "GiB is the reserved peak since the job began."],
    [
      (run) => run.memoryUnit === "microBatches",
      "Held is the most micro-batches whose activations a rank keeps.",
    ],
    [
      (run) => run.memoryUnit === "given",
      "Memory with no unit is in that of the simulation's activation values.",
    ],
  ];
  return sentences.flatMap(([applies, text]) => (runs.some(applies) ? [text] : [])).join(" ");
}
