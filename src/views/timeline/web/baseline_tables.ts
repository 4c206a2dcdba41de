// This run against its baseline, per step.
import { type Content, element } from "@report/dom";
import { duration, shortened, signedDuration, signedPercent } from "@report/format";
import { type Column, sortableTable, timeColumn } from "@report/table";
import { remark, sideBySide, titled } from "@report/table_parts";
import type { Chart } from "./chart";
import type { Comparison, Delta, KernelDelta, StageDelta } from "./diagnosis";
import { evidenceLink, spanEvidence } from "./evidence";

function relativeChange({ baseline, current }: Delta): number | null {
  return baseline && current !== null ? (current - baseline) / baseline : null;
}

export function stepChange({ name, step }: Comparison): string {
  const [change, baseline] = [relativeChange(step), `the baseline “${shortened(name, 60)}”`];
  if (change === null) return `Whole steps cannot be compared with ${baseline}.`;
  const [before, now] = [step.baseline, step.current].map((time) => duration(time ?? 0));
  return `A step takes ${now} against ${before} in ${baseline} (${signedPercent(change, 1)}).`;
}

function deltaBar(delta: number, widest: number): HTMLElement {
  const bar = element("span");
  bar.style.width = `${(100 * Math.abs(delta)) / widest}%`;
  bar.style.background = `rgb(var(${delta > 0 ? "--above" : "--below"}))`;
  return element("span", { class: "split delta" }, bar);
}

function deltaColumns<Row extends Delta>(rows: Row[]): Column<Row>[] {
  const widest = rows.reduce((most, { delta }) => Math.max(most, Math.abs(delta ?? 0)), 1);
  const change = (row: Row) => {
    const bound = row.baseline === null || row.current === null ? "at least " : "";
    return element("span", {}, bound + signedDuration(row.delta ?? 0), deltaBar(row.delta ?? 0, widest));
  };
  return [
    timeColumn("Baseline", (row) => row.baseline),
    timeColumn("This run", (row) => row.current),
    { title: "Change", value: (row) => row.delta, cell: change, isNumber: true },
    {
      title: "Relative",
      value: relativeChange,
      cell: (row) => signedPercent(relativeChange(row) ?? 0, 1),
      isNumber: true,
    },
  ];
}

/** Plain text where only the baseline has the stage. */
function stageLink(chart: Chart, stage: string, label: string, kernel = ""): Content {
  if (!chart.run.stages.some(({ name }) => name === stage)) return label;
  const longest = () => spanEvidence(chart.run, (span) => span.stage.name === stage);
  return evidenceLink(chart, label, kernel || "Show its longest span", longest, kernel.trim());
}

export function baselineTables(chart: Chart, comparison: Comparison): Content[] {
  const { stages, kernels } = comparison;
  const stageCell = ({ stage, regressed, isComparable }: StageDelta) =>
    element(
      "span",
      { class: "stage-name" },
      stageLink(chart, stage, shortened(stage, 60)),
      ...(regressed ? [" ", element("b", { class: "bad" }, "regressed")] : []),
      ...(isComparable ? [] : [" ", element("span", { class: "muted" }, "not comparable")]),
    );
  const stageColumns: Column<StageDelta>[] = [
    { title: "Stage", value: (row) => row.stage, cell: stageCell },
    ...deltaColumns(stages),
  ];
  const kernelColumns: Column<KernelDelta>[] = [
    {
      title: "Kernel",
      value: (row) => row.shortName,
      cell: (row) => stageLink(chart, row.stage, row.shortName, row.name),
    },
    { title: "Stage", value: (row) => shortened(row.stage, 60) },
    ...deltaColumns(kernels),
  ];
  const kernelTable = kernels.length
    ? sortableTable(kernelColumns, kernels, { name: "kernel-changes" })
    : remark("No kernel changed, or the two runs have none to compare.");
  return [
    element("p", {}, stepChange(comparison)),
    sideBySide(
      titled("Stage changes", "per step", sortableTable(stageColumns, stages, { name: "stage-changes" })),
      titled("Kernel changes", "per step and rank", kernelTable),
    ),
  ];
}
