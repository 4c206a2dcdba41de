// The replay as ../outputs/html_replay.cpp writes it; ../replay/replay.h explains the fields.
import { ByteReader, readBlock, readColumns, readJson } from "@report/blocks";
import type { Range } from "@report/viewport";
import type { Worker } from "./run";

/** A time that may be known only as a range. */
export interface Estimate {
  text: string;
  middle: number;
  expected: number | null;
}

/** The answer to a standard question, or to one of the reader's. */
export interface Outcome {
  change: string;
  saving: Estimate;
  stepTime: Estimate;
}

export interface PathClass {
  name: string;
  words: string;
}

export interface PathTotals {
  length: number;
  /** Parallel to `Replay.classes`. */
  byClass: number[];
  /** Pairs of an index and a time. */
  byWorker: [number | null, number][];
  byStage: [number | null, number][];
  inferred: number;
  unprofiled: number;
}

/** On a long path it can stand for `count` short legs, and then has the worker and stage of most of their time. */
export interface Leg extends Range {
  /** In `Replay.legs`. */
  index: number;
  path: StepPath;
  /** The number of legs before it in its step. */
  before: number;
  count: number;
  worker: number;
  firstWorker: number;
  lastWorker: number;
  stage: number | null;
  isInferred: boolean;
  lacksRanks: boolean;
  splitOffset: number;
}

export interface StepPath {
  /** An index into `Run.steps`. */
  step: number;
  legs: Leg[];
  legCount: number;
  totals: PathTotals;
  clockOffset: number;
}

/** Predictions and the pace's slack are per mean step. */
export interface Replay {
  color: string;
  classes: PathClass[];
  totals: PathTotals;
  stepTime: number;
  limits: Outcome[];
  whatIf: Outcome[];
  pace: { side: Worker["pool"]; slack: number } | null;
  assumptions: string[];
  paths: StepPath[];
  /** Those of all paths, in their order. */
  legs: Leg[];
  splits: Uint8Array;
}

type Written = Omit<Replay, "paths" | "legs" | "splits"> & {
  paths: (Omit<StepPath, "legs" | "legCount"> & { start: number; legs: number })[];
};

const LEG_COLUMNS = [
  "start",
  "length",
  "worker",
  "above",
  "below",
  "stage",
  "count",
  "inferred",
  "partial",
] as const;
type LegColumns = Record<(typeof LEG_COLUMNS)[number], number[]>;

function readSplit(reader: ByteReader, classes: PathClass[]): number[] {
  const used = reader.number();
  return classes.map((_, i) => (used & (1 << i) ? reader.number() : 0));
}

/** Parallel to `Replay.classes`. */
export function legSplit({ splits, classes }: Replay, leg: Leg): number[] {
  return readSplit(new ByteReader(splits, leg.splitOffset), classes);
}

function legAt(columns: LegColumns, index: number, path: StepPath, origin: number, splitOffset: number): Leg {
  const [start, worker] = [origin + columns.start[index], columns.worker[index]];
  return {
    index,
    path,
    start,
    end: start + columns.length[index],
    before: path.legCount,
    count: columns.count[index],
    worker,
    firstWorker: worker - columns.above[index],
    lastWorker: worker + columns.below[index],
    stage: columns.stage[index] === 0 ? null : columns.stage[index] - 1,
    isInferred: columns.inferred[index] === 1,
    lacksRanks: columns.partial[index] === 1,
    splitOffset,
  };
}

export async function readReplay(): Promise<Replay> {
  const [written, columns, splits] = await Promise.all([
    readJson<Written>("replay"),
    readColumns("leg", LEG_COLUMNS),
    readBlock("leg.split"),
  ]);
  const reader = new ByteReader(splits);
  const legs: Leg[] = [];
  const paths = written.paths.map(({ start, legs: count, ...rest }) => {
    const path: StepPath = { ...rest, legs: [], legCount: 0 };
    while (path.legs.length < count) {
      const leg = legAt(columns, legs.length, path, start, reader.position);
      readSplit(reader, written.classes);
      path.legCount += leg.count;
      path.legs.push(leg);
      legs.push(leg);
    }
    return path;
  });
  return { ...written, paths, legs, splits };
}
