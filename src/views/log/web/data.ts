// What outputs/html.cpp writes. Times are seconds.
import { readBlock, readJson } from "@report/blocks";
import type { Lead } from "@report/lead";
import { ColumnReader, type Values } from "./columns";

/** Indexes into a run's steps, both included. */
export interface Steps {
  first: number;
  last: number;
}

export interface Flag extends Steps {
  kind: "warm_up" | "slowdown" | "slow_spell" | "slow_step" | "restart" | "crash" | "profiled";
  label: string;
  color: string;
}

export interface Timer {
  name: string;
  label: string;
  stage: string;
  use: "stage" | "untimed" | "validation" | "checkpoint" | "outside" | "total" | "nested" | "beside";
  parent: string;
  tokens: "all" | "response" | "none";
  total: number;
  /** Of the steps that logged it. */
  count: number;
}

/** A timer of the bar. */
export interface Layer extends Timer {
  color: string;
  seconds: Values;
}

export interface Share {
  name: string;
  timer: number | null;
  seconds: number;
}

export interface TokenFit {
  timer: number;
  fixed: number;
  perToken: number;
  explained: number;
}

export interface StageMean {
  stage: string;
  perStep: number;
  perToken: number | null;
}

export interface StageChange {
  stage: string;
  baseline: StageMean | null;
  current: StageMean | null;
  regressed: boolean;
}

export interface Comparison {
  name: string;
  baselineTokens: number | null;
  step: StageChange;
  stages: StageChange[];
}

interface RunFigures {
  name: string;
  /** Empty if the log does not tell. */
  end: string;
  failed: boolean;
  whole: number;
  typicalStep: number | null;
  /** Null without steps. */
  stepTime: Pick<Lead, "subject" | "time" | "caveat"> | null;
  tokensPerStep: number | null;
  devices: number | null;
  throughput: number | null;
  mfu: number | null;
  /** Those of the bar come first, and have `colors`. */
  timers: Timer[];
  colors: string[];
  /** In the order in which they get room for a label. */
  flags: Flag[];
  shares: Share[];
  stages: StageMean[];
  fits: TokenFit[];
  answers: { topic: string; question: string; message: string }[];
  comparison: Comparison | null;
  overrides: string;
  metrics: string[];
}

export interface Run extends RunFigures {
  /** Of the steps. They ascend, but may repeat or have gaps. */
  numbers: Float64Array;
  layers: Layer[];
  tokens: Values;
  responseTokens: Values;
  responseLength: Values;
  /** Parallel to `metrics`. */
  readCurves(): Promise<Curve[]>;
}

/** Each point holds `count` values, from the step at `index` on. */
export interface Curve {
  index: Float64Array;
  count: Float64Array;
  mean: Values;
  least: Values;
  most: Values;
}

export interface Evidence {
  run: number;
  timer: number | null;
  metric: string;
  steps: Steps | null;
}

export interface Log<AnyRun = Run> {
  headline: string;
  droppedBits: number;
  /** Parallel to the page's findings. */
  evidence: Evidence[];
  runs: AnyRun[];
}

function readCurve(reader: ColumnReader): Curve {
  const [index, count] = [reader.integers(), reader.integers()];
  const [mean, least, most] = [reader.values(), reader.values(), reader.values()];
  return least.length ? { index, count, mean, least, most } : { index, count, mean, least: mean, most: mean };
}

async function readRun(figures: RunFigures, place: number, droppedBits: number): Promise<Run> {
  const open = async (block: string) => new ColumnReader(await readBlock(`${block}.${place}`), droppedBits);
  const reader = await open("steps");
  let curves: Promise<Curve[]> | undefined;
  return {
    ...figures,
    numbers: reader.integers(),
    layers: figures.colors.map((color, i) => ({ ...figures.timers[i], color, seconds: reader.values() })),
    tokens: reader.values(),
    responseTokens: reader.values(),
    responseLength: reader.values(),
    readCurves: () => (curves ??= open("curves").then((own) => figures.metrics.map(() => readCurve(own)))),
  };
}

export async function readLog(): Promise<Log> {
  const log = await readJson<Log<RunFigures>>("log");
  return { ...log, runs: await Promise.all(log.runs.map((run, i) => readRun(run, i, log.droppedBits))) };
}

export function isWork({ use }: Timer): boolean {
  return use === "stage" || use === "untimed";
}

/** The metric under which a timer was logged. */
export function metricOf({ metrics }: Run, { name }: Timer): string | undefined {
  const named = metrics.filter((metric) => metric.endsWith(`/${name}`) && !metric.includes("per_token"));
  return named.sort((a, b) => a.length - b.length).at(0);
}
