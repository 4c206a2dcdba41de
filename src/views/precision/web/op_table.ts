// The searchable table of ops. The fragment's key `row` is the first row in its window.
import { withSearchKey } from "@report/controls";
import { button, choice, type Content, element } from "@report/dom";
import { counted, integer } from "@report/format";
import { fragmentWriter, readFragment } from "@report/fragment";
import { type Column, countColumn, sortableTable } from "@report/table";
import type { Op } from "./data";
import { type Explorer, FILTERS } from "./explorer";
import { namesDump } from "./search";
import { figure, figureColumn, gravity, opName, statusLabel } from "./words";

const TABLE_DELAY_MS = 120; // a zoom redraws the chart at once, and the table when it rests
const OFFERED_DUMPS = 3;

function opColumns(explorer: Explorer, links: Map<Op, HTMLElement>): Column<Op>[] {
  const link = (op: Op) => {
    const node = button(opName(op.name), () => explorer.select(op), { class: "link" });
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

/** What the table holds, and why it may lack an op. */
function countText(explorer: Explorer): string {
  const { plot, selected, isSearching } = explorer;
  const matches = explorer.matches();
  const visible = matches.filter((op) => plot.isInView(op)).length;
  const current = selected && isSearching ? matches.indexOf(selected) + 1 : 0;
  const filtered = isSearching ? explorer.matches("all").length - matches.length : 0;
  const unlisted = plot.dump.ops + plot.dump.baselineOnly - plot.detail.ops.length;
  return [
    current > 0 && `match ${integer(current)} of ${integer(matches.length)}`,
    counted(visible, "op") + (isSearching && explorer.overview.dumps.length > 1 ? " of this dump" : ""),
    visible < matches.length && `${integer(matches.length - visible)} more outside the zoom`,
    filtered > 0 && `${integer(filtered)} more hidden by the filter`,
    isSearching && plot.detail.bins.length > 0 && `${counted(unlisted, "folded op")} not searched`,
  ]
    .filter(Boolean)
    .join("; ");
}

/** Where no op matches, the search may name a dump, or an op that the table of dumps shows. */
function dumpOffers(explorer: Explorer): Content[] {
  const { search, overview } = explorer;
  if (!explorer.isSearching || explorer.matches("all").length > 0) return [];
  const found = overview.dumps.flatMap((dump, i) => {
    const first = [dump.firstNonFinite, dump.firstDivergence].find((one) =>
      one?.op.toLowerCase().includes(search.trim().toLowerCase()),
    );
    return first || namesDump(search, dump) ? [{ label: dump.label, i, index: first?.index }] : [];
  });
  const offers = found.slice(0, OFFERED_DUMPS).map(({ label, i, index }) => {
    const open = () => {
      const opened = explorer.open(i, index);
      if (index === undefined) void opened.then(() => explorer.change({ search: "" }));
    };
    return button(label, open, { class: "link" });
  });
  const more = found.length > offers.length ? [`and ${integer(found.length - offers.length)} more`] : [];
  return offers.length > 0 ? [`Found in ${counted(found.length, "dump")}:`, ...offers, ...more] : [];
}

class OpRows {
  readonly node = element("div");
  private box: HTMLElement = element("div");
  private listed: Op[] = [];
  private readonly links = new Map<Op, HTMLElement>();
  private readonly rememberRow = fragmentWriter(() => {
    const row = [...this.rows].findIndex((one) => this.depthOf(one) > -one.offsetHeight / 2);
    // Without the key, a link scrolls to the selected row.
    const selected = this.box.querySelector<HTMLElement>(".selected");
    return { row: row > 0 || (selected && !this.isInSight(selected)) ? [String(row)] : [] };
  });

  constructor(private readonly explorer: Explorer) {
    this.node.addEventListener("scroll", this.rememberRow, { capture: true });
  }

  fill(): void {
    const { explorer, links } = this;
    this.listed = explorer.matches().filter((op) => explorer.plot.isInView(op));
    links.clear();
    const selected = this.listed.find((op) => op === explorer.selected);
    this.box = sortableTable(opColumns(explorer, links), this.listed, { name: "ops", selected });
    this.node.replaceChildren(this.box);
    this.markSelected();
    this.rememberRow();
  }

  showSelected(): void {
    const { selected } = this.explorer;
    // A long table has made only its first rows.
    if (selected && this.listed.includes(selected) && !this.links.has(selected)) this.fill();
    else this.markSelected();
  }

  private markSelected(): void {
    const { selected } = this.explorer;
    const row = selected && this.links.get(selected)?.closest("tr");
    for (const one of this.rows) {
      one.classList.toggle("selected", one === row);
      one.setAttribute("aria-current", String(one === row));
    }
    if (row && !this.isInSight(row)) this.box.scrollTop += this.depthOf(row) - this.box.clientHeight / 3;
  }

  scrollToRow(row: number): void {
    const more = this.box.querySelector<HTMLElement>(":scope > button");
    // The rows below it must be there too, or it cannot reach the top.
    while (more?.hidden === false && this.rows.length < row + 50) more.click();
    if (row in this.rows) this.box.scrollTop += this.depthOf(this.rows[row]);
  }

  private get rows(): NodeListOf<HTMLElement> {
    return this.box.querySelectorAll("tbody tr");
  }

  private isInSight(row: HTMLElement): boolean {
    return (
      this.depthOf(row) > -1 && row.getBoundingClientRect().bottom <= this.box.getBoundingClientRect().bottom
    );
  }

  /** How far below the heading it begins. */
  private depthOf(row: HTMLElement): number {
    const heading = this.box.querySelector("th") ?? this.box;
    return row.getBoundingClientRect().top - heading.getBoundingClientRect().bottom;
  }
}

export function opTable(explorer: Explorer): { node: HTMLElement; restoreRow: () => void } {
  const search = element("input", { type: "search", placeholder: "Search ops", "aria-label": "Search ops" });
  search.addEventListener("input", () => explorer.change({ search: search.value }));
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter") explorer.stepToMatch(event.shiftKey ? -1 : 1);
  });
  const filter = choice("Show", FILTERS, (value) => explorer.change({ filter: value }));
  const count = element("output", { class: "muted" });
  const offers = element("div", { class: "offers" });
  const rows = new OpRows(explorer);

  let timer = 0;
  explorer.onChange((change) => {
    count.textContent = countText(explorer);
    if (change === "selection") {
      rows.showSelected();
      return;
    }
    clearTimeout(timer);
    if (change === "view") {
      timer = setTimeout(() => rows.fill(), TABLE_DELAY_MS);
      return;
    }
    [search.value, filter.value] = [explorer.search, explorer.filter];
    offers.replaceChildren(...dumpOffers(explorer));
    rows.fill();
  });
  const restoreRow = () => {
    const row = readFragment().get("row");
    if (row !== null) rows.scrollToRow(Number(row));
  };
  const controls = element("div", { class: "toolbar" }, withSearchKey(search), filter, count);
  return {
    node: element("section", { class: "ops", "aria-label": "Ops" }, controls, offers, rows.node),
    restoreRow,
  };
}
