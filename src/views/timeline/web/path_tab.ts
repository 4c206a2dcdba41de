// The tab that divides the critical path, and lists what changes would save.
import "./path.css";
import { button, type Content, element, sentence } from "@report/dom";
import { estimate } from "@report/findings";
import { counted, duration, percent } from "@report/format";
import { changeFragment, readFragment, startHistoryEntry } from "@report/fragment";
import { bringIntoView } from "@report/place";
import { type Column, sortableTable, timeColumn, withValues } from "@report/table";
import { remark, sideBySide, stageLabel, titled } from "@report/table_parts";
import type { Tab } from "@report/tabs";
import type { Chart } from "./chart";
import { pathDivisions } from "./path_divisions";
import { showLeg } from "./path_walk";
import { assumptionList, classTimes, doubtWords, legCaveats, legLength, stepWords } from "./path_words";
import { type Leg, legSplit, type Outcome, type Replay, type StepPath } from "./replay";
import { type Run, stageAt } from "./run";

const LONGEST_LEGS = 20;

const stepNumber = (run: Run, path: StepPath) => run.steps[path.step].number;

/** None stands for all steps. */
function chosenPath(run: Run): StepPath | undefined {
  const chosen = readFragment().get("path.step");
  return run.replay.paths.find((path) => String(stepNumber(run, path)) === chosen);
}

function stepChoice(run: Run, chosen: StepPath | undefined): HTMLElement {
  const steps = run.replay.paths.map((path) => String(stepNumber(run, path)));
  const options = steps.map((value) => element("option", { value }, `Step ${value}`));
  const all = element("option", { value: "" }, "All steps");
  const node = element("select", { id: "path-step", "aria-label": "Step" }, all, ...options);
  node.value = chosen ? String(stepNumber(run, chosen)) : "";
  node.hidden = steps.length < 2;
  node.addEventListener("change", () => {
    changeFragment({ "path.step": node.value ? [node.value] : [] });
    document.getElementById(node.id)?.focus(); // the tab was built anew
  });
  return node;
}

function lengthWords({ replay }: Run, paths: StepPath[]): string {
  const sum = (value: (path: StepPath) => number) => paths.reduce((total, path) => total + value(path), 0);
  const [length, offset] = [sum((path) => path.totals.length), sum((path) => path.clockOffset)];
  const over = paths.length > 1 ? ` over ${counted(paths.length, "step")}` : "";
  const legs = counted(
    sum((path) => path.legCount),
    "leg",
  );
  const isSkewed = duration(length + offset) !== duration(length);
  const clocks = isSkewed
    ? ` On the chart, whose clocks disagree, that is ${duration(length + offset)}.`
    : "";
  const doubts = doubtWords(paths.length > 1 ? replay.totals : paths[0].totals);
  return `${duration(length)}${over}, in ${legs}.${clocks} ${doubts}`;
}

function paceLine({ pace }: Replay): HTMLElement[] {
  if (!pace) return [];
  const [side, other] = pace.side === "rollout" ? ["Rollout", "Training"] : ["Training", "Rollout"];
  const slack = ` ${other} could take ${duration(pace.slack)} longer per step at no cost.`;
  return [element("p", { class: "pace" }, element("b", {}, `${side} sets the pace.`), ...sentence(slack))];
}

function outcomeTable({ stepTime }: Replay, title: string, outcomes: Outcome[]): HTMLElement {
  const columns: Column<Outcome>[] = [
    { title, value: (row) => row.change },
    { ...timeColumn("Saves", (row) => row.saving.middle), cell: (row) => estimate(row.saving.text) },
    {
      title: "Of the step",
      value: (row) => row.saving.expected,
      cell: (row) => percent(row.saving.middle, stepTime).replace("-", "−"),
      isNumber: true,
    },
    { ...timeColumn("Step then", (row) => row.stepTime.middle), cell: (row) => estimate(row.stepTime.text) },
  ];
  return sortableTable(withValues(columns, outcomes), outcomes, { name: "outcomes" });
}

function predictions(replay: Replay): HTMLElement {
  const { whatIf, limits } = replay;
  const note = `each on its own, for ${stepWords(replay)}`;
  const advice = remark("To replay a change of your own, set timeline.what_if, as in ['comm=0.5'].");
  return sideBySide(
    ...(limits.length > 0 ? [titled("Limits", note, outcomeTable(replay, "With", limits))] : []),
    whatIf.length > 0
      ? titled("What if", note, outcomeTable(replay, "Scenario", whatIf))
      : titled("What if", "", advice),
  );
}

function longestLegs(chart: Chart, paths: StepPath[]): HTMLElement {
  const { run } = chart;
  const single = paths.flatMap((path) => path.legs).filter((leg) => leg.count === 1);
  const legs = single
    .sort((left, right) => legLength(run, right) - legLength(run, left))
    .slice(0, LONGEST_LEGS);
  if (legs.length === 0) return remark("All legs are so short that the page holds them only in groups.");
  const stageOf = (leg: Leg) => (leg.stage === null || run.isPlain ? undefined : stageAt(run, leg.stage));
  const link = (leg: Leg) =>
    button(duration(legLength(run, leg)), () => showLeg(chart, leg), {
      class: "link",
      title: "Walk the path from here",
    });
  const columns: Column<Leg>[] = [
    { ...timeColumn("Length", (leg) => legLength(run, leg)), cell: link },
    { title: "Step", value: (leg) => stepNumber(run, leg.path), isNumber: true },
    { title: "Worker", value: (leg) => run.workers[leg.worker].label },
    {
      title: "Stage",
      value: (leg) => stageOf(leg)?.name ?? null,
      cell: (leg) => stageLabel(stageOf(leg) ?? run.stepRange),
    },
    {
      title: "Largest class",
      value: (leg) => classTimes(run.replay, legSplit(run.replay, leg)).at(0)?.words ?? null,
    },
    {
      title: "Note",
      value: (leg) => legCaveats(leg).length || null,
      cell: (leg) => element("span", { class: "cluster" }, ...legCaveats(leg)),
    },
  ];
  return sortableTable(withValues(columns, legs), legs, { name: "legs" });
}

function pathPanel(chart: Chart): Content[] {
  const { run } = chart;
  const { replay } = run;
  const chosen = chosenPath(run);
  const paths = chosen ? [chosen] : replay.paths;
  const length = element("span", {}, ...sentence(lengthWords(run, paths)));
  const parts = [
    element("div", { class: "toolbar" }, stepChoice(run, chosen), length),
    ...paceLine(replay),
    pathDivisions(chart, (chosen ?? replay).totals, paths),
    predictions(replay),
    sideBySide(
      titled("Longest legs", "a click starts a walk there", longestLegs(chart, paths)),
      ...(replay.assumptions.length > 0
        ? [titled("What a prediction assumes", "", assumptionList(replay))]
        : []),
    ),
  ];
  return [element("div", { class: "path-tab" }, ...parts)];
}

export function pathTabs(chart: Chart): Tab[] {
  return chart.run.replay.paths.length > 0
    ? [{ key: "path", title: "Critical path", build: () => pathPanel(chart) }]
    : [];
}

/** As a new entry of the history. */
export function goToPathTab(): void {
  startHistoryEntry();
  changeFragment({ tab: ["path"], "path.step": [] });
  bringIntoView(document.querySelector(".tabs"), "start");
}
