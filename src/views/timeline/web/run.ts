// The run as ../outputs/html.cpp writes it. Times are nanoseconds since its first span began.
import { ByteReader, readBlock, readColumns, readJson } from "@report/blocks";
import type { Range } from "@report/viewport";
import { type Communication, readCommunication } from "./communication";
import { readReplay, type Replay } from "./replay";

export interface Stage {
  index: number;
  name: string;
  color: string;
  spans: number;
  wall: number;
  p50: number;
  p90: number;
  max: number;
}

export interface Step extends Range {
  number: number;
}

export interface Worker {
  index: number;
  label: string;
  pool: "driver" | "rollout" | "trainer";
  /** Its device work that no span launched, by start. */
  outsideWork: Range[];
}

export interface Capture {
  file: string;
  /** The block with its detail, counted from 1; 0 when it has none. */
  block: number;
  offset: number;
  /** 0 when every event is there. Above 0 with no block, the detail is left out. */
  foldedBelow: number;
}

export interface Span extends Range {
  /** Exact, where `end - start` is not when clocks are months apart. */
  length: number;
  role: string;
  /** A driver's step range has the stand-in `Run.stepRange`. */
  stage: Stage;
  step: number | null;
  worker: Worker;
  capture: Capture;
  hasDeviceData: boolean;
  /** How long the device was not recorded at its start, and at its end. */
  unrecordedHead: number;
  unrecordedTail: number;
  compute: number;
  comm: number;
  exposedComm: number;
  copy: number;
  idle: number;
  activityGroup: number;
  /** Its slices of `Run.activity`. */
  firstSlice: number;
  slices: number;
  kernelsOffset: number;
}

export interface KernelTotal {
  name: number;
  calls: number;
  total: number;
}

/** Inside a bar, as in the PNG. `comm` and `idleFade` are for a light page. */
export interface ActivityStyle {
  comm: string;
  copy: string;
  /** Idle is the stage's colour, moved this far towards the page's. */
  idleFade: number;
  /** The strip of work outside stages, and its share of a row's height. */
  outside: string;
  outsideHeight: number;
}

export interface Run {
  origin: string;
  /** Like `origin`, it leaves out the captures without a wall clock where the run `mixesClocks`. */
  length: number;
  mixesClocks: boolean;
  /** The job names no stage, so its one stage is only called after a folder. */
  isPlain: boolean;
  time: Range;
  /** Without any span, and so long that the chart folds them. */
  longGaps: Range[];
  activityStyle: ActivityStyle;
  /** In order of first start, after `stepRange` if a span has that. */
  stages: Stage[];
  stepRange: Stage;
  steps: Step[];
  workers: Worker[];
  captures: Capture[];
  /** By start. */
  spans: Span[];
  names: string[];
  /** Three bytes per slice: compute, exposed communication and exposed copy, in 255ths. */
  activity: Uint8Array;
  kernels: Uint8Array;
  communication: Communication;
  replay: Replay;
}

interface Overview extends Pick<Run, "origin" | "length" | "mixesClocks" | "isPlain" | "activityStyle"> {
  stages: Omit<Stage, "index">[];
  steps: Step[];
  workers: Pick<Worker, "label" | "pool">[];
}

interface Label {
  role: string;
  stage: number | null;
  step: number | null;
}

const SPAN_COLUMNS = [
  "start",
  "length",
  "label",
  "worker",
  "capture",
  "measured",
  "compute",
  "comm",
  "hidden",
  "copy",
  "idle",
  "head",
  "tail",
  "group",
  "slices",
] as const;

async function readCaptures(): Promise<Capture[]> {
  const [files, { block, offset, folded }] = await Promise.all([
    readJson<string[]>("files"),
    readColumns("capture", ["block", "offset", "folded"]),
  ]);
  return files.map((file, i) => ({ file, block: block[i], offset: offset[i], foldedBelow: folded[i] }));
}

