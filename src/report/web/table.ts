import { button, type Content, element } from "./dom";
import { duration, integer } from "./format";
import { readFragment, writeFragment } from "./fragment";

export interface Column<Row> {
  title: string;
  /** What the column sorts by. Rows without a value come last, and show a dash. */
  value: (row: Row) => number | string | null;
  /** What it shows, when that is not the value. */
  cell?: (row: Row) => Content;
  isNumber?: boolean;
  /** What the title means, shown on hovering it. */
  hint?: string;
}

export interface TableOptions<Row> {
  /** Keeps the reader's order in the fragment, as `sort.NAME=TITLE`, or `-TITLE` when descending, and the rows shown as `more.NAME`. */
  name?: string;
  /** The order until the reader chooses one, written the same way. */
  order?: string;
  /** A row to highlight. It comes first if the table would have to grow to show it. */
  selected?: Row;
}

const ROWS_AT_ONCE = 200;
const collator = new Intl.Collator("en", { numeric: true });

export function timeColumn<Row>(title: string, value: (row: Row) => number | null): Column<Row> {
  return { title, value, cell: (row) => duration(value(row) ?? 0), isNumber: true };
}

export function countColumn<Row>(title: string, value: (row: Row) => number): Column<Row> {
  return { title, value, cell: (row) => integer(value(row)), isNumber: true };
}

/** Without the columns that are empty in every row. */
export function withValues<Row>(columns: Column<Row>[], rows: readonly Row[]): Column<Row>[] {
  return columns.filter((column) => rows.some((row) => column.value(row) !== null));
}

function sorted<Row>(rows: readonly Row[], column: Column<Row>, direction: number): Row[] {
  const keyed = rows.map((row) => ({ row, key: column.value(row) }));
  keyed.sort(({ key: left }, { key: right }) => {
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    if (typeof left === "number" && typeof right === "number") return direction * (left - right);
    return direction * collator.compare(String(left), String(right));
  });
  return keyed.map(({ row }) => row);
}

function tableRow<Row>(columns: Column<Row>[], row: Row, isSelected: boolean): HTMLElement {
  const cell = (column: Column<Row>) => {
    const value = column.value(row);
    const content = value === null ? "–" : (column.cell?.(row) ?? String(value));
    return element("td", column.isNumber ? { class: "number" } : {}, content);
  };
  return element("tr", isSelected ? { class: "selected", "aria-current": "true" } : {}, ...columns.map(cell));
}

/** A click on a heading sorts: numbers largest first, text from A. A long table grows on request. */
export function sortableTable<Row>(
  columns: Column<Row>[],
  allRows: readonly Row[],
  { name, order, selected }: TableOptions<Row> = {},
): HTMLElement {
  let [rows, listed] = [allRows, allRows];
  const body = element("tbody");
  const more = button("", () => {
    showRows(body.childElementCount + ROWS_AT_ONCE);
    if (name) writeFragment({ [`more.${name}`]: [String(body.childElementCount)] });
  });
  const headings = columns.map((column) => {
    const sort = () => reorder(column, heading.getAttribute("aria-sort"));
    const heading = element("th", column.isNumber ? { class: "number" } : {});
    heading.append(button(column.title, sort, { class: "link", "aria-label": `Sort by ${column.title}` }));
    if (column.hint) heading.title = column.hint;
    return heading;
  });

  function showRows(count: number): void {
    const next = listed.slice(body.childElementCount, count);
    body.append(...next.map((row) => tableRow(columns, row, row === selected)));
    const left = rows.length - body.childElementCount;
    more.textContent = `Show more (${integer(left)} left)`;
    more.hidden = left === 0;
  }

  function reorder(column: Column<Row>, before: string | null): void {
    const isDescending = before ? before === "ascending" : column.isNumber;
    const chosen = (isDescending ? "-" : "") + column.title;
    if (name) writeFragment({ [`sort.${name}`]: [chosen] });
    show(chosen);
  }

  function show(chosen = ""): void {
    const index = columns.findIndex(({ title }) => chosen === title || chosen === `-${title}`);
    for (const heading of headings) heading.removeAttribute("aria-sort");
    if (index >= 0) {
      const isDescending = chosen !== columns[index].title;
      headings[index].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
      rows = sorted(rows, columns[index], isDescending ? -1 : 1);
    }
    const isFar = selected !== undefined && rows.indexOf(selected) >= ROWS_AT_ONCE;
    listed = isFar ? [selected, ...rows.filter((row) => row !== selected)] : rows;
    body.replaceChildren();
    showRows(Math.max(ROWS_AT_ONCE, Number(name && readFragment().get(`more.${name}`)) || 0));
  }

  show((name && readFragment().get(`sort.${name}`)) ?? order);
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  return element("div", { class: "table" }, table, more);
}
