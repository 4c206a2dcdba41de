// The critical path by class, by rank and by stage. Each table adds up to its length.
import { largest } from "@report/collections";
import { button, type Content, element } from "@report/dom";
import { percent } from "@report/format";
import { type Column, sortableTable, timeColumn } from "@report/table";
import { sideBySide, stageLabel, titled } from "@report/table_parts";
import type { Chart } from "./chart";
import { showLeg } from "./path_walk";
import { classTimes, pathClassColor } from "./path_words";
import { type Leg, legSplit, type PathTotals, type StepPath } from "./replay";
import { stageAt } from "./run";

interface Share {
  name: string;
  /** Shown beside the name, and in the bar. */
  color?: string;
  time: number;
  /** How much of a leg belongs to it. */
  timeIn: (leg: Leg) => number;
}

const BETWEEN_STAGES = "between stages";

function shareBar({ time, color }: Share, whole: number): HTMLElement {
  const bar = element("span");
  Object.assign(bar.style, { width: `${(100 * time) / whole}%`, background: color ?? "" });
  return element("span", {}, percent(time, whole), element("span", { class: "share-bar" }, bar));
}

function nameLink(chart: Chart, paths: StepPath[], { name, color, timeIn }: Share): Content {
  const show = () => {
    const leg = largest(
      paths.flatMap((path) => path.legs),
      timeIn,
    );
    if (leg && timeIn(leg) > 0) showLeg(chart, leg);
  };
  return button(color ? stageLabel({ name, color }) : name, show, {
    class: "link",
    title: "Show its longest leg",
  });
}

export function pathDivisions(chart: Chart, totals: PathTotals, paths: StepPath[]): HTMLElement {
  const { run } = chart;
  const { replay } = run;
  const lengthIf = (isChosen: (leg: Leg) => boolean) => (leg: Leg) =>
    isChosen(leg) ? leg.end - leg.start : 0;
  const between = (time: number): Share => ({
    name: BETWEEN_STAGES,
    time,
    timeIn: lengthIf((leg) => leg.stage === null),
  });
  const classes = classTimes(replay, totals.byClass).map((one): Share => {
    const index = replay.classes.findIndex(({ name }) => name === one.name);
    return {
      name: one.words,
      color: pathClassColor(one),
      time: one.time,
      timeIn: (leg) => legSplit(replay, leg)[index],
    };
  });
  const workers = totals.byWorker.map(([index, time]): Share =>
    index === null
      ? between(time)
      : { name: run.workers[index].label, time, timeIn: lengthIf((leg) => leg.worker === index) },
  );
  const stages = totals.byStage.map(([index, time]): Share => {
    if (index === null) return { ...between(time), name: "no stage", color: run.activityStyle.outside };
    const { name, color } = stageAt(run, index);
    return { name, color, time, timeIn: lengthIf((leg) => leg.stage === index) };
  });
  const table = (title: string, shares: Share[]) => {
    const columns: Column<Share>[] = [
      { title, value: (row) => row.name, cell: (row) => nameLink(chart, paths, row) },
      timeColumn("Time", (row) => row.time),
      { ...timeColumn("Share", (row) => row.time), cell: (row) => shareBar(row, totals.length) },
    ];
    const rows = shares.filter(({ time }) => time > 0);
    return titled(
      `By ${title.toLowerCase()}`,
      "",
      sortableTable(columns, rows, { name: `path-${title.toLowerCase()}`, order: "-Time" }),
    );
  };
  return sideBySide(
    table("Class", classes),
    table("Rank", workers),
    ...(run.isPlain ? [] : [table("Stage", stages)]),
  );
}
