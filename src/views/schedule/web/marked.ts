// The marked run or rank: where it lies in the chart, and what the line above the chart says of it.
import { button, element } from "@report/dom";
import { duration, shortened } from "@report/format";
import type { Chart } from "./chart";
import type { Layout, Panel } from "./layout";
import type { Marked } from "./settings";
import { panelName, pct } from "./words";

export interface MarkedBand {
  panel: Panel;
  top: number;
  bottom: number;
}

/** One for each iteration in the chart. Without a row of the rank, a band covers all rows of the run. */
export function markedBands({ panels, rowHeight }: Layout, marked: Marked | null): MarkedBand[] {
  return panels
    .filter(({ run }) => run.name === marked?.run)
    .map((panel) => {
      const row = panel.rows.findIndex(({ rank }) => rank === marked?.rank);
      const top = panel.top + Math.max(0, row) * rowHeight;
      return { panel, top, bottom: top + (row < 0 ? panel.rows.length : 1) * rowHeight };
    });
}

function median(values: number[]): number {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Empty if nothing is marked. It gives figures only where the chart has one iteration of the run. */
export function markedWords(layout: Layout, marked: Marked | null): string {
  if (!marked) return "";
  const bands = markedBands(layout, marked);
  const ofRank = marked.rank === null ? "" : `, rank ${marked.rank}`;
  if (bands.length !== 1) return shortened(marked.run, 60) + ofRank + (bands.length ? "" : " (not shown)");
  const { run, iteration } = bands[0].panel;
  const name = panelName(run, iteration) + ofRank;
  if (marked.rank === null) return `${name}: the mean bubble is ${pct(iteration.bubblePct)}`;
  const rank = iteration.ranks.find((one) => one.rank === marked.rank);
  if (!rank) return `${name} (not shown)`;
  const usual = median(iteration.ranks.map(({ busy }) => busy));
  const peer = iteration.ranks.length < run.stages ? "median of the ranks shown" : "median rank";
  const against = iteration.ranks.length > 1 ? `, and the ${peer} for ${duration(usual)}` : "";
  return `${name}: busy for ${duration(rank.busy)}${against}`;
}

export function markedLine(chart: Chart): HTMLElement {
  const words = element("span", { role: "status", "aria-label": "Marked evidence" });
  const clear = button("×", () => chart.change({ marked: null }), {
    "aria-label": "Clear the mark",
    title: "Clear the mark (Esc)",
  });
  const node = element("span", { class: "marked" }, words, clear);
  chart.onSettings(() => {
    words.textContent = markedWords(chart.layout, chart.settings.marked);
    node.hidden = !chart.settings.marked;
  });
  return node;
}
