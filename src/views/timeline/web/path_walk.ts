// Walks the chart along the critical path, and says below it where it stands.
import "./path.css";
import { button, element, isTaken } from "@report/dom";
import { writeFragment, startHistoryEntry } from "@report/fragment";
import type { Chart } from "./chart";
import { markedLeg } from "./draw_path";
import { scrollToChart } from "./evidence";
import { legRow } from "./leg_rows";
import { legWords } from "./path_words";
import type { Leg } from "./replay";
import { stageAt } from "./run";
import { viewFragment } from "./settings";

const MARGIN_AROUND_LEG = 0.75; // shows where the path comes from and goes to
const STEPS_BY_KEY = new Map([
  ["p", -1],
  ["n", 1],
]);

function zoomToLeg(chart: Chart, leg: Leg): void {
  const { run } = chart;
  const time = { start: leg.start, end: Math.max(leg.end, leg.start + 1) };
  const [stage, worker] = [leg.stage === null ? undefined : stageAt(run, leg.stage), run.workers[leg.worker]];
  const marked = { time, stage: stage?.name ?? null, workers: [worker.label], leg: leg.index };
  chart.change({ marked, measured: null, showsPath: true });
  chart.viewport.include(time);
  chart.focus({ time, stage, worker }, MARGIN_AROUND_LEG);
  chart.scrollTo(legRow(chart.scene.layout, leg));
  scrollToChart(chart);
}

/** As a new entry of the history. */
export function showLeg(chart: Chart, leg: Leg): void {
  writeFragment(viewFragment(chart.view));
  startHistoryEntry();
  zoomToLeg(chart, leg);
  writeFragment(viewFragment(chart.view));
}

/** A walk starts at the first or last leg in view, and ends at the path's ends. */
function walk(chart: Chart, by: number): void {
  const { legs } = chart.run.replay;
  const here = markedLeg(chart.run, chart.settings);
  if (here) {
    zoomToLeg(chart, legs[here.index + by] ?? here);
    return;
  }
  const { start, end } = chart.viewport.range;
  const inView = legs.filter((leg) => leg.end > start && leg.start < end);
  const first = (inView.length > 0 ? inView : legs).at(by > 0 ? 0 : -1);
  if (first) showLeg(chart, first);
}

function walkButton(chart: Chart, label: string, name: string, key: string): HTMLElement {
  const by = STEPS_BY_KEY.get(key) ?? 0;
  return button(label, () => walk(chart, by), {
    "aria-label": name,
    title: `${name} (${key.toUpperCase()})`,
  });
}

/** The switch that shows the path, and the buttons and keys that walk along it. */
export function pathControls(chart: Chart): HTMLElement[] {
  if (chart.run.replay.legs.length === 0) return [];
  const box = element("input", { type: "checkbox" });
  box.addEventListener("change", () => chart.change({ showsPath: box.checked }));
  chart.onChange(() => (box.checked = chart.settings.showsPath));
  addEventListener("keydown", (event) => {
    const by = STEPS_BY_KEY.get(event.key.toLowerCase());
    if (by === undefined || isTaken(event)) return;
    event.preventDefault();
    walk(chart, by);
  });
  const label = element("label", { class: "cluster" }, box, "Critical path");
  const buttons = [walkButton(chart, "‹", "Previous leg", "p"), walkButton(chart, "›", "Next leg", "n")];
  return [element("span", { class: "cluster path-controls" }, label, ...buttons)];
}

/** Hidden unless a leg is marked. */
export function legLine(chart: Chart): HTMLElement {
  const readout = element("output", { "aria-label": "Marked leg" });
  const clear = button("Clear (Esc)", () => chart.change({ marked: null }), { class: "link" });
  const line = element("div", { class: "leg" }, readout, clear);
  let shown: Leg | undefined;
  chart.onChange(() => {
    const leg = markedLeg(chart.run, chart.settings);
    line.hidden = !leg || chart.settings.measured !== null;
    if (leg && leg !== shown) readout.replaceChildren(...legWords(chart.run, leg));
    shown = leg;
  });
  return line;
}
