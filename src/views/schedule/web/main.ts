import { startPage } from "@report/shell";
import "./schedule.css";
import { readJson } from "@report/blocks";
import { gestureHints } from "@report/controls";
import { element } from "@report/dom";
import { findingsSection } from "@report/findings";
import { counted } from "@report/format";
import { fragmentWriter, onFragmentChange, readFragment } from "@report/fragment";
import { remark } from "@report/table_parts";
import { Chart } from "./chart";
import type { Schedule } from "./data";
import { iterationChart } from "./iteration_chart";
import { attachPointer } from "./pointer";
import { parseView, viewFragment } from "./settings";
import { rankTable, runTable } from "./tables";
import { toolbar } from "./toolbar";
import { whatIfSections } from "./what_if";
import { caveats } from "./words";

const HINTS = [
  ["Zoom to", "Shift+drag, double-click"],
  ["Follow a micro-batch", "hover, click to keep, Esc"],
  ["Scroll", "wheel over the ranks"],
];

function subtitle({ runs }: Schedule): string {
  const iterations = runs.reduce((sum, run) => sum + run.iterations.length, 0);
  return (
    counted(runs.length, "run") + (iterations > runs.length ? ` · ${counted(iterations, "iteration")}` : "")
  );
}

startPage(async (shell) => {
  const schedule = await readJson<Schedule>("schedule");
  const viewInUrl = () => parseView(readFragment(), schedule);
  const chart = new Chart(schedule, viewInUrl().settings);
  shell.subtitle.textContent = subtitle(schedule);
  const plot = element(
    "section",
    { class: "schedule", "aria-label": "Schedule" },
    toolbar(shell, chart),
    chart.node,
    gestureHints(HINTS),
    remark(caveats(schedule.runs)),
  );
  const ranks = rankTable(chart);
  // Findings are about the typical iteration: its bubbles, or the work of its ranks.
  const evidenceOf = (index: number) => () => {
    const isBubble = shell.findings[index].kind === "pipeline_bubble";
    const settings = { ...chart.settings, hidden: new Set<string>(), microBatch: null };
    const coloring = isBubble ? "bubbles" : "ops";
    chart.restore({ settings: { ...settings, iterations: "typical", coloring }, time: null });
    (isBubble ? plot : ranks).scrollIntoView({ block: "nearest" });
  };
  shell.main.append(
    ...(shell.findings.length > 0 ? [findingsSection(shell.findings, "", { evidenceOf })] : []),
    runTable(chart),
    ...iterationChart(chart),
    plot,
    whatIfSections(schedule.runs),
    ranks,
  );
  chart.restore(viewInUrl());
  attachPointer(chart);
  const fragment = () => viewFragment(chart.view, schedule);
  chart.onChange(fragmentWriter(fragment));
  onFragmentChange(
    (key) => key in fragment(),
    () => chart.restore(viewInUrl()),
  );
});
