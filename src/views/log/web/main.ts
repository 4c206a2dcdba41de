import { type Shell, startPage } from "@report/shell";
import "./log.css";
import { readJson } from "@report/blocks";
import { gestureHints } from "@report/controls";
import { button, choice, element } from "@report/dom";
import { findingsSection } from "@report/findings";
import { readFragment, startHistoryEntry } from "@report/fragment";
import { changeSection, type Lead, leadSection } from "@report/lead";
import { bringIntoView } from "@report/place";
import { Tooltip } from "@report/tooltip";
import { answersSection, keyFigures, nextSection } from "./answers";
import { Chart } from "./chart";
import { type Log, readLog, type Run } from "./data";
import { showEvidence, showTimer } from "./evidence";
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

/** The step time of the run in detail, with its other figures. The chart of the steps is this page's picture. */
function stepTime({ run }: State, lead: Lead, showNext: () => void): HTMLElement[] {
  if (!run.stepTime) return [];
  const next = run.overrides ? [button("Overrides to profile it", showNext, { class: "link" })] : [];
  const picture = element("div", { class: "figures" }, ...keyFigures(run), ...next);
  return [leadSection({ ...lead, ...run.stepTime }, () => undefined, { picture })];
}

function stepsSection(shell: Shell, state: State, tooltip: Tooltip): HTMLElement {
  const chart = new Chart(state);
  chart.node.append(chart.stackCanvas, metricControls(chart), chart.curveCanvas);
  attachPointer(chart, tooltip);
  const [key, controls] = [legend(state), chartControls(shell, chart)];
  const heading = element("div", { class: "toolbar" }, ...runChoice(state), key, controls);
  const body = element(
    "div",
    {},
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

function comparisonOfRun(state: State, show: (timer: number) => void): HTMLElement {
  const node = element("div");
  state.onChoice(
    () => `${state.run.name}\n${state.settings.timer}`,
    () => node.replaceChildren(...comparisonSection(state.run, state.settings.timer, show)),
  );
  return node;
}

/** The chart has its height only once it is drawn. */
function reveal(part: HTMLElement): void {
  requestAnimationFrame(() => bringIntoView(part));
}

startPage(async (shell) => {
  const [log, lead] = await Promise.all([readLog(), readJson<Lead>("lead")]);
  // The timeline's link to its steps has no scroll position.
  const isLinkToMark = readFragment().get("steps") === "mark";
  const [state, tooltip] = [new State(log), new Tooltip()];
  shell.subtitle.textContent = log.headline;
  const steps = stepsSection(shell, state, tooltip);
  const plotTimer = (timer: number) => {
    showTimer(state, timer);
    reveal(steps);
  };
  const chooseRun = (run: Run) => {
    state.chooseRun(run);
    reveal(steps);
  };
  const [next, comparison] = [ofRun(state, () => nextSection(state.run)), comparisonOfRun(state, plotTimer)];
  const showNext = () => {
    startHistoryEntry();
    bringIntoView(next);
    next.querySelector("button")?.focus();
  };
  const evidenceOf = (index: number) => {
    if (log.runs.length === 1 && log.runs[0].numbers.length === 0) return undefined;
    return () => {
      showEvidence(state, log.evidence[index]);
      // Only the table has the baseline.
      reveal(shell.findings[index].kind === "regression" ? comparison : steps);
    };
  };
  const words = element(
    "div",
    {},
    comparison,
    next,
    ofRun(state, () => [answersSection(state.run)]),
  );
  const timers = element(
    "div",
    {},
    ofRun(state, () => hoursSection(state.run, plotTimer)),
    tokensSection(state, tooltip),
    ofRun(state, () => otherTimersSection(state.run, plotTimer)),
  );
  shell.main.append(
    ...changeSection(lead),
    ofRun(state, () => stepTime(state, lead, showNext), { class: "step-time" }),
    findingsSection(shell.findings, calmLine(log), { evidenceOf }),
    ...(log.runs.length > 1 ? [runsSection(state, chooseRun)] : []),
    steps,
    element("div", { class: "details" }, words, timers),
  );
  state.changed();
  if (isLinkToMark && state.settings.marked) reveal(steps);
});
