// This run against its baseline, per step.
import { type Content, element } from "@report/dom";
import { duration, shortened, signedPercent } from "@report/format";
import { type Column, sortableTable } from "@report/table";
import { remark, sideBySide, titled } from "@report/table_parts";
import type { Chart } from "./chart";
import { deltaColumns, relativeChange } from "./delta_columns";
import type { Comparison, KernelDelta, StageDelta } from "./diagnosis";
import { evidenceLink, spanEvidence } from "./evidence";
import { classChanges, operatorChanges } from "./operator_changes";

function stepChange({ name, step }: Comparison): string {
  const [change, baseline] = [relativeChange(step), `the baseline “${shortened(name, 60)}”`];
  if (change === null) return `Whole steps cannot be compared with ${baseline}.`;
  const [before, now] = [step.baseline, step.current].map((time) => duration(time ?? 0));
  return `The profiled stages of a step take ${now} against ${before} in ${baseline} (${signedPercent(change, 1)}).`;
}

/** Plain text where only the baseline has the stage. */
function stageLink(chart: Chart, stage: string, label: string, kernel = ""): Content {
  if (!chart.run.stages.some(({ name }) => name === stage)) return label;
  const longest = () => spanEvidence(chart.run, (span) => span.stage.name === stage);
  return evidenceLink(chart, label, kernel || "Show its longest span", longest, kernel.trim());
}

function stageChanges(chart: Chart, { stages }: Comparison): HTMLElement {
  const stageCell = ({ stage, regressed, isComparable, hidden }: StageDelta) =>
    element(
      "span",
      { class: "stage-name" },
      stageLink(chart, stage, shortened(stage, 60)),
      ...(regressed ? [" ", element("b", { class: "bad" }, "regressed")] : []),
      ...(hidden ? [" ", element("span", { class: "caveat" }, hidden)] : []),
      ...(isComparable ? [] : [" ", element("span", { class: "muted" }, "not comparable")]),
    );
  const columns: Column<StageDelta>[] = [
    { title: "Stage", value: (row) => row.stage, cell: stageCell },
    ...deltaColumns(stages),
  ];
  return titled("Stage changes", "per step", sortableTable(columns, stages, { name: "stage-changes" }));
}

function kernelChanges(chart: Chart, { kernels }: Comparison): HTMLElement {
  const columns: Column<KernelDelta>[] = [
    {
      title: "Kernel",
      value: (row) => row.shortName,
      cell: (row) => stageLink(chart, row.stage, row.shortName, row.name),
    },
    { title: "Stage", value: (row) => shortened(row.stage, 60) },
    ...deltaColumns(kernels),
  ];
  const table = kernels.length
    ? sortableTable(columns, kernels, { name: "kernel-changes" })
    : remark("No kernel changed, or the two runs have none to compare.");
  return titled("Kernel changes", "per step and rank", table);
}

export function baselineTables(chart: Chart, comparison: Comparison): Content[] {
  const [step, stages] = [element("p", {}, stepChange(comparison)), stageChanges(chart, comparison)];
  if (comparison.operators.length === 0) return [step, sideBySide(stages, kernelChanges(chart, comparison))];
  return [step, stages, ...operatorChanges(chart, comparison), classChanges(comparison)];
}
