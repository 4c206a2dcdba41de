import type { Tab } from "@report/tabs";
import type { Chart } from "./chart";
import { collectiveTable } from "./collective_table";
import type { Diagnosis } from "./diagnosis";
import { whoWaits } from "./who_waits";

/** Those for which the run has something to show. */
export function communicationTabs(chart: Chart, { culprits }: Diagnosis): Tab[] {
  const { rows, workers } = chart.run.communication;
  return [
    ...(rows.length > 0
      ? [{ key: "collectives", title: "Collectives", build: () => collectiveTable(chart) }]
      : []),
    ...(workers.length > 1
      ? [{ key: "waits", title: "Who waits", build: () => whoWaits(chart, culprits) }]
      : []),
  ];
}
