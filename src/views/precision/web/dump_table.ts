// One row for each dump, which opens it.
import { button, element } from "@report/dom";
import { integer } from "@report/format";
import { onFragmentChange } from "@report/fragment";
import { type Column, countColumn, sortableTable } from "@report/table";
import type { Dump, FirstOp } from "./data";
import type { Explorer } from "./explorer";
import { figureColumn, opName } from "./words";

export function dumpTable(explorer: Explorer, open: (dump: number, index?: number) => void): HTMLElement {
  const { dumps, baseline } = explorer.overview;
  const link = (text: string, dump: Dump, index?: number) =>
    button(opName(text), () => open(dumps.indexOf(dump), index), { class: "link", title: dump.file });
  const firstColumn = (title: string, first: (dump: Dump) => FirstOp | null): Column<Dump> => ({
    title,
    value: (dump) => first(dump)?.index ?? null,
    cell: (dump) => link(first(dump)?.op ?? "", dump, first(dump)?.index),
  });
  const ifCompared = (count: (dump: Dump) => number) => (dump: Dump) =>
    dump.isCompared ? count(dump) : null;
  const comparison = [
    firstColumn("First divergence", (dump) => dump.firstDivergence),
    figureColumn(
      "Divergent",
      ifCompared((dump) => dump.divergent),
      integer,
    ),
    figureColumn(
      "One side only",
      ifCompared((dump) => dump.oneSided),
      integer,
    ),
    figureColumn<Dump>("Largest error", (dump) => dump.maxError),
  ];
  const columns: Column<Dump>[] = [
    { title: "Dump", value: (dump) => dump.label, cell: (dump) => link(dump.label, dump) },
    countColumn("Ops", (dump) => dump.ops),
    firstColumn("First not finite", (dump) => dump.firstNonFinite),
    countColumn("Not finite", (dump) => dump.nonFinite),
    ...(baseline === null ? [] : comparison),
  ];
  const isTroubled = (dump: Dump) => Number(dump.nonFinite + dump.divergent > 0);
  const rows = [...dumps].sort((left, right) => isTroubled(right) - isTroubled(left));
  const heading = element("h2", {}, "Dumps", element("span", { class: "muted" }, "flagged ones first"));
  const holder = element("div");
  const markOpenDump = () => {
    for (const node of holder.querySelectorAll<HTMLElement>("td .link"))
      node.setAttribute("aria-current", String(node.title === dumps[explorer.dump]?.file));
  };
  const fill = () => {
    holder.replaceChildren(sortableTable(columns, rows, { name: "dumps" }));
    markOpenDump();
  };
  fill();
  // Sorting and "Show more" make new rows.
  holder.addEventListener("click", markOpenDump);
  explorer.onChange((change) => change === "list" && markOpenDump());
  onFragmentChange((key) => key === "sort.dumps", fill);
  return element("section", { class: "dumps", "aria-label": "Dumps" }, heading, holder);
}
