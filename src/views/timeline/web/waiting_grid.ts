// Who waits for whom: a row for each rank that waits, and a column for each that was last.
import { clamp, largest } from "@report/collections";
import { element, swatch } from "@report/dom";
import { counted, duration } from "@report/format";
import type { Chart } from "./chart";
import { showCall } from "./chosen_call";
import type { Call, GridCell, Pair } from "./communication";
import { memberWords } from "./member_words";
import type { Run } from "./run";

const MOST_WITH_FIGURES = 8;
const MOST_WITH_ALL_NAMES = 32;
const NAMED_EVERY = 4; // beyond that
const LONGEST_NAME = 24;
const HINT = "Point at a cell, or move with the arrow keys.";
const MOVES: Record<string, number[] | undefined> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

/** Any waiting at all differs from none. */
function shade(share: number): string {
  return `color-mix(in srgb, rgb(var(--above)) ${(12 + 88 * share).toFixed(0)}%, var(--panel))`;
}

/** The labels of the workers in each row or column. */
function lineLabels({ workers, communication: { workers: waiting, starts } }: Run): string[][] {
  return starts.map((start, line) =>
    waiting.slice(start, starts.at(line + 1)).map(({ worker }) => workers[worker].label),
  );
}

/** Of the calls that the chart can show, the one in which the pair's wait is longest. */
function callOf(run: Run, { waiter, last }: Pair): Call | undefined {
  const wait = (call: Call) => call.parts.find((part) => part.worker === waiter)?.wait ?? 0;
  const calls = run.communication.calls.filter((call) => call.last === last && wait(call) > 0);
  return largest(calls, wait);
}

function cellWords(run: Run, waiters: string, lasts: string, cell: GridCell | undefined): string {
  if (!cell) return waiters === lasts ? `${waiters}: no waiting.` : `${waiters} did not wait for ${lasts}.`;
  const { waiter, last, calls, wait } = cell.longest;
  const pair = `${run.workers[waiter].label} waited ${duration(wait)} for ${run.workers[last].label}, in ${counted(calls, "call")}.`;
  return run.communication.fold === 1
    ? pair
    : `${waiters} waited ${duration(cell.wait)} for ${lasts}. Most: ${pair}`;
}

function gridTable(lines: string[][], cellAt: (row: number, column: number) => HTMLElement): HTMLElement {
  const names = lines.map(memberWords);
  const size =
    names.length <= MOST_WITH_FIGURES ? "figures" : names.length <= MOST_WITH_ALL_NAMES ? "small" : "tiny";
  const heading = (scope: string, line: number) => {
    const isNamed = size !== "tiny" || line % NAMED_EVERY === 0;
    const fits = names[line].length <= LONGEST_NAME || lines[line].length === 1;
    const name = fits ? names[line] : `${lines[line][0]} …`;
    return element("th", { scope, "aria-label": names[line] }, element("span", {}, isNamed ? name : ""));
  };
  const head = element("tr", {}, element("th"), ...names.map((_, column) => heading("col", column)));
  const rows = names.map((_, row) =>
    element("tr", {}, heading("row", row), ...names.map((__, column) => cellAt(row, column))),
  );
  const attributes = {
    class: `waiting-grid ${size}`,
    role: "grid",
    "aria-label": "Waiting by pair of ranks",
  };
  return element("table", attributes, element("thead", {}, head), element("tbody", {}, ...rows));
}

function shadeKey(most: number): HTMLElement {
  const item = (share: number) => element("span", {}, swatch(shade(share)), duration(share * most));
  return element("div", { class: "key muted" }, ...[0.1, 0.5, 1].map(item));
}

class WaitingGrid {
  readonly readout = element("output", { class: "grid-readout", "aria-label": "Chosen pair" }, HINT);
  readonly table: HTMLElement;
  private readonly names: string[];
  /** These two are by row, then column. */
  private readonly cells = new Map<number, GridCell>();
  private readonly nodes: HTMLElement[] = [];
  /** The one cell that Tab stops at. */
  private current: number;

  constructor(
    private readonly chart: Chart,
    private readonly worst: GridCell,
  ) {
    const lines = lineLabels(chart.run);
    this.names = lines.map(memberWords);
    const placeOf = (cell: GridCell) => cell.row * this.names.length + cell.column;
    for (const cell of chart.run.communication.cells) this.cells.set(placeOf(cell), cell);
    this.table = gridTable(lines, () => this.addNode());
    this.current = placeOf(worst);
    this.nodes[this.current].tabIndex = 0;
    this.table.addEventListener("keydown", (event) => this.press(event));
  }

  private addNode(): HTMLElement {
    const place = this.nodes.length;
    const cell = this.cells.get(place);
    const figure = cell && this.names.length <= MOST_WITH_FIGURES ? duration(cell.wait) : "";
    const node = element("td", { tabindex: "-1" }, figure);
    if (cell) node.style.background = shade(cell.wait / this.worst.wait);
    node.addEventListener("pointerenter", () => this.describe(place));
    node.addEventListener("focus", () => this.choose(place));
    node.addEventListener("click", () => this.show(place));
    this.nodes.push(node);
    return node;
  }

  private callAt(place: number): Call | undefined {
    const cell = this.cells.get(place);
    return cell && callOf(this.chart.run, cell.longest);
  }

  private describe(place: number): void {
    const { names } = this;
    const [row, column] = [Math.floor(place / names.length), place % names.length];
    const words = cellWords(this.chart.run, names[row], names[column], this.cells.get(place));
    const canShow = this.callAt(place) !== undefined;
    this.nodes[place].style.cursor = canShow ? "pointer" : "";
    this.readout.textContent = words + (canShow ? " Click or Enter shows one." : "");
  }

  private choose(place: number): void {
    this.nodes[this.current].tabIndex = -1;
    this.nodes[(this.current = place)].tabIndex = 0;
    this.describe(place);
  }

  private show(place: number): void {
    const call = this.callAt(place);
    if (call) showCall(this.chart, call);
  }

  private press(event: KeyboardEvent): void {
    const move = MOVES[event.key];
    if ((!move && event.key !== "Enter") || event.altKey || event.ctrlKey || event.metaKey) return;
    // The same keys would pan the chart.
    event.preventDefault();
    event.stopPropagation();
    if (move) this.move(move);
    else this.show(this.current);
  }

  private move([down, right]: number[]): void {
    const side = this.names.length;
    const row = clamp(Math.floor(this.current / side) + down, 0, side - 1);
    const column = clamp((this.current % side) + right, 0, side - 1);
    this.nodes[row * side + column].focus();
  }
}

/** Empty if no rank waited. */
export function waitingGrid(chart: Chart): HTMLElement[] {
  const worst = largest(chart.run.communication.cells, (cell) => cell.wait);
  if (!worst) return [];
  const { table, readout } = new WaitingGrid(chart, worst);
  return [element("div", { class: "grid-frame" }, table), shadeKey(worst.wait), readout];
}
