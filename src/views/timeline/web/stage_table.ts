// Each stage's times and what bounds it, with the kernels of the chosen one.
import { largest } from "@report/collections";
import { cssColor } from "@report/color";
import { button, type Content, element } from "@report/dom";
import { counted, duration, percent } from "@report/format";
import { readFragment, writeFragment } from "@report/fragment";
import { type Column, countColumn, sortableTable, timeColumn } from "@report/table";
import { remark, sideBySide, stageLabel, titled } from "@report/table_parts";
import { currentTheme } from "@report/theme";
import type { Chart } from "./chart";
import { barColors } from "./colors";
import type { StageKernel, StageProfile } from "./diagnosis";
import { evidenceLink, spanEvidence } from "./evidence";
import type { Run, Stage } from "./run";

const PARTS = { compute: "Compute", comm: "Exposed comm", copy: "Copy", idle: "Idle" };
const PART_KEYS = Object.keys(PARTS) as (keyof typeof PARTS)[];

function splitBar(run: Run, stage: Stage, { split }: StageProfile): HTMLElement {
  const colors = barColors(run, stage.color, currentTheme());
  const parts = PART_KEYS.map((key) => {
    const part = element("span", { title: `${PARTS[key]}: ${duration(split[key])}` });
    part.style.width = percent(split[key], split.duration);
    part.style.background = cssColor(colors[key]);
    return part;
  });
  return element("span", { class: "split" }, ...parts);
}

function splitColumns(run: Run, profiles: StageProfile[]): Column<Stage>[] {
  const isKnown = ({ index }: Stage) => profiles[index].split.duration > 0;
  const hasUnknown = profiles.some(({ split }) => split.unknown > split.duration / 200);
  const shares = [...PART_KEYS, ...(hasUnknown ? (["unknown"] as const) : [])].map((key): Column<Stage> => {
    const share = ({ index }: Stage) => profiles[index].split[key] / profiles[index].split.duration;
    return {
      title: key === "unknown" ? "Unknown" : PARTS[key],
      value: (stage) => (isKnown(stage) ? share(stage) : null),
      cell: (stage) => percent(share(stage), 1),
      isNumber: true,
    };
  });
  const bound = (stage: Stage) => profiles[stage.index].bound.replace("_", " ");
  const cell = (stage: Stage) =>
    element("span", { class: "stage-name" }, splitBar(run, stage, profiles[stage.index]), bound(stage));
  return [{ title: "Bound by", value: (stage) => (isKnown(stage) ? bound(stage) : null), cell }, ...shares];
}

function kernelTable(chart: Chart, stage: Stage, kernels: StageKernel[], name: string): HTMLElement {
  if (kernels.length === 0) return remark("None were recorded.");
  const longest = () => spanEvidence(chart.run, (span) => span.stage === stage);
  const link = (kernel: StageKernel) => {
    const fullName = chart.run.names[kernel.name];
    return evidenceLink(chart, kernel.shortName, fullName, longest, fullName.trim());
  };
  const columns: Column<StageKernel>[] = [
    { title: "Name", value: (kernel) => kernel.shortName, cell: link },
    countColumn("Calls", (kernel) => kernel.calls),
    timeColumn("Total", (kernel) => kernel.total),
    timeColumn("Per step and rank", (kernel) => kernel.perStep),
  ];
  return sortableTable(columns, kernels, { name, order: "-Total" });
}

function kernelTables(chart: Chart, stage: Stage, { kernels, kernelsOmitted }: StageProfile): HTMLElement[] {
  const [others, collectives] = [false, true].map((wanted) =>
    kernels.filter((kernel) => kernel.isCollective === wanted),
  );
  const omitted = kernelsOmitted > 0 ? `; ${counted(kernelsOmitted, "smaller one")} not listed` : "";
  return [
    titled("Kernels", `of ${stage.name}${omitted}`, kernelTable(chart, stage, others, "kernels")),
    titled("Collectives", `of ${stage.name}`, kernelTable(chart, stage, collectives, "collectives")),
  ];
}

export function stageTables(chart: Chart, profiles: StageProfile[]): Content[] {
  const stages = chart.run.stages.filter((stage) => stage !== chart.run.stepRange);
  const kernels = sideBySide();
  const show = (stage?: Stage) =>
    kernels.replaceChildren(...(stage ? kernelTables(chart, stage, profiles[stage.index]) : []));
  const chooser = (stage: Stage) => {
    const choose = () => {
      writeFragment({ stage: [stage.name] });
      show(stage);
    };
    return button(stageLabel(stage), choose, { class: "link" });
  };
  const longest = (stage: Stage) =>
    evidenceLink(chart, duration(stage.max), "Show this span", () =>
      spanEvidence(chart.run, (span) => span.stage === stage),
    );
  const columns: Column<Stage>[] = [
    { title: "Stage", value: (stage) => stage.name, cell: chooser },
    countColumn("Spans", (stage) => stage.spans),
    timeColumn("Wall time", (stage) => stage.wall),
    timeColumn("Median span", (stage) => stage.p50),
    timeColumn("p90", (stage) => stage.p90),
    { ...timeColumn<Stage>("Longest", (stage) => stage.max), cell: longest },
    ...(profiles.some(({ split }) => split.duration > 0) ? splitColumns(chart.run, profiles) : []),
  ];
  const withKernels = stages.filter((stage) => profiles[stage.index].kernels.length > 0);
  show(
    stages.find((stage) => stage.name === readFragment().get("stage")) ??
      largest(withKernels, (stage) => stage.wall),
  );
  return [
    titled(
      "Stages",
      withKernels.length > 0 ? "click a name for its kernels" : "",
      sortableTable(columns, stages, { name: "stages" }),
    ),
    kernels,
  ];
}
