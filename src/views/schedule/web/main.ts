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
import { budgetWords, caveats } from "./words";

/** A table of more would push the findings' proof off the first screen. */
const FEW_RUNS = 3;

const HINTS = [
  ["Zoom to", "Shift+drag, double-click"],
  ["Follow a micro-batch", "hover, click to keep, Esc"],
  ["Mark a rank", "click its label"],
  ["Scroll", "wheel over the ranks"],
];

function subtitle({ runs }: Schedule): string {
  const iterations = runs.reduce((sum, run) => sum + run.iterations.length, 0);
  return (
    counted(runs.length, "run") + (iterations > runs.length ? ` · ${counted(iterations, "iteration")}` : "")
  );
}

function budgetLine(chart: Chart): HTMLElement {
  const node = element("p", { class: "budget muted", role: "status", "aria-label": "Left out" });
  chart.onSettings(() => {
    node.textContent = budgetWords(chart.layout.panels);
    node.hidden = node.textContent === "";
  });
  return node;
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
    budgetLine(chart),
    chart.node,
    gestureHints(HINTS),
    remark(caveats(schedule.runs)),
  );
  // Findings are about the whole of the typical iteration: its bubbles, or the work of one rank.
  const evidenceOf = (index: number) => () => {
    const marked = schedule.evidence[index];
    chart.viewport.reset();
    chart.goTo(marked, { iterations: "typical", coloring: marked.rank === null ? "bubbles" : "ops" });
  };
  const hasFindings = shell.findings.length > 0;
  const [runs, charts] = [runTable(chart), [...iterationChart(chart), plot]];
  shell.main.append(
    ...(hasFindings ? [findingsSection(shell.findings, "", { evidenceOf })] : []),
    ...(hasFindings && schedule.runs.length > FEW_RUNS ? [...charts, runs] : [runs, ...charts]),
    whatIfSections(schedule.runs),
    rankTable(chart),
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
