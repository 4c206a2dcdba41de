import { startPage } from "@report/shell";
import "./heatmap.css";
import { hint } from "@report/controls";
import { element } from "@report/dom";
import { findingsSection, type ListOptions } from "@report/findings";
import { counted } from "@report/format";
import { fragmentWriter, onFragmentChange, readFragment } from "@report/fragment";
import { screenHeight } from "@report/place";
import { type Tab, tabs } from "@report/tabs";
import { evidenceControl } from "@report/trail";
import { Chart } from "./chart";
import { driftPanel } from "./drift";
import { type Evidence, readEvidence, showRow } from "./evidence";
import { layerBars } from "./layer_bars";
import { legend } from "./legend";
import { savePicture } from "./picture";
import { attachPointer } from "./pointer";
import { readRun, type Run } from "./run";
import { hasSums, layerNumbers, parseSettings, settingsFragment } from "./settings";
import { deadTable, groupTable, hottestTable, layerTable, note, rankTable } from "./tables";
import { toolbar } from "./toolbar";
import { figure, layerName } from "./words";

const LOWEST_CHART = 260;
const HINTS = [
  ["Figures", "hover a cell"],
  ["Show its layer", "click"],
  ["Move", "arrow keys"],
];

function subtitle(run: Run): string {
  const counts = {
    step: run.steps,
    role: run.roles.filter(Boolean),
    rank: run.ranks,
    layer: layerNumbers(run),
  };
  const parts = Object.entries(counts).flatMap(([noun, { length }]) =>
    length ? [counted(length, noun)] : [],
  );
  return [...parts, counted(run.experts, "expert"), `mean MaxVio ${figure(run.meanMaxVio)}`].join(" · ");
}

function calmText({ worst }: Run): string {
  if (worst.maxVio === 0) return "No finding. In every layer, all experts have the same load.";
  return `No finding. The worst MaxVio is ${figure(worst.maxVio)}, in ${layerName(worst)}.`;
}

function readingNote({ readings, callsLeftOut }: Run): HTMLElement {
  const leftOut = callsLeftOut ? [`Left out: ${counted(callsLeftOut, "backward or recompute call")}.`] : [];
  return note([...readings, ...leftOut].join(" "));
}

/** The rest of the first screen; or a screen of its own, when much stands above the chart. */
function chartRoom(section: HTMLElement, chart: HTMLElement): number {
  const above = section.offsetTop < innerHeight * 0.3 ? section.offsetTop : 0;
  const screen = Math.min(screenHeight(), innerHeight - above - 8);
  return Math.max(LOWEST_CHART, screen - (section.offsetHeight - chart.offsetHeight));
}

function figureTabs(chart: Chart): Tab[] {
  const { run } = chart;
  const tab = (key: string, title: string, build: (chart: Chart) => ReturnType<Tab["build"]>) => ({
    key,
    title,
    build: () => build(chart),
  });
  return [
    tab("hottest", "Hottest experts", hottestTable),
    tab("dead", "Dead experts", deadTable),
    tab("groups", "Steps and roles", groupTable),
    ...(hasSums(run) ? [tab("ranks", "Ranks", rankTable)] : []),
    tab("layers", "Layers", layerTable),
    ...(run.groups.some((group) => group.drift) ? [tab("drift", "Drift", driftPanel)] : []),
  ];
}

function findingLinks(chart: Chart, evidence: Evidence[]): ListOptions {
  const showExpert = (index: number) => () => showRow(chart, evidence[index].hotExpert, "ratio");
  const showRank = (index: number) => () => showRow(chart, evidence[index].busyRank, "tokens");
  const hasBoth = (index: number) => evidence[index].hotExpert && evidence[index].busyRank;
  return {
    evidenceOf: (index) => (evidence[index].hotExpert ? showExpert(index) : showRank(index)),
    linksOf: (index) =>
      hasBoth(index) ? [evidenceControl("Show the busy rank", index, showRank(index))] : [],
  };
}

/** `scroll` is the first row on screen and their count. It is left out while all rows fit. */
function keepInUrl(chart: Chart): void {
  const fragment = () => ({
    ...settingsFragment(chart.run, chart.settings),
    scroll: chart.rowsOnScreen ? [chart.rowsOnScreen.join(",")] : [],
  });
  const follow = () => {
    const url = readFragment();
    chart.change(parseSettings(chart.run, url));
    const [first, count] = (url.get("scroll") ?? "").split(",").map(Number);
    if (first >= 0 && count > 0) chart.scrollToRows(first, count);
  };
  follow();
  const write = fragmentWriter(fragment);
  chart.onChange(write);
  chart.node.addEventListener("scroll", write);
  onFragmentChange((key) => key in fragment(), follow);
}

startPage(async (shell) => {
  const [run, evidence] = await Promise.all([readRun(), readEvidence()]);
  shell.subtitle.textContent = subtitle(run);

  const section = element("section", { "aria-label": "Heatmap" });
  const chart: Chart = new Chart(run, parseSettings(run, readFragment()), () =>
    chartRoom(section, chart.node),
  );
  const bars = layerBars(chart);
  section.append(
    toolbar(chart),
    legend(chart, () => savePicture(shell, chart)),
    chart.node,
    bars.node,
    element("div", { class: "hints muted" }, ...HINTS.map(hint)),
  );
  shell.main.append(
    findingsSection(shell.findings, calmText(run), findingLinks(chart, evidence)),
    section,
    readingNote(run),
    tabs("Figures", figureTabs(chart), (key) => key.startsWith("sort.")),
  );
  attachPointer(chart, bars.canvas);
  keepInUrl(chart);
});
