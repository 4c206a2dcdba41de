// Who waits: replicas for the last one, pools for each other, and everyone between stages.
import type { Content } from "@report/dom";
import { duration, fixed, percent } from "@report/format";
import { type Column, countColumn, sortableTable, timeColumn } from "@report/table";
import { remark, sideBySide, stageLabel, titled } from "@report/table_parts";
import type { Chart } from "./chart";
import type { Diagnosis, Evidence, Gap, PoolUse, RolloutSpread } from "./diagnosis";
import { evidenceLink, spanEvidence } from "./evidence";
import { POOL_NAMES, type Run, type Span, stageAt } from "./run";

/** Where profilers stop together the spans are equal, and the spread is that of the devices' work. */
function slowestReplica(run: Run, { step, max }: RolloutSpread): Evidence | undefined {
  const isRollout = (span: Span) =>
    span.step === step && span.stage.name === "rollout_generate" && span.worker.pool !== "driver";
  const exact = spanEvidence(run, (span) => isRollout(span) && span.length === max);
  return exact ?? spanEvidence(run, isRollout, (span) => span.length - span.idle);
}

export function rolloutTable(chart: Chart, rollouts: RolloutSpread[]): Content[] {
  const slowest = (spread: RolloutSpread) =>
    evidenceLink(chart, duration(spread.max), "Show the slowest replica", () =>
      slowestReplica(chart.run, spread),
    );
  const ratio = ({ max, p50 }: RolloutSpread) => max / Math.max(1, p50);
  const columns: Column<RolloutSpread>[] = [
    { title: "Step", value: (spread) => spread.step, isNumber: true },
    countColumn("Replicas", (spread) => spread.replicas),
    timeColumn("p50", (spread) => spread.p50),
    timeColumn("p90", (spread) => spread.p90),
    { ...timeColumn<RolloutSpread>("Slowest", (spread) => spread.max), cell: slowest },
    {
      title: "Slowest / p50",
      value: ratio,
      cell: (spread) => `${fixed(ratio(spread), 2)}×`,
      isNumber: true,
    },
    timeColumn("Device time waiting", (spread) => spread.waiting),
  ];
  return [
    titled("Rollout per step", "over its replicas", sortableTable(columns, rollouts, { name: "spread" })),
  ];
}

function poolsTable(pools: PoolUse[]): HTMLElement {
  const share = (title: string, value: (use: PoolUse) => number | null): Column<PoolUse> => ({
    title,
    value,
    cell: (use) => percent(value(use) ?? 0, 100),
    isNumber: true,
  });
  const columns: Column<PoolUse>[] = [
    { title: "Pool", value: (use) => POOL_NAMES[use.pool] },
    countColumn("Workers", (use) => use.workers),
    share("Waiting", (use) => use.waitingPct),
    share("Device idle", (use) => use.idlePct),
  ];
  return sortableTable(columns, pools, { name: "pools" });
}

function gapsTable(chart: Chart, gaps: Gap[]): HTMLElement {
  if (gaps.length === 0) return remark("Within the steps, no time is known in which nothing runs.");
  const side = (title: string, key: "after" | "before", edge: string): Column<Gap> => {
    const stageOf = (gap: Gap) => (gap[key] === null ? undefined : stageAt(chart.run, gap[key]));
    const cell = (gap: Gap) => {
      const stage = stageOf(gap);
      return stage ? stageLabel(stage) : edge;
    };
    return { title, value: (gap) => stageOf(gap)?.name ?? edge, cell };
  };
  const length = ({ longest }: Gap) => longest.end - longest.start;
  const link = (gap: Gap) =>
    evidenceLink(chart, duration(length(gap)), "Show this gap", () => ({
      time: gap.longest,
      stage: null,
      worker: null,
    }));
  const columns: Column<Gap>[] = [
    side("After", "after", "the step's start"),
    side("Before", "before", "the step's end"),
    countColumn("Count", (gap) => gap.count),
    timeColumn("Total", (gap) => gap.total),
    { ...timeColumn("Longest", length), cell: link },
  ];
  return sortableTable(columns, gaps, { name: "gaps", order: "-Total" });
}

export function poolTables(chart: Chart, { pools, gaps }: Diagnosis): Content[] {
  return [
    sideBySide(
      titled("Pools", "the mean worker, as a share of the step time", poolsTable(pools)),
      titled("Gaps", "no stage runs, and no device works", gapsTable(chart, gaps)),
    ),
  ];
}
