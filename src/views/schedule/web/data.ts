// The page's data, as ../outputs/html.cpp writes it. Times are nanoseconds.
import { ByteReader, readBlock } from "@report/blocks";
import type { Range } from "@report/viewport";

export const KINDS = ["forward", "backward", "weight gradient"];
export const PHASES = ["warm-up", "steady state", "cool-down"];

export interface Bubbled {
  /** By phase. */
  bubble: number[];
  bubblePct: number;
  memory: number | null;
}

export interface Rank extends Bubbled {
  rank: number;
  total: number;
  busy: number;
  /** By kind. */
  work: number[];
  steady: Range;
}

export interface Iteration extends Bubbled {
  number: number;
  time: number;
  /** Beyond `time` only if a damaged dump has ops there. */
  extent: number;
  slow: boolean;
  forwardOnly: boolean;
  isEvenlyBusy: boolean;
  busiestRank: number;
  /** What fitted in the page's size budget. With "totals" there are no ranks, and with "ranks" no ops. */
  detail: "totals" | "ranks" | "folded" | "ops";
  ranks: Rank[];
  block: string;
}

export interface Candidate {
  schedule: string;
  title: string;
  chunks: number;
  measured: boolean;
  refusal: string;
  time: number;
  changePct: number;
  bubblePct: number;
  memory: number;
  memoryGib: number | null;
  bestForMemory: boolean;
  tiesWith: string;
  checked: boolean;
}

export interface WhatIf {
  refusal: string;
  /** What a tie and a check are. */
  certainty: string;
  iterations: string;
  measuredTime: number;
  simulatedTime: number;
  errorPct: number;
  candidates: Candidate[];
  assumptions: string[];
}

export interface Run {
  name: string;
  source: string;
  schedule: string;
  isMeasured: boolean;
  /** Runs of very different lengths have different time axes. */
  axis: number;
  memoryUnit: "gibibytes" | "microBatches" | "given";
  stages: number;
  chunks: number;
  microBatches: number;
  labelsInferred: boolean;
  splitsBackward: boolean;
  typical: number;
  relativeTime: number | null;
  busiestRank: number;
  /** It has the iterations and ranks to tell its busiest stage. */
  isJudged: boolean;
  busiestExcessPct: number;
  /** By an op's style. */
  colors: string[];
  whatIf: WhatIf | null;
  missingRanks: number[];
  iterations: Iteration[];
}

export interface Schedule {
  runs: Run[];
  /** Parallel to the page's findings. */
  evidence: { run: string; rank: number | null }[];
  fastest: number;
  /** On the command line, so the reader expects to see them all. */
  iterationsChosen: boolean;
  kindColors: string[];
  /** For a light page. */
  bubbleColor: string;
}

/** Neighbouring ops that the page holds only as one. */
export interface Fold {
  count: number;
  /** By kind, summed. */
  work: number[];
  /** The union of the ops. */
  busy: number;
}

/** One rank's ops, by start. */
export interface Ops {
  start: Float64Array;
  end: Float64Array;
  /** The latest end so far. Ops may overlap, so only this is sorted. */
  reach: Float64Array;
  /** −1 if unknown. */
  microBatch: Int32Array;
  /** Kind and chunk in one. */
  style: Uint32Array;
  /** In a folded iteration: for each entry that stands for several ops. */
  folds?: (Fold | undefined)[];
}

export const kindOf = (style: number) => style % KINDS.length;
export const chunkOf = (style: number) => Math.floor(style / KINDS.length);
export const typicalOf = (run: Run) => run.iterations[run.typical];
export const hasOps = ({ detail }: Iteration) => detail === "ops" || detail === "folded";

function decodeFold(reader: ByteReader): Fold | undefined {
  const count = reader.number();
  return count > 1 ? { count, work: KINDS.map(() => reader.number()), busy: reader.number() } : undefined;
}

function decodeOps(reader: ByteReader, isFolded: boolean): Ops {
  const count = reader.number();
  const [start, end, reach] = [0, 1, 2].map(() => new Float64Array(count));
  const [microBatch, style] = [new Int32Array(count), new Uint32Array(count)];
  const folds: Ops["folds"] = isFolded ? [] : undefined;
  for (let i = 0; i < count; i++) {
    start[i] = (i ? start[i - 1] : 0) + reader.number();
    end[i] = start[i] + reader.number();
    reach[i] = Math.max(i ? reach[i - 1] : 0, end[i]);
    microBatch[i] = reader.number() - 1;
    style[i] = reader.number();
    folds?.push(decodeFold(reader));
  }
  return { start, end, reach, microBatch, style, folds };
}

export async function readOps(iteration: Iteration): Promise<Map<Rank, Ops>> {
  const reader = new ByteReader(await readBlock(iteration.block));
  return new Map(iteration.ranks.map((rank) => [rank, decodeOps(reader, iteration.detail === "folded")]));
}

/** The stretches of a bubble that fall into each phase; some are empty. */
export function byPhase({ steady }: Rank, { start, end }: Range): Range[] {
  const edges = [-Infinity, steady.start, Math.max(steady.start, steady.end), Infinity];
  return PHASES.map((_, i) => ({ start: Math.max(start, edges[i]), end: Math.min(end, edges[i + 1]) }));
}
