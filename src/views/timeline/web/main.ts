import { startPage } from "@report/shell";
import "./timeline.css";
import { element } from "@report/dom";
import { counted, duration } from "@report/format";
import { fragmentWriter, readFragment } from "@report/fragment";
import { Chart } from "./chart";
import { readDiagnosis } from "./diagnosis";
import { scrollToChart } from "./evidence";
import { figures } from "./figures";
import { readIdleTime } from "./idle_table";
import { legend } from "./legend";
import { atLinkedStep, readLoggedRun } from "./log_link";
import { opening } from "./opening";
import { readOperators } from "./operators";
import { savePicture } from "./picture";
import { attachPointer } from "./pointer";
import { readRun, type Run } from "./run";
import { parseView, viewFragment } from "./settings";
import { footer, toolbar } from "./toolbar";

const LOWEST_CHART = 260;

function subtitle(run: Run): string {
  const steps = run.steps.length > 0 ? [counted(run.steps.length, "step")] : [];
  const counts = [counted(run.workers.length, "worker"), ...steps, counted(run.spans.length, "span")];
  const caveat = run.mixesClocks ? ", where there is a wall clock" : "";
  return `${counts.join(" · ")} · ${duration(run.length)} from ${run.origin}${caveat}`;
}

/** With its controls, the chart may fill one screen. */
function chartRoom(section: HTMLElement, chart: HTMLElement): number {
  return Math.max(LOWEST_CHART, innerHeight - (section.offsetHeight - chart.offsetHeight) - 16);
}

function keepInUrl(chart: Chart): void {
  chart.onChange(fragmentWriter(() => viewFragment(chart.view)));
  addEventListener("hashchange", () => void chart.restore(parseView(readFragment())));
}

startPage(async (shell) => {
  const [run, diagnosis, log] = await Promise.all([readRun(), readDiagnosis(), readLoggedRun()]);
  const view = atLinkedStep(parseView(readFragment()), run);
  shell.subtitle.textContent = subtitle(run);

  const section = element("section", { class: "timeline", "aria-label": "Timeline" });
  const chart: Chart = new Chart(run, diagnosis.culprits, view.settings, () =>
    chartRoom(section, chart.node),
  );
  const save = () => savePicture(shell, chart.scene);
  section.append(toolbar(chart, save), legend(chart), chart.node, footer(chart));
  const tables = figures(chart, diagnosis, await readIdleTime());
  shell.main.append(...(await opening(shell, chart, diagnosis, log)), section, tables);
  attachPointer(chart);
  await chart.restore(view);
  keepInUrl(chart);
  if (readFragment().get("tab") === "operators") await readOperators();
  // If the URL has a time range, marked evidence or a tab, the page scrolls there.
  if (view.time ?? view.settings.marked) scrollToChart(chart);
  else if (readFragment().has("tab")) tables.scrollIntoView();
});
