import { button, type Content, element } from "./dom";
import { integer } from "./format";

export interface Column<Row> {
  title: string;
  /** What the column sorts by. */
  value: (row: Row) => number | string;
  /** What it shows, when that is not the value. */
  cell?: (row: Row) => Content;
  isNumber?: boolean;
}

const ROWS_AT_ONCE = 200;
const collator = new Intl.Collator("en", { numeric: true });

function compare(left: number | string, right: number | string): number {
  if (typeof left === "number" && typeof right === "number") return left - right;
  return collator.compare(String(left), String(right));
}

function tableRow<Row>(columns: Column<Row>[], row: Row): HTMLElement {
  const cell = (column: Column<Row>) =>
    element(
      "td",
      column.isNumber ? { class: "number" } : {},
      column.cell?.(row) ?? String(column.value(row)),
    );
  return element("tr", {}, ...columns.map(cell));
}

/** A click on a heading sorts: numbers largest first, text from A. A long table grows on request. */
export function sortableTable<Row>(columns: Column<Row>[], allRows: readonly Row[]): HTMLElement {
  const rows = [...allRows];
  const body = element("tbody");
  const more = button("", showMore);
  const headings = columns.map((column) => {
    const sort = () => sortBy(column, heading);
    const heading = element("th", column.isNumber ? { class: "number" } : {});
    heading.append(button(column.title, sort, { class: "link", "aria-label": column.title }));
    return heading;
  });

  function showMore(): void {
    const shown = body.childElementCount;
    body.append(...rows.slice(shown, shown + ROWS_AT_ONCE).map((row) => tableRow(columns, row)));
    const left = rows.length - body.childElementCount;
    more.textContent = `Show more (${integer(left)} left)`;
    more.hidden = left === 0;
  }

  function sortBy(column: Column<Row>, heading: HTMLElement): void {
    const before = heading.getAttribute("aria-sort");
    const isDescending = before ? before === "ascending" : column.isNumber;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    rows.sort((left, right) => (isDescending ? -1 : 1) * compare(column.value(left), column.value(right)));
    body.replaceChildren();
    showMore();
  }

  showMore();
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  return element("div", { class: "table" }, table, more);
}
