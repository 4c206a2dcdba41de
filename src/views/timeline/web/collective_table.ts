// The collectives by stage, group, kind and size.
import "./communication.css";
import { bytes } from "@report/bytes";
import { button, type Content, element } from "@report/dom";
import { counted, duration, fixed, integer, percent, shortened } from "@report/format";
import { type Column, countColumn, sortableTable, timeColumn } from "@report/table";
import { remark, stageLabel } from "@report/table_parts";
import type { Chart } from "./chart";
import { showCall } from "./chosen_call";
import type { CollectiveRow, Communication } from "./communication";
import { memberWords } from "./member_words";
import { type Run, stageAt } from "./run";

type RowColumn = Column<CollectiveRow>;

/** A call on the host may have had no device to run beside. */
function tellsHidden(row: CollectiveRow): boolean {
  return row.duration > 0 && (!row.onHost || row.hidden > 0);
}

function totalsLine(all: Communication): HTMLElement {
  const wait = all.workers.reduce((sum, one) => sum + one.wait, 0);
  const sizes = Object.entries(all.sizes).flatMap(([kind, size]) => (size === null ? [] : `${kind} ${size}`));
  const partial = all.partial > 0 ? ` (${integer(all.partial)} perhaps without some ranks)` : "";
  const split = `${duration(all.transfer)} of transfer, and ${duration(wait)} of waiting summed over ${counted(all.workers.length, "rank")}`;
  const sentences = [
    all.matched > 0 ? `${counted(all.matched, "call")} matched${partial}: ${split}.` : "",
    all.unmatched > 0 ? `${counted(all.unmatched, "call")} unmatched.` : "",
    all.rows.some(tellsHidden)
      ? `Compute hides ${percent(all.hidden, all.duration)} of the time in collectives.`
      : "",
    sizes.length > 0 ? `Parallel sizes: ${sizes.join(", ")}.` : "",
  ];
  return element("p", { class: "totals" }, sentences.filter(Boolean).join(" "));
}

function stageColumn(run: Run): RowColumn {
  const stageOf = ({ stage }: CollectiveRow) => (stage === null ? undefined : stageAt(run, stage));
  const outside = run.isPlain ? "outside the steps" : "between stages";
  const cell = (row: CollectiveRow) => {
    const stage = stageOf(row);
    return stage ? stageLabel(stage) : element("span", { class: "muted unbroken" }, outside);
  };
  return { title: "Stage", value: (row) => stageOf(row)?.name ?? outside, cell };
}

function kindColumn(chart: Chart): RowColumn {
  const name = (row: CollectiveRow) => row.kind + (row.onHost ? " (host)" : "");
  const title = "Show its calls in the chart";
  const cell = (row: CollectiveRow) =>
    row.shown.length > 0
      ? button(name(row), () => showCall(chart, row.shown[0]), { class: "link", title })
      : name(row);
  return { title: "Kind", value: name, cell };
}

function groupColumn(run: Run): RowColumn {
  const known = new Map<number[], string>();
  const ranks = ({ members }: CollectiveRow) => {
    const words = known.get(members) ?? memberWords(members.map((worker) => run.workers[worker].label));
    known.set(members, words);
    return words;
  };
  const words = (row: CollectiveRow) => (row.role ? `${row.role}: ` : "") + ranks(row);
  const cell = (row: CollectiveRow) => {
    const name = element("small", { class: "muted", title: row.group }, ` “${shortened(row.group, 16)}”`);
    return element("span", { class: "unbroken" }, words(row), row.group ? name : "");
  };
  return { title: "Group", value: words, cell };
}

function caveatOf(row: CollectiveRow): string | null {
  const { isMatched, isWhole, members, groupSize, leastGroupSize: least } = row;
  if (!isMatched) return "unmatched";
  if (isWhole) return null;
  if (groupSize === null)
    return least > members.length ? `${members.length} of at least ${least} ranks` : "group size unknown";
  return groupSize > members.length ? `${members.length} of ${groupSize} ranks` : "ranks missing";
}

