// The diagnosis as ../outputs/html_diagnosis.cpp writes it; ../diagnosis/diagnosis.h explains the fields.
// Stages and workers are indices, for `stageAt` and `Run.workers`.
import { readColumns, readJson } from "@report/blocks";
import type { Range } from "@report/viewport";
import type { Worker } from "./run";

export interface Evidence {
  time: Range;
  stage: number | null;
  worker: number | null;
  /** All the workers that a finding blames. `time` is that of `worker`. */
  culprits?: number[];
}

export interface Culprit {
  worker: number;
  /** Null for all stages. */
  stage: number | null;
  tag: string;
}

export interface Answer {
  topic: string;
  question: string;
  message: string;
  isCaution: boolean;
  evidence: Evidence | null;
}

export interface StepShares {
  stages: { stage: number; wall: number; attributed: number; extent: Range }[];
  phases: { name: string; color: string; time: number; extent: Range }[];
  unattributed: number;
  otherSteps: number;
  outsideWork: number;
  /** Of the mean worker, in a plain job. */
  inSpans: number;
  /** The same without the profiler's start and stop, and work from before the capture. */
  ownTime: number;
}

export interface StageKernel {
  name: number;
  shortName: string;
  isCollective: boolean;
  calls: number;
  total: number;
  perStep: number;
}

export interface StageProfile {
  bound: "unknown" | "compute" | "exposed_comm" | "copy" | "idle";
  split: Record<"duration" | "compute" | "comm" | "copy" | "idle" | "unknown", number>;
  kernels: StageKernel[];
  kernelsOmitted: number;
}

export type RolloutSpread = Record<"step" | "replicas" | "p50" | "p90" | "max" | "waiting", number>;

export interface PoolUse {
  pool: Worker["pool"];
  workers: number;
  waitingPct: number;
  idlePct: number | null;
}

export interface Gap {
  after: number | null;
  before: number | null;
  count: number;
  total: number;
  longest: Range;
}

export interface Delta {
  /** A name, for the baseline can have stages that this run has not. */
  stage: string;
  baseline: number | null;
  current: number | null;
  delta: number | null;
}

export type StageDelta = Delta & { regressed: boolean; isComparable: boolean; hidden: string };
export type KernelDelta = Delta & { name: string; shortName: string };
export type ClassDelta = Delta & { class: string; words: string };

/** Its `delta` is the telling one of ../baseline/comparison.h, and the four parts add up to that. */
export interface OperatorDelta
  extends
    Delta,
    Record<"baselineCall" | "currentCall" | "byCalls" | "byShapes" | "bySpeed" | "byEither", number | null> {
  name: string;
  /** Empty for a whole operator. */
  shape: string;
  class: string;
  words: string | null;
  isInWindow: boolean;
  baselineCalls: number;
  currentCalls: number;
}

export interface Comparison {
  name: string;
  step: StageDelta;
  stages: StageDelta[];
  kernels: KernelDelta[];
  classes: ClassDelta[];
  operators: OperatorDelta[];
  operatorsOmitted: number;
  shapes: OperatorDelta[];
}

const METRIC_COLUMNS = ["work", "duration", "wait", "idle"] as const;
export type Metric = (typeof METRIC_COLUMNS)[number];

/** One worker in one stage, per step. */
export interface Cell {
  worker: number;
  stage: number;
  steps: number;
  hasDeviceData: boolean;
  own: Record<Metric, number>;
  peers: Record<Metric, number>;
}

export interface Diagnosis {
  /** Parallel to the page's findings. */
  findings: { evidence: Evidence | null }[];
  culprits: Culprit[];
  answers: Answer[];
  /** Parallel to `Run.steps`. */
  steps: StepShares[];
  /** By stage. */
  profiles: StageProfile[];
  rollouts: RolloutSpread[];
  pools: PoolUse[];
  gaps: Gap[];
  comparison: Comparison | null;
  cells: Cell[];
}

async function readCells(): Promise<Cell[]> {
  const [cell, own, peers] = await Promise.all([
    readColumns("cell", ["worker", "stage", "steps", "measured"]),
    readColumns("cell.own", METRIC_COLUMNS),
    readColumns("cell.peers", METRIC_COLUMNS),
  ]);
  const metrics = ({ work, duration, wait, idle }: typeof own, i: number) => ({
    work: work[i],
    duration: duration[i],
    wait: wait[i],
    idle: idle[i],
  });
  return cell.worker.map((worker, i) => ({
    worker,
    stage: cell.stage[i],
    steps: cell.steps[i],
    hasDeviceData: cell.measured[i] === 1,
    own: metrics(own, i),
    peers: metrics(peers, i),
  }));
}

export async function readDiagnosis(): Promise<Diagnosis> {
  const [rest, cells] = await Promise.all([readJson<Omit<Diagnosis, "cells">>("diagnosis"), readCells()]);
  return { ...rest, cells };
}

/** By the costliest finding that blames the worker: in one stage, or without `stage` in any. */
export function culpritTag(culprits: Culprit[], worker: number, stage?: number): string | undefined {
  const applies = (culprit: Culprit) => stage === undefined || (culprit.stage ?? stage) === stage;
  return culprits.find((culprit) => culprit.worker === worker && applies(culprit))?.tag;
}
