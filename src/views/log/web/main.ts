import { type Shell, startPage } from "@report/shell";
import "./log.css";
import { gestureHints } from "@report/controls";
import { choice, element } from "@report/dom";
import { findingsSection } from "@report/findings";
import { Tooltip } from "@report/tooltip";
import { answersSection, keyFigures } from "./answers";
import { Chart } from "./chart";
import { type Evidence, type Log, readLog, type Run } from "./data";
import { showEvidence } from "./evidence";
import { attachPointer } from "./pointer";
import { profiledLinks } from "./profiled";
import { runsSection } from "./runs";
import { State } from "./state";
import { comparisonSection, hoursSection, otherTimersSection } from "./tables";
import { tokensSection } from "./tokens_section";
import { chartControls, legend, metricControls, options } from "./toolbar";

const HINTS = [
  ["Zoom to", "Shift+drag, click a label"],
  ["Hide a timer", "click it in the legend"],
  ["Highlight it", "Shift+click, Esc"],
];

function calmLine({ runs }: Log): string {
  return runs.some((run) => run.numbers.length > 0)
    ? "No findings. The answers below say what was checked."
    : "No findings.";
}

/** Holds what `build` gives for the run in detail. */
function ofRun(state: State, build: () => HTMLElement[], attributes = {}): HTMLElement {
  const node = element("div", attributes);
  state.onRun(() => node.replaceChildren(...build()));
  return node;
}

function runChoice(state: State): HTMLElement[] {
  const { runs } = state.log;
  if (runs.length === 1) return [];
  const list = choice<string>("Run", {}, () => state.chooseRun(runs[list.selectedIndex]));
  list.append(...options(runs.map(({ name }) => name)));
  state.onRun(() => (list.selectedIndex = runs.indexOf(state.run)));
  return [list];
}

function stepsSection(shell: Shell, state: State, tooltip: Tooltip): HTMLElement {
  const chart = new Chart(state);
  chart.node.append(chart.stackCanvas, metricControls(chart), chart.curveCanvas);
  attachPointer(chart, tooltip);
  const figures = ofRun(state, () => keyFigures(state.run), { class: "figures" });
  const controls = chartControls(shell, chart);
  const heading = element("div", { class: "toolbar" }, ...runChoice(state), figures, controls);
  const body = element(
    "div",
    {},
    legend(state),
    chart.node,
    ofRun(state, () => profiledLinks(state.run)),
  );
  const hints = gestureHints(HINTS);
  const empty = element("p", { class: "calm" }, "No step was logged, so there is nothing to chart.");
  state.onRun(() => {
    empty.hidden = state.run.numbers.length > 0;
    body.hidden = controls.hidden = hints.hidden = !empty.hidden;
  });
  return element("section", { class: "steps", "aria-label": "Steps" }, heading, body, hints, empty);
}

function details(state: State, tooltip: Tooltip, show: (evidence: Evidence) => void): HTMLElement {
  const showTimer = (timer: number) =>
    show({ run: state.log.runs.indexOf(state.run), timer, metric: "", steps: null });
  return element(
    "div",
    { class: "details" },
    ofRun(state, () => [...comparisonSection(state.run), answersSection(state.run)]),
    element(
      "div",
      {},
      ofRun(state, () => hoursSection(state.run, showTimer)),
      tokensSection(state, tooltip),
      ofRun(state, () => otherTimersSection(state.run, showTimer)),
    ),
  );
}

startPage(async (shell) => {
  const log = await readLog();
  const [state, tooltip] = [new State(log), new Tooltip()];
  shell.subtitle.textContent = log.headline;
  const steps = stepsSection(shell, state, tooltip);
  // The chart has its height only once it is drawn.
  const reveal = () => requestAnimationFrame(() => steps.scrollIntoView({ block: "nearest" }));
  const show = (evidence: Evidence) => {
    showEvidence(state, evidence);
    reveal();
  };
  const chooseRun = (run: Run) => {
    state.chooseRun(run);
    reveal();
  };
  const evidenceOf = (index: number) => {
    const evidence = log.evidence[index];
    const hasPlace = log.runs.length > 1 || log.runs[0].numbers.length > 0;
    return hasPlace ? () => show(evidence) : undefined;
  };
  shell.main.append(
    findingsSection(shell.findings, calmLine(log), { evidenceOf }),
    ...(log.runs.length > 1 ? [runsSection(state, chooseRun)] : []),
    steps,
    details(state, tooltip, show),
  );
  state.changed();
  if (state.settings.marked) reveal();
});
