// The searchable table of ops, and the table of dumps.
import { withSearchKey } from "@report/controls";
import { button, choice, element } from "@report/dom";
import { counted, integer } from "@report/format";
import { type Column, countColumn, sortableTable } from "@report/table";
import type { Dump, FirstOp, Op } from "./data";
import { type Explorer, FILTERS } from "./explorer";
import { errorText, figure, gravity, opName, statusLabel } from "./words";

const TABLE_DELAY_MS = 120; // a zoom redraws the chart at once, and the table when it rests

function figureColumn<Row>(title: string, value: (row: Row) => number | null, text = errorText): Column<Row> {
  return { title, value, cell: (row) => text(value(row) ?? 0), isNumber: true };
}

function opColumns(explorer: Explorer, links: Map<Op, HTMLElement>): Column<Op>[] {
  const link = (op: Op) => {
    const node = button(opName(op.name), () => explorer.select(op), { class: "link" });
    node.setAttribute("aria-current", String(op === explorer.selected));
    links.set(op, node);
    return node;
  };
  const errors = [
    figureColumn<Op>("Input error", (op) => op.inputError),
    figureColumn<Op>("Output error", (op) => op.error),
  ];
  return [
    countColumn("#", (op) => op.index),
    { title: "Op", value: (op) => op.name, cell: link },
    { title: "Status", value: (op) => -gravity(op.status), cell: (op) => statusLabel(op.status) },
    ...(explorer.plot.dump.isCompared ? errors : []),
    figureColumn("Largest", (op) => op.magnitude, figure),
  ];
}

export function opTable(explorer: Explorer): HTMLElement {
  const search = element("input", { type: "search", placeholder: "Search ops", "aria-label": "Search ops" });
  // A search starts among all ops, or it would seem to miss those that the filter hides.
  search.addEventListener("input", () =>
    explorer.change({ search: search.value, filter: explorer.search ? undefined : "all" }),
  );
  const filter = choice("Show", FILTERS, (value) => explorer.change({ filter: value }));
  const count = element("output", { class: "muted" });
  const holder = element("div");
  const links = new Map<Op, HTMLElement>();

  function fill(): void {
    const matches = explorer.matches();
    const visible = matches.filter((op) => explorer.plot.isInView(op));
    const hidden = matches.length - visible.length;
    count.textContent =
      counted(visible.length, "op") + (hidden ? `; ${integer(hidden)} more outside the zoom` : "");
    links.clear();
    holder.replaceChildren(sortableTable(opColumns(explorer, links), visible, { name: "ops" }));
  }

  let timer = 0;
  explorer.onChange((change) => {
    if (change === "selection") {
      for (const [op, link] of links) link.setAttribute("aria-current", String(op === explorer.selected));
      return;
    }
    [search.value, filter.value] = [explorer.search, explorer.filter];
    clearTimeout(timer);
    if (change === "list") fill();
    else timer = setTimeout(fill, TABLE_DELAY_MS);
  });
  const controls = element("div", { class: "toolbar" }, withSearchKey(search), filter, count);
  return element("section", { class: "ops", "aria-label": "Ops" }, controls, holder);
}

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
  return element(
    "section",
    { class: "dumps", "aria-label": "Dumps" },
    heading,
    sortableTable(columns, rows, { name: "dumps" }),
  );
}
