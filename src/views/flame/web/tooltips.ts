import type { Content } from "@report/dom";
import { percent, shortened } from "@report/format";
import { tooltipNote, tooltipTable, tooltipTitle } from "@report/tooltip";
import type { Explorer } from "./explorer";
import { type Cell, sumFrom } from "./layout";
import { cellName } from "./paint";
import { amountAndShare, change, functionFile } from "./words";

const LONGEST_TEXT = 400;

function boxFigures(explorer: Explorer, { box }: Cell): string[][] {
  const { selection, graph, zoom } = explorer;
  const rows = [
    [explorer.isBottomUp && box.depth === 1 ? "Self" : "Total", amountAndShare(explorer, box, "run")],
  ];
  if (!explorer.isBottomUp) {
    const self = { run: selection.self.run[box.node], baseline: selection.self.baseline[box.node] };
    rows.push(["Self", amountAndShare(explorer, self, "run")]);
  }
  if (zoom.box.parent && box.depth > zoom.box.depth)
    rows.push(["Of the zoomed frame", percent(box[graph.side], zoom.box[graph.side])]);
  if (explorer.isCompared)
    rows.push(["Baseline", amountAndShare(explorer, box, "baseline")], ["Change", change(explorer, box)]);
  return rows;
}

export function cellTooltip(explorer: Explorer, cell: Cell): Content[] {
  const title = tooltipTitle(shortened(cellName(explorer, cell), LONGEST_TEXT));
  if (cell.kind === "gap") return [title, tooltipNote("Click to zoom out to the nearest of them.")];
  if (cell.kind === "narrow") {
    const { graph } = explorer;
    const sum = sumFrom(graph.children(cell.box), cell.skipped, graph.side);
    const figures = [["Together", amountAndShare(explorer, { run: sum, baseline: sum }, graph.side)]];
    return [title, tooltipTable(figures), tooltipNote("Click to spread them out.")];
  }
  const file = shortened(functionFile(explorer.profile, cell.box.fn), LONGEST_TEXT);
  return [title, ...(file ? [tooltipNote(file)] : []), tooltipTable(boxFigures(explorer, cell))];
}