async function readLongGaps(): Promise<Range[]> {
  const { start, end } = await readColumns("longGap", ["start", "end"]);
  return start.map((_, i) => ({ start: start[i], end: end[i] }));
}

async function readWorkers(listed: Overview["workers"]): Promise<Worker[]> {
  const workers = listed.map((worker, index): Worker => ({ ...worker, index, outsideWork: [] }));
  const { worker, start, length } = await readColumns("outside", ["worker", "start", "length"]);
  worker.forEach((index, i) => workers[index].outsideWork.push({ start: start[i], end: start[i] + length[i] }));
  return workers;
}

async function readSpans(run: Omit<Run, "spans" | "time" | "communication" | "replay">): Promise<Span[]> {
  const [labels, columns] = await Promise.all([
    readJson<Label[]>("labels"),
    readColumns("span", SPAN_COLUMNS),
  ]);
  const kernels = new ByteReader(run.kernels);
  let slicesBefore = 0;
  const spans = columns.start.map((start, i) => {
    const { role, stage, step } = labels[columns.label[i]];
    const span: Span = {
      start,
      end: start + columns.length[i],
      length: columns.length[i],
      role,
      stage: stage === null ? run.stepRange : run.stages[stage],
      step,
      worker: run.workers[columns.worker[i]],
      capture: run.captures[columns.capture[i]],
      hasDeviceData: columns.measured[i] === 1,
      unrecordedHead: columns.head[i],
      unrecordedTail: columns.tail[i],
      compute: columns.compute[i],
      comm: columns.comm[i],
      exposedComm: columns.comm[i] - columns.hidden[i],
      copy: columns.copy[i],
      idle: columns.idle[i],
      activityGroup: columns.group[i],
      firstSlice: slicesBefore,
      slices: columns.slices[i],
      kernelsOffset: kernels.position,
    };
    slicesBefore += span.slices;
    readKernels(kernels);
    return span;
  });
  return spans.sort((left, right) => left.start - right.start);
}

function readKernels(reader: ByteReader): KernelTotal[] {
  const kernels: KernelTotal[] = [];
  for (let left = reader.number(); left > 0; left--) {
    kernels.push({ name: reader.number(), calls: reader.number(), total: reader.number() });
  }
  return kernels;
}

/** By `Stage.index`, which skips the stand-in for step ranges. */
export function stageAt({ stages, stepRange }: Run, index: number): Stage {
  return stages[stages[0] === stepRange ? index + 1 : index];
}

/** The few kernels that took longest in a span, costliest first. */
export function topKernels(run: Run, span: Span): KernelTotal[] {
  return readKernels(new ByteReader(run.kernels, span.kernelsOffset));
}

export async function readRun(): Promise<Run> {
  const [overview, captures, longGaps, names, activity, kernels] = await Promise.all([
    readJson<Overview>("overview"),
    readCaptures(),
    readLongGaps(),
    readJson<string[]>("names"),
    readBlock("activity"),
    readBlock("kernels"),
  ]);
  const stages = overview.stages.map((stage, index) => ({ ...stage, index }));
  const workers = await readWorkers(overview.workers);
  const stepRange = {
    index: -1,
    name: "whole step",
    color: "#7d8694",
    spans: 0,
    wall: 0,
    p50: 0,
    p90: 0,
    max: 0,
  };
  const parts = { ...overview, stages, stepRange, workers, captures, longGaps, names, activity, kernels };
  const spans = await readSpans(parts);
  return {
    ...parts,
    spans,
    communication: await readCommunication(),
    replay: await readReplay(),
    stages: spans.some((span) => span.stage === stepRange) ? [stepRange, ...stages] : stages,
    time: { start: 0, end: spans.reduce((end, span) => Math.max(end, span.end), 0) },
  };
}

export const POOL_NAMES: Record<Worker["pool"], string> = {
  trainer: "Training",
  rollout: "Rollout",
  driver: "Driver",
};
