// Rank by stage, coloured by how far each worker is from its peers.
import { clamp, groupBy, largest } from "@report/collections";
import { choice, type Content, element, swatch } from "@report/dom";
import { counted, duration, shortened, signedDuration, signedPercent } from "@report/format";
import { oneOf, readFragment, unlessDefault, writeFragment } from "@report/fragment";
import { type Column, sortableTable } from "@report/table";
import { remark, sideBySide, titled } from "@report/table_parts";
import type { Chart } from "./chart";
import { type Cell, culpritTag, type Diagnosis, type Metric } from "./diagnosis";
import { evidenceLink, spanEvidence } from "./evidence";
import { POOL_NAMES, type Span, type Stage, stageAt, type Worker } from "./run";

const METRICS: Record<Metric, string> = {
  work: "Work (compute and copies)",
  duration: "Duration",
  wait: "Waiting in collectives",
  idle: "Idle",
};
const SPAN_METRICS: Record<Metric, (span: Span) => number> = {
  work: (span) => span.compute + span.copy,
  duration: (span) => span.length,
  wait: (span) => span.exposedComm,
  idle: (span) => span.idle,
};
const FAINTEST = 0.02;
const STRONGEST = 0.25;
const MOST_STAGES = 24;
const DEVIATION = "Deviation (% of stage)";

interface WorkerRow {
  worker: Worker;
  /** By stage. */
  cells: Map<number, Cell>;
}

/** As a share of the stage's duration, so that twice a negligible time is still negligible. */
function deviation(cell: Cell | undefined, metric: Metric): number | null {
  if (!cell || (metric !== "duration" && !cell.hasDeviceData)) return null;
  return (cell.own[metric] - cell.peers[metric]) / Math.max(1, cell.peers.duration);
}

/** Orange and blue differ for every kind of colour vision. */
function shade(share: number): string {
  if (Math.abs(share) < FAINTEST) return "transparent";
  const strength = 0.7 * clamp(Math.abs(share) / STRONGEST, 0, 1);
  return `rgb(var(${share > 0 ? "--above" : "--below"}) / ${strength.toFixed(2)})`;
}

function cellButton(chart: Chart, cell: Cell, metric: Metric): HTMLElement {
  const difference = cell.own[metric] - cell.peers[metric];
  const isOwn = (span: Span) => span.worker.index === cell.worker && span.stage.index === cell.stage;
  const extreme = () =>
    spanEvidence(chart.run, isOwn, (span) => (difference < 0 ? -1 : 1) * SPAN_METRICS[metric](span));
  const title = `Mean of ${counted(cell.steps, "step")}; the peers' median is ${duration(cell.peers[metric])}. Click to show it.`;
  const node = evidenceLink(chart, cell.own[metric] > 0 ? duration(cell.own[metric]) : "0", title, extreme);
  node.className = "heat";
  node.append(" ", element("small", {}, difference === 0 ? "" : signedDuration(difference)));
  node.style.background = shade(deviation(cell, metric) ?? 0);
  return node;
}

function stageColumn(chart: Chart, stage: Stage, metric: Metric): Column<WorkerRow> {
  return {
    title: shortened(stage.name, 40),
    value: ({ cells }) => deviation(cells.get(stage.index), metric),
    cell: ({ cells }) => {
      const cell = cells.get(stage.index);
      return cell ? cellButton(chart, cell, metric) : "";
    },
    isNumber: true,
  };
}

function deviationColumn(metric: Metric): Column<WorkerRow> {
  const widest = ({ cells }: WorkerRow) =>
    largest(
      [...cells.values()].flatMap((cell) => deviation(cell, metric) ?? []),
      Math.abs,
    );
  const value = (row: WorkerRow) => {
    const share = widest(row);
    return share === undefined ? null : Math.abs(share);
  };
  const cell = (row: WorkerRow) => signedPercent(widest(row) ?? 0, 1);
  return { title: DEVIATION, value, cell, isNumber: true };
}

function workerColumn({ culprits }: Diagnosis): Column<WorkerRow> {
  const cell = ({ worker }: WorkerRow) => {
    const tag = culpritTag(culprits, worker.index);
    return element(
      "span",
      { class: "stage-name" },
      worker.label,
      ...(tag ? [" ", element("b", { class: "bad" }, tag)] : []),
    );
  };
  return { title: "Worker", value: ({ worker }) => worker.label, cell };
}

function poolTable(
  chart: Chart,
  diagnosis: Diagnosis,
  pool: Worker["pool"],
  cells: Cell[],
  metric: Metric,
): HTMLElement {
  const { run } = chart;
  if (cells.every((cell) => deviation(cell, metric) === null))
    return titled(POOL_NAMES[pool], "", remark("No device work was recorded. Choose Duration."));
  const rows = [...groupBy(cells, (cell) => cell.worker)].map(([worker, own]) => ({
    worker: run.workers[worker],
    cells: new Map(own.map((cell) => [cell.stage, cell])),
  }));
  const stages = [...new Set(cells.map((cell) => stageAt(run, cell.stage)))];
  const shown = [...stages]
    .sort((a, b) => b.wall - a.wall)
    .slice(0, MOST_STAGES)
    .sort((a, b) => a.index - b.index);
  const columns = [
    workerColumn(diagnosis),
    deviationColumn(metric),
    ...shown.map((stage) => stageColumn(chart, stage, metric)),
  ];
  const cut =
    shown.length < stages.length ? `; the ${shown.length} longest of ${counted(stages.length, "stage")}` : "";
  const table = sortableTable(columns, rows, { name: pool, order: `-${DEVIATION}` });
  return titled(POOL_NAMES[pool], counted(rows.length, "worker") + cut, table);
}

function shadeKey(): HTMLElement {
  const item = (share: number) =>
    element("span", {}, swatch(shade(share)), signedPercent(share, 1).replace(".0", ""));
  const text =
    "Mean per step, and its difference from the peers' median. Colour is that difference as a share of the stage:";
  return element("span", { class: "key muted" }, text, ...[-STRONGEST, -0.1, 0.1, STRONGEST].map(item));
}

export function rankTables(chart: Chart, diagnosis: Diagnosis): Content[] {
  const byPool = groupBy(diagnosis.cells, (cell) => chart.run.workers[cell.worker].pool);
  const pools = (["trainer", "rollout", "driver"] as const).filter((pool) => byPool.has(pool));
  const tables = sideBySide();
  const show = (metric: Metric) =>
    tables.replaceChildren(
      ...pools.map((pool) => poolTable(chart, diagnosis, pool, byPool.get(pool) ?? [], metric)),
    );
  const offered = diagnosis.cells.some((cell) => cell.hasDeviceData)
    ? METRICS
    : { duration: METRICS.duration };
  const metrics = choice("Figure", offered as typeof METRICS, (metric) => {
    writeFragment({ metric: unlessDefault(offered, metric) });
    show(metric);
  });
  metrics.value = oneOf(offered as typeof METRICS, readFragment().get("metric"));
  show(metrics.value as Metric);
  return [element("div", { class: "toolbar" }, metrics, shadeKey()), tables];
}
