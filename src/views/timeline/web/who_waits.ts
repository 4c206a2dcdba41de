// The ranks that wait in collectives, and those that they wait for.
import "./communication.css";
import { type Content, element } from "@report/dom";
import { duration, integer } from "@report/format";
import { type Column, sortableTable, timeColumn } from "@report/table";
import { remark, sideBySide, titled } from "@report/table_parts";
import type { Chart } from "./chart";
import type { WorkerWaiting } from "./communication";
import { type Culprit, culpritTag } from "./diagnosis";
import type { Run } from "./run";
import { waitingGrid } from "./waiting_grid";

const CAUSED = "Waiting caused";

function withNote(text: string, note: string | undefined, kind = "muted"): HTMLElement {
  return element(
    "span",
    { class: "unbroken" },
    text,
    ...(note ? [" ", element("small", { class: kind }, note)] : []),
  );
}

function ranksTable(run: Run, culprits: Culprit[]): HTMLElement {
  const label = (worker: number) => run.workers[worker].label;
  const longestFor = (one: WorkerWaiting) => (one.longestFor === null ? null : label(one.longestFor));
  const columns: Column<WorkerWaiting>[] = [
    {
      title: "Worker",
      value: ({ worker }) => label(worker),
      cell: ({ worker }) => withNote(label(worker), culpritTag(culprits, worker), "bad"),
    },
    timeColumn(CAUSED, (one) => one.caused),
    {
      title: "Times last",
      value: (one) => one.last,
      cell: (one) => withNote(integer(one.last), `of ${integer(one.calls)}`),
      isNumber: true,
    },
    timeColumn("Own waiting", (one) => one.wait),
    timeColumn("Exposed", (one) => one.exposedWait),
    {
      title: "Waits most for",
      value: longestFor,
      cell: (one) => withNote(longestFor(one) ?? "", `(${duration(one.longestWait)})`),
    },
  ];
  return sortableTable(columns, run.communication.workers, { name: "waiting", order: `-${CAUSED}` });
}

export function whoWaits(chart: Chart, culprits: Culprit[]): Content[] {
  const { fold, partial } = chart.run.communication;
  const grid = waitingGrid(chart);
  const note = `rows wait for columns${fold > 1 ? `; each sums up to ${fold} ranks` : ""}`;
  const unseen =
    "Some calls may have ranks that were not profiled. Their last rank here may itself have waited for one of those.";
  return [
    sideBySide(
      titled(
        "Who waits for whom",
        note,
        ...(grid.length > 0 ? grid : [remark("No rank waited for another.")]),
      ),
      titled("Ranks", "over the whole run", ranksTable(chart.run, culprits)),
    ),
    remark(
      "A rank waits for the one that reaches a call last. Exposed waiting has no compute beside it. " +
        "Waiting caused follows the exposed waiting of all ranks back to its origin, past any rank that was late because it waited. " +
        "Ranks that come almost as late as the last share it.",
    ),
    ...(partial > 0 ? [remark(unseen)] : []),
  ];
}