function figureColumn(title: string, value: RowColumn["value"], cell: RowColumn["cell"]): RowColumn {
  return { title, value, cell, isNumber: true };
}

function lastColumn(run: Run): RowColumn {
  const label = ({ mostOftenLast, wait }: CollectiveRow) =>
    mostOftenLast === null || wait === 0 ? null : run.workers[mostOftenLast].label;
  const cell = (row: CollectiveRow) => {
    const times = element(
      "small",
      { class: "muted" },
      ` (${integer(row.timesLast)} of ${integer(row.calls)})`,
    );
    return element("span", { class: "unbroken" }, label(row) ?? "", times);
  };
  return { title: "Most often last", value: label, cell };
}

function columnsOf(chart: Chart, rows: CollectiveRow[]): RowColumn[] {
  const { run } = chart;
  const ifAny = (column: RowColumn) => (rows.some((row) => column.value(row) !== null) ? [column] : []);
  const size = (row: CollectiveRow) =>
    row.sizes > 1
      ? element("span", { title: `The mean of ${counted(row.sizes, "size")}` }, `≈ ${bytes(row.bytes ?? 0)}`)
      : bytes(row.bytes ?? 0);
  const bandwidth = (gbps: number) => `${gbps < 0.01 ? "< 0.01" : fixed(gbps, gbps < 1 ? 2 : 1)} GB/s`;
  const caveat = (row: CollectiveRow) => element("span", { class: "caveat" }, caveatOf(row) ?? "");
  return [
    ...(run.isPlain && rows.every((row) => row.stage !== null) ? [] : [stageColumn(run)]),
    kindColumn(chart),
    groupColumn(run),
    ...ifAny({ title: "Note", value: caveatOf, cell: caveat }),
    countColumn("Calls", (row) => row.calls),
    ...ifAny(figureColumn("Size", (row) => row.bytes, size)),
    timeColumn("Transfer", (row) => row.transfer),
    ...ifAny(timeColumn("Transit", (row) => row.transit)),
    ...ifAny(timeColumn("Waiting", (row) => (row.isMatched ? row.wait : null))),
    ...ifAny(
      figureColumn(
        "Hidden",
        (row) => (tellsHidden(row) ? row.hidden / row.duration : null),
        (row) => percent(row.hidden, row.duration),
      ),
    ),
    ...ifAny(
      figureColumn(
        "Bus bandwidth",
        (row) => row.busGbps,
        (row) => bandwidth(row.busGbps ?? 0),
      ),
    ),
    ...ifAny(lastColumn(run)),
  ];
}

/** Only the terms that the table uses. */
function terms({ rows, rowsOmitted }: Communication): HTMLElement[] {
  const matched = rows.filter((row) => row.isMatched);
  const texts = [
    matched.length > 0 &&
      "A call's transfer is its shortest duration on any rank, and the rest is waiting. Transfer is summed over calls, and waiting over calls and ranks.",
    matched.some((row) => !row.isWhole) &&
      "Where ranks are missing, or may be, transfer includes any waiting for them, so it says little about the network.",
    matched.length < rows.length &&
      "An unmatched call could not be paired with one on another rank. It counts once per rank, and its whole duration is listed as transfer.",
    rows.some((row) => row.transit !== null) &&
      "Transit is the part of the transfer in which HCCL's tasks moved data.",
    rows.some(tellsHidden) &&
      "Hidden is the share of the time in these calls during which the same device also computed.",
    rowsOmitted > 0 && `${counted(rowsOmitted, "smaller row")} not listed; the totals include them.`,
  ];
  return texts.flatMap((text) => (text ? remark(text) : []));
}

export function collectiveTable(chart: Chart): Content[] {
  const all = chart.run.communication;
  return [
    totalsLine(all),
    sortableTable(columnsOf(chart, all.rows), all.rows, { name: "calls" }),
    ...terms(all),
  ];
}
