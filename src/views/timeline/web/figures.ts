// The tables below the chart.
import "./figures.css";
import type { Shell } from "@report/shell";
import { type Tab, tabs } from "@report/tabs";
import { baselineTables } from "./baseline_tables";
import type { Chart } from "./chart";
import { communicationTabs } from "./communication_tabs";
import type { Diagnosis } from "./diagnosis";
import { type IdleTime, idleTables } from "./idle_table";
import { operatorTab } from "./operator_tab";
import { pathTabs } from "./path_tab";
import { rankTables } from "./rank_table";
import { stageTables } from "./stage_table";
import { poolTables, rolloutTable } from "./waiting_tables";

export function figures(
  chart: Chart,
  diagnosis: Diagnosis,
  idle: IdleTime,
  pages: Shell["pages"],
): HTMLElement {
  const { profiles, rollouts, comparison } = diagnosis;
  const all: Tab[] = [
    { key: "ranks", title: "Rank × stage", build: () => rankTables(chart, diagnosis) },
    ...pathTabs(chart),
    { key: "stages", title: "Stages and kernels", build: () => stageTables(chart, profiles) },
    ...(chart.run.spans.some((span) => span.hasDeviceData)
      ? [{ key: "operators", title: "Operators", build: () => [operatorTab(chart)] }]
      : []),
    ...communicationTabs(chart, diagnosis),
    { key: "idle", title: "Idle", build: () => idleTables(chart, idle, pages) },
    ...(rollouts.length
      ? [{ key: "rollout", title: "Rollout", build: () => rolloutTable(chart, rollouts) }]
      : []),
    ...(chart.run.isPlain
      ? []
      : [{ key: "pools", title: "Pools and gaps", build: () => poolTables(chart, diagnosis) }]),
    ...(comparison
      ? [{ key: "baseline", title: "Baseline", build: () => baselineTables(chart, comparison) }]
      : []),
  ];
  return tabs(
    "Figures",
    all,
    (key) => key === "metric" || key === "stage" || /^(sort|op|path|idle)\./.test(key),
  );
}
