// Why devices were idle, as ../outputs/html_idle.cpp writes it.
import "./idle_table.css";
import { readJson } from "@report/blocks";
import { button, type Content, element } from "@report/dom";
import { IDLE_FLAME_HINT, idleFlameUrl, type IdleScope } from "@report/flame_link";
import { duration, percent, shortened } from "@report/format";
import { readFragment, writeFragment } from "@report/fragment";
import type { Shell } from "@report/shell";
import { type Column, countColumn, sortableTable, timeColumn } from "@report/table";
import { remark, sideBySide, stageLabel, titled } from "@report/table_parts";
import type { Chart } from "./chart";
import { showEvidence } from "./evidence";
import { type Run, type Stage, stageAt } from "./run";

interface StageIdle {
  hostWait: number;
  queued: number;
  unknown: number;
  causes: { words: string; time: number; gaps: number }[];
}

interface IdleGap {
  stage: number;
  worker: number;
  rank: number | null;
  replica: number | null;
  step: number | null;
  start: number;
  end: number;
  hostWait: number;
  words: string;
  /** The outermost frame first. */
  stack: string[];
}

export interface IdleTime {
  /** By stage. */
  stages: StageIdle[];
  gaps: IdleGap[];
}

const PARTS = { hostWait: "Waiting for the host", queued: "Queued work", unknown: "Unknown" };

export const readIdleTime = () => readJson<IdleTime>("idle");

const whole = (idle: StageIdle) => idle.hostWait + idle.queued + idle.unknown;
const length = (gap: IdleGap) => gap.end - gap.start;

type StageRow = StageIdle & { stage: Stage };

function stageColumn<Row extends { stage: Stage }>(): Column<Row> {
  return { title: "Stage", value: (row) => row.stage.name, cell: (row) => stageLabel(row.stage) };
}

/** The URL of a flame graph of idle time, if the report has that page. */
type FlameUrl = (scope: IdleScope) => string | undefined;

/** No column if the report has no flame graph. */
function flameColumn<Row>(
  flameUrl: FlameUrl,
  scopeOf: (row: Row) => IdleScope,
  whose: string,
): Column<Row>[] {
  const title = `The functions that the host ran in all the idle time of ${whose}`;
  const cell = (row: Row) => element("a", { href: flameUrl(scopeOf(row)) ?? "", title }, "Flame graph");
  return flameUrl({}) ? [{ title: "Host functions", value: () => "", cell }] : [];
}

function stageFlameColumn<Row extends { stage: Stage }>(flameUrl: FlameUrl): Column<Row>[] {
  return flameColumn<Row>(flameUrl, (row) => ({ stage: row.stage.name }), "this stage");
}

function splitTable(rows: StageRow[], flameUrl: FlameUrl): HTMLElement {
  const parts = (Object.keys(PARTS) as (keyof typeof PARTS)[]).map((key): Column<StageRow> => ({
    ...timeColumn(PARTS[key], (row) => row[key]),
    cell: (row) => `${duration(row[key])} (${percent(row[key], whole(row))})`,
  }));
  const columns = [
    stageColumn<StageRow>(),
    timeColumn<StageRow>("Idle", whole),
    ...parts,
    ...stageFlameColumn<StageRow>(flameUrl),
  ];
  return sortableTable(columns, rows, { name: "idle", order: "-Idle" });
}

function wordsCell(words: string): HTMLElement {
  return element("span", { title: words }, shortened(words, 90));
}

function causeTable(stages: StageRow[], flameUrl: FlameUrl): HTMLElement {
  const rows = stages.flatMap((row) =>
    row.causes.map((cause) => ({ ...cause, stage: row.stage, of: whole(row) })),
  );
  if (rows.length === 0) return remark("No device is known to have waited for its host.");
  type Row = (typeof rows)[number];
  const columns: Column<Row>[] = [
    stageColumn(),
    { title: "The host's time went", value: (row) => row.words, cell: (row) => wordsCell(row.words) },
    timeColumn("Time", (row) => row.time),
    {
      title: "Of idle",
      value: (row) => row.time / row.of,
      cell: (row) => percent(row.time, row.of),
      isNumber: true,
    },
    countColumn("Gaps", (row) => row.gaps),
    ...stageFlameColumn<Row>(flameUrl),
  ];
  return sortableTable(columns, rows, { name: "causes", order: "-Time" });
}

