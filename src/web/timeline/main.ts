import { startPage } from "../common/shell";
import "./timeline.css";
import { element } from "../common/dom";
import { counted, duration } from "../common/format";
import { readFragment, writeFragment } from "../common/fragment";
import { Chart } from "./chart";
import { legend } from "./legend";
import { savePicture } from "./picture";
import { attachPointer } from "./pointer";
import { readRun, type Run } from "./run";
import { parseView, viewFragment } from "./settings";
import { stageTable } from "./stage_table";
import { footer, toolbar } from "./toolbar";

const LOWEST_CHART = 260;
const URL_DELAY_MS = 100; // browsers refuse to rewrite the URL for every frame

function subtitle(run: Run): string {
  const steps = run.steps.length > 0 ? [counted(run.steps.length, "step")] : [];
  const counts = [counted(run.workers.length, "worker"), ...steps, counted(run.spans.length, "span")];
  return `${counts.join(" · ")} · ${duration(run.time.end)} from ${run.origin}`;
}

/** The rest of the first screen; or a screen of its own, when much stands above the chart. */
function chartRoom(section: HTMLElement, chart: HTMLElement): number {
  const above = section.offsetTop < innerHeight * 0.3 ? section.offsetTop : 0;
  return Math.max(LOWEST_CHART, innerHeight - above - (section.offsetHeight - chart.offsetHeight) - 8);
}

function keepInUrl(chart: Chart): void {
  let timer = 0;
  chart.onChange(() => {
    clearTimeout(timer);
    timer = setTimeout(() => writeFragment(viewFragment(chart.view)), URL_DELAY_MS);
  });
  addEventListener("hashchange", () => void chart.restore(parseView(readFragment())));
}

startPage(async (shell) => {
  const run = await readRun();
  const view = parseView(readFragment());
  shell.subtitle.textContent = subtitle(run);

  // Answers come before the chart, and lead into it through Chart.focus.
  const answers = element("section", { class: "answers" });
  const section = element("section", { "aria-label": "Timeline" });
  const chart: Chart = new Chart(run, view.settings, () => chartRoom(section, chart.node));
  const save = () => savePicture(shell, chart.scene);
  section.append(toolbar(chart, save), legend(chart), chart.node, footer(chart));
  shell.main.append(answers, section, stageTable(chart));
  attachPointer(chart);
  await chart.restore(view);
  keepInUrl(chart);
});
