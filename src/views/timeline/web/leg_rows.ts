// Which of the chart's rows a leg of the critical path lies on.
import { groupBy } from "@report/collections";
import { spansIn } from "./groups";
import type { Layout, Row } from "./layout";
import type { Leg } from "./replay";

const rowsByWorker = new WeakMap<Layout, Map<number, Row[]>>();

function rowsOf(layout: Layout, worker: number): Row[] {
  let rows = rowsByWorker.get(layout);
  if (!rows) {
    rows = groupBy(
      layout.rows.filter(({ kind }) => kind === "spans"),
      (row) => row.group.worker.index,
    );
    rowsByWorker.set(layout, rows);
  }
  return rows.get(worker) ?? [];
}

/** The row of the span that it runs in, or else of a span that it touches; none if its worker is hidden. */
export function legRow(layout: Layout, leg: Leg, worker = leg.worker): Row | undefined {
  const rows = rowsOf(layout, worker);
  if (rows.length < 2) return rows.at(0);
  const spansOf = (row: Row) => (row.kind === "spans" ? spansIn(row.track, leg) : []);
  return (
    rows.find((row) => spansOf(row).some(({ stage }) => stage.index === leg.stage)) ??
    rows.find((row) => spansOf(row).length > 0) ??
    rows[0]
  );
}
