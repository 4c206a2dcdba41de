// What hovering says.
import { groupBy } from "@report/collections";
import { type Content, element, swatch } from "@report/dom";
import { counted, duration, integer, moment, percent, shortened } from "@report/format";
import { tooltipNote, tooltipTable, tooltipTitle } from "@report/tooltip";
import type { Range } from "@report/viewport";
import { Activity } from "./activity";
import { itemKind, itemRange, type Lane } from "./detail";
import { spansIn } from "./groups";
import { itemName } from "./paint_lanes";
import { type Span, topKernels, type Worker } from "./run";
import type { Scene } from "./scene";
import type { Target } from "./targets";

const KIND_NAMES = ["compute kernel", "communication", "copy", "annotation"];
const SPANS_LISTED = 20;
const STAGES_LISTED = 12;

function timeRows({ start, end }: Range, length: number): Content[][] {
  const precision = Math.max(1, length / 100);
  return [
    ["time", `${moment(start, precision)} to ${moment(end, precision)}`],
    ["duration", duration(length)],
  ];
}

function deviceRows(span: Span): Content[][] {
  if (!span.hasDeviceData) return [["device", "no device work was recorded, so idle time is unknown"]];
  const { compute, comm, exposedComm, copy, idle } = span;
  const unknown = span.length - compute - exposedComm - copy - idle;
  const times: Record<string, number> = { compute, comm, "exposed comm": exposedComm, copy, idle };
  if (unknown > span.length / 200) times.unknown = unknown;
  return Object.entries(times).map(([name, time]) => [
    name,
    time > 0 ? `${duration(time)} (${percent(time, span.length)})` : "0",
  ]);
}

function spanTooltip({ run }: Scene, span: Span): Content[] {
  const kernels = topKernels(run, span).map(({ name, calls, total }, i) => [
    i === 0 ? "top kernels" : "",
    `${duration(total)} in ${integer(calls)} × ${shortened(run.names[name], 40)}`,
  ]);
  return [
    tooltipTitle(swatch(span.stage.color), shortened(span.role, 200)),
    tooltipTable([
      ...(span.stage === run.stepRange ? [] : [["stage", shortened(span.stage.name, 200)]]),
      ...(span.step === null ? [] : [["step", String(span.step)]]),
      ["worker", span.worker.label],
      ...timeRows(span, span.length),
      ...deviceRows(span),
      ...kernels,
      ["file", span.capture.file],
    ]),
  ];
}

function itemTooltip({ run }: Scene, lane: Lane, item: number): Content[] {
  const { length, busy, count } = lane.items;
  return [
    tooltipTitle(shortened(itemName(run, lane, item), 600)),
    tooltipTable([
      ["kind", KIND_NAMES[itemKind(lane, item)]],
      ["on", lane.label],
      ...timeRows(itemRange(lane, item), length[item]),
      ...(count[item] > 1
        ? [["folded", `${counted(count[item], "event")} that cover ${duration(busy[item])}`]]
        : []),
      ["file", lane.capture.file],
    ]),
  ];
}

export function targetTooltip(scene: Scene, target: Target, others: number): Content[] {
  const content =
    "span" in target ? spanTooltip(scene, target.span) : itemTooltip(scene, target.lane, target.item);
  return others > 0 ? [...content, tooltipNote(`${integer(others)} more under this pixel.`)] : content;
}

/** What the device did most during the pixel at `time`. */
function deviceState(scene: Scene, activity: Activity, span: Span, time: number, mayDecode: boolean): string {
  const isRecorded = time >= span.start + span.unrecordedHead && time <= span.end - span.unrecordedTail;
  if (!span.hasDeviceData || !isRecorded) return "no device data";
  const columnsPerNano = 1 / scene.viewport.timePerPixel;
  activity.fill(
    span,
    { origin: 0.5 - (time - span.start) * columnsPerNano, columnsPerNano, left: 0, right: 1 },
    mayDecode,
  );
  const shares = [activity.compute[0], activity.comm[0], activity.copy[0]];
  shares.push(1 - shares[0] - shares[1] - shares[2]);
  return ["computing", "communicating", "copying", "idle"][shares.indexOf(Math.max(...shares))];
}

/** "rank 0 to rank 5, rank 9": the first few runs of neighbouring workers. */
function workerRuns(workers: Worker[]): string {
  const runs: Worker[][] = [];
  for (const worker of [...new Set(workers)].sort((left, right) => left.index - right.index)) {
    const run = runs.at(-1);
    if (run?.[1].index === worker.index - 1 && run[1].pool === worker.pool) run[1] = worker;
    else runs.push([worker, worker]);
  }
  const texts = runs
    .slice(0, 3)
    .map(([first, last]) => (first === last ? first.label : `${first.label} to ${last.label}`));
  return texts.join(", ") + (runs.length > 3 ? ", …" : "");
}

function stageCell(span: Span): Content {
  return element("span", {}, swatch(span.stage.color), shortened(span.stage.name, 40));
}

function rowsByStage(spans: Span[], stateOf: (span: Span) => string): Content[][] {
  const stages = [...groupBy(spans, (span) => span.stage).values()];
  const rows = stages.slice(0, STAGES_LISTED).map((ofStage) => {
    const lines = [...groupBy(ofStage, stateOf)].map(([state, some]) =>
      element("div", {}, `${integer(some.length)} ${state}: ${workerRuns(some.map((span) => span.worker))}`),
    );
    return [stageCell(ofStage[0]), element("div", {}, ...lines)];
  });
  return stages.length > rows.length
    ? [...rows, [`and ${counted(stages.length - rows.length, "more stage")}`]]
    : rows;
}

/** All ranks at one moment: a line for each span, or for each stage when they are many. */
export function momentTooltip(scene: Scene, time: number): Content[] {
  const spans = scene.layout.rows.flatMap((row) =>
    row.kind === "spans" ? spansIn(row.track, { start: time, end: time }) : [],
  );
  const isFew = spans.length <= SPANS_LISTED;
  const activity = new Activity(scene.run, scene.store, 1);
  const stateOf = (span: Span) => deviceState(scene, activity, span, time, isFew);
  const rows = isFew
    ? spans.map((span) => [span.worker.label, stageCell(span), duration(span.length), stateOf(span)])
    : rowsByStage(spans, stateOf);
  const active = new Set(spans.map((span) => span.worker));
  const outside = scene.run.workers.filter((worker) => !active.has(worker));
  return [
    tooltipTitle(`All ranks at ${moment(time, scene.viewport.timePerPixel)}`),
    tooltipTable(rows),
    ...(outside.length
      ? [tooltipNote(`${counted(outside.length, "worker")} in no bar: ${workerRuns(outside)}`)]
      : []),
  ];
}