function stackOf(run: Run, gap: IdleGap): Content[] {
  const heading = `${run.workers[gap.worker].label}, idle for ${duration(length(gap))}: ${gap.words}`;
  const frames = gap.stack.map((frame) => element("li", {}, frame));
  const stack = frames.length > 0 ? element("ol", {}, ...frames) : remark("There is no stack for this gap.");
  return [element("p", {}, heading), stack];
}

function gapTables(chart: Chart, gaps: IdleGap[], flameUrl: FlameUrl): HTMLElement {
  const { run } = chart;
  const selected = gaps.find((_, i) => String(i) === readFragment().get("idle.gap"));
  const stack = element(
    "div",
    { class: "host-stack", "aria-live": "polite" },
    ...stackOf(run, selected ?? gaps[0]),
  );
  const choose = (gap: IdleGap, row: HTMLElement | null) => {
    showEvidence(chart, { time: gap, stage: gap.stage, worker: gap.worker });
    writeFragment({ "idle.gap": [String(gaps.indexOf(gap))] });
    stack.replaceChildren(...stackOf(run, gap));
    for (const other of row?.parentElement?.children ?? []) {
      other.classList.toggle("selected", other === row);
      other.ariaCurrent = other === row ? "true" : null;
    }
  };
  const link = (gap: IdleGap) => {
    const attributes = { class: "link", title: "Show this gap and its stack" };
    const node = button(duration(length(gap)), () => choose(gap, node.closest("tr")), attributes);
    return node;
  };
  const columns: Column<IdleGap>[] = [
    { ...timeColumn("Length", length), cell: link },
    { title: "Worker", value: (gap) => run.workers[gap.worker].label },
    {
      title: "Stage",
      value: (gap) => stageAt(run, gap.stage).name,
      cell: (gap) => stageLabel(stageAt(run, gap.stage)),
    },
    { title: "Step", value: (gap) => gap.step, isNumber: true },
    timeColumn("Host wait", (gap) => gap.hostWait),
    {
      title: "Cause",
      value: (gap) => gap.words,
      cell: (gap) => element("span", { title: gap.words }, shortened(gap.words, 50)),
    },
    ...flameColumn<IdleGap>(
      flameUrl,
      (gap) => ({ stage: stageAt(run, gap.stage).name, rank: gap.rank, replica: gap.replica }),
      "this worker in this stage",
    ),
  ];
  return sideBySide(
    titled(
      "Longest gaps",
      "in one device's work",
      sortableTable(columns, gaps, { name: "idleGaps", order: "-Length", selected }),
    ),
    titled("Host stack", "the outermost call first", stack),
  );
}

export function idleTables(chart: Chart, { stages, gaps }: IdleTime, pages: Shell["pages"]): Content[] {
  // The one stage of a plain job is only a folder's name.
  const flameUrl: FlameUrl = (scope) =>
    idleFlameUrl(pages, chart.run.isPlain ? { ...scope, stage: null } : scope);
  const rows = stages
    .map((idle, i) => ({ ...idle, stage: stageAt(chart.run, i) }))
    .filter((row) => whole(row) > 0);
  if (rows.length === 0) return [remark("No device is known to have been idle.")];
  return [
    ...(flameUrl({}) ? [] : [remark(IDLE_FLAME_HINT)]),
    ...(gaps.length > 0 ? [gapTables(chart, gaps, flameUrl)] : []),
    titled("Idle time", "of the mean rank, over all steps", splitTable(rows, flameUrl)),
    titled("Waiting for the host", "what the launching thread was doing", causeTable(rows, flameUrl)),
  ];
}
