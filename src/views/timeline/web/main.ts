import { startPage } from "@report/shell";
import "./timeline.css";
import { element } from "@report/dom";
import { counted, duration } from "@report/format";
import { fragmentWriter, readFragment } from "@report/fragment";
import { bringIntoView, screenHeight } from "@report/place";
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
import { attachRowKeys } from "./row_keys";
import { readRun, type Run } from "./run";
import { SearchBox } from "./search_box";
import { parseView, viewFragment } from "./settings";
import { keepTableScroll } from "./table_scroll";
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
  return Math.max(LOWEST_CHART, screenHeight() - (section.offsetHeight - chart.offsetHeight) - 8);
}

function keepInUrl(chart: Chart): void {
  chart.onChange(fragmentWriter(() => viewFragment(chart.view)));
  addEventListener("hashchange", () => void chart.restore(parseView(readFragment())));
}

/** The Operators tab is filled once its block is decoded. */
async function restoreTables(scrollTables: () => void): Promise<void> {
  if (readFragment().get("tab") === "operators") await readOperators();
  scrollTables();
}

startPage(async (shell) => {
  const [run, diagnosis, log] = await Promise.all([readRun(), readDiagnosis(), readLoggedRun()]);
  // A link that was written by hand or by another page has no scroll position.
  const hasPlace = readFragment().has("place");
  const view = atLinkedStep(parseView(readFragment()), run);
  shell.subtitle.textContent = subtitle(run);

  const section = element("section", { class: "timeline", "aria-label": "Timeline" });
  const chart: Chart = new Chart(run, diagnosis.culprits, view.settings, () =>
    chartRoom(section, chart.node),
  );
  const search = new SearchBox(chart);
  const save = () => savePicture(shell, chart.scene, search.notes());
  const controls = [toolbar(chart, search.field, save), search.results, legend(chart)];
  section.append(...controls, chart.node, footer(chart), attachRowKeys(chart));
  const firstScreen = await opening(shell, chart, diagnosis, log);
  // Nothing is awaited from the tables' making until they are on the page: a plot that is not there never draws.
  const tables = figures(chart, diagnosis, await readIdleTime(), shell.pages);
  shell.main.append(...firstScreen, section, tables);
  attachPointer(chart);
  await chart.restore(view);
  keepInUrl(chart);
  await search.settled();
  const scrollTables = keepTableScroll(tables);
  await restoreTables(scrollTables);
  // Where the page itself opens another tab, the URL still has the places of the last one.
  addEventListener("hashchange", (event) => event.isTrusted && void restoreTables(scrollTables));
  if (hasPlace) return;
  if (view.time ?? view.settings.marked) scrollToChart(chart);
  else if (readFragment().has("tab")) bringIntoView(tables, "start");
});
