import { button, element, swatch } from "../common/dom";
import { duration, integer, shortened } from "../common/format";
import { type Column, sortableTable } from "../common/table";
import type { Chart } from "./chart";
import type { Stage } from "./run";

function showLongest(chart: Chart, stage: Stage): void {
  const span = chart.run.spans.find(
    (candidate) => candidate.stage === stage && candidate.length === stage.max,
  );
  chart.focus({ time: span, stage, worker: span?.worker });
}

function timeColumn(title: string, value: (stage: Stage) => number): Column<Stage> {
  return { title, value, cell: (stage) => duration(value(stage)), isNumber: true };
}

export function stageTable(chart: Chart): HTMLElement {
  const longest = (stage: Stage) =>
    button(duration(stage.max), () => showLongest(chart, stage), { class: "link", title: "Show this span" });
  const table = sortableTable<Stage>(
    [
      {
        title: "Stage",
        value: (stage) => stage.name,
        cell: (stage) => element("span", {}, swatch(stage.color), shortened(stage.name, 80)),
      },
      {
        title: "Spans",
        value: (stage) => stage.spans,
        cell: (stage) => integer(stage.spans),
        isNumber: true,
      },
      timeColumn("Wall time", (stage) => stage.wall),
      timeColumn("Median span", (stage) => stage.p50),
      timeColumn("p90", (stage) => stage.p90),
      { ...timeColumn("Longest", (stage) => stage.max), cell: longest },
    ],
    chart.run.stages.filter((stage) => stage !== chart.run.stepRange),
  );
  return element("section", { "aria-label": "Stages" }, element("h2", {}, "Stages"), table);
}
