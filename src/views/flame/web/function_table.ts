import { button, element } from "@report/dom";
import { percent, shortened } from "@report/format";
import { onFragmentChange } from "@report/fragment";
import { type Column, sortableTable } from "@report/table";
import { remark, titled } from "@report/table_parts";
import { type Explorer, SCOPE } from "./explorer";
import { showFunction } from "./jumps";
import type { FunctionRow } from "./selection";
import { briefAmount, change, withoutFolders } from "./words";

type Measure = "self" | "total";
const TITLES = { self: "Self", total: "Total" };
const LONGEST_FILE = 60;

function shareBar(part: number, whole: number): HTMLElement {
  const node = element("span", { class: "share" }, percent(part, whole));
  node.style.backgroundSize = `${percent(part, whole)} 100%`;
  return node;
}

function measureColumns(explorer: Explorer, measure: Measure): Column<FunctionRow>[] {
  const { profile, whole } = explorer;
  const title = TITLES[measure];
  const value = (row: FunctionRow) => row[measure].run;
  const columns: Column<FunctionRow>[] = [
    { title, value, cell: (row) => briefAmount(profile, value(row)) },
    { title: `${title} %`, value, cell: (row) => shareBar(value(row), whole.run) },
  ];
  if (explorer.isCompared) {
    const before = (row: FunctionRow) => row[measure].baseline;
    const difference = (row: FunctionRow) => {
      const { run, baseline } = explorer.compared(row[measure]);
      return run - baseline;
    };
    columns.push(
      { title: `Baseline ${measure}`, value: before, cell: (row) => briefAmount(profile, before(row)) },
      { title: `${title} change`, value: difference, cell: (row) => change(explorer, row[measure]) },
    );
  }
  return columns.map((column) => ({ ...column, isNumber: true }));
}

/** A long path is cut at its start, so that the file's name stays. A comparison has room only for that name. */
function fileCell(file: string, isCompared: boolean): HTMLElement {
  const path = isCompared ? withoutFolders(file) : file;
  const shown = path.length > LONGEST_FILE ? `…${path.slice(1 - LONGEST_FILE)}` : path;
  return element("span", { class: "muted file", title: file }, shown);
}

function markChosen({ chosen }: Explorer, holder: HTMLElement): void {
  for (const link of holder.querySelectorAll<HTMLElement>("[data-fn]"))
    link.setAttribute("aria-current", String(link.dataset.fn === String(chosen)));
}

function table(explorer: Explorer, showGraph: () => void): HTMLElement {
  const { profile, found } = explorer;
  const { functions } = profile;
  const rows = explorer.rows.filter(({ fn }) => found?.[fn] ?? true);
  if (rows.length === 0) return remark("No function is left by the search and the filters.");
  const nameCell = ({ fn }: FunctionRow) => {
    const show = () => {
      showFunction(explorer, fn);
      showGraph();
    };
    const { name } = functions[fn];
    const marks = { "data-fn": String(fn), "aria-current": String(fn === explorer.chosen) };
    return button(shortened(name, 200), show, { class: "link", title: name, ...marks });
  };
  const columns: Column<FunctionRow>[] = [
    { title: "Function", value: ({ fn }) => functions[fn].name, cell: nameCell },
    ...measureColumns(explorer, "self"),
    ...measureColumns(explorer, "total"),
  ];
  if (functions.some(({ file }) => file !== ""))
    columns.push({
      title: "File",
      value: ({ fn }) => functions[fn].file,
      cell: ({ fn }) => fileCell(functions[fn].file, explorer.isCompared),
    });
  return sortableTable(columns, rows, {
    name: "functions",
    order: explorer.isCompared ? "-Self change" : "-Self",
  });
}

export function functionTable(explorer: Explorer, showGraph: () => void): HTMLElement {
  const holder = element("div", { class: "functions" });
  const fill = () => holder.replaceChildren(table(explorer, showGraph));
  explorer.follow(fill, [...SCOPE, "search", "compare"]);
  explorer.follow(() => markChosen(explorer, holder), ["function"]);
  onFragmentChange((key) => key === "sort.functions", fill);
  const unit = explorer.profile.unit === "samples" ? "In samples. " : "";
  const note = `${unit}Total includes what a function calls, and counts recursion once. Click a name to zoom to it.`;
  return titled("Functions", note, holder);
}
