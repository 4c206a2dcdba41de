// The matched collectives as ../outputs/html_communication.cpp writes them. Stages and workers are indices.
import { readColumns, readJson } from "@report/blocks";
import type { Range } from "@report/viewport";

/** The calls of one stage, group, kind and size. */
export interface CollectiveRow {
  stage: number | null;
  kind: string;
  /** Its recorded name, and what it is for; each is empty if unknown. */
  group: string;
  role: string;
  /** The profiled ones. */
  members: number[];
  groupSize: number | null;
  /** Where the size is unknown, how many members HCCL's tasks show. */
  leastGroupSize: number;
  isMatched: boolean;
  /** All members were profiled. */
  isWhole: boolean;
  onHost: boolean;
  calls: number;
  /** Above 1, `bytes` is the mean of so many similar sizes. */
  sizes: number;
  bytes: number | null;
  /** Summed over calls, like `transit`. `wait`, `duration` and `hidden` are also summed over ranks. */
  transfer: number;
  wait: number;
  duration: number;
  hidden: number;
  transit: number | null;
  busGbps: number | null;
  mostOftenLast: number | null;
  timesLast: number;
  /** Those that the chart can show, the longest wait first; if unmatched, the longest first. */
  shown: Call[];
}

/** A call on one rank. */
export interface Part extends Range {
  worker: number;
  wait: number;
}

/** From its first start to its last end on any rank. */
export interface Call extends Range {
  /** In `Communication.calls`. */
  index: number;
  row: CollectiveRow;
  step: number | null;
  transfer: number;
  longestWait: number;
  /** Null if no rank waited. */
  last: number | null;
  /** By worker. */
  parts: Part[];
}

export interface WorkerWaiting {
  worker: number;
  calls: number;
  last: number;
  wait: number;
  exposedWait: number;
  caused: number;
  /** The worker that it waited longest for, and how long. */
  longestFor: number | null;
  longestWait: number;
}

export interface Pair {
  waiter: number;
  last: number;
  calls: number;
  wait: number;
}

/** Rows and columns are `Communication.workers`, with up to `fold` neighbours in each. */
export interface GridCell {
  row: number;
  column: number;
  wait: number;
  longest: Pair;
}

export interface Communication {
  /** Counts of calls. */
  matched: number;
  unmatched: number;
  partial: number;
  transfer: number;
  duration: number;
  hidden: number;
  /** By kind of parallelism. */
  sizes: Record<string, number | null>;
  rows: CollectiveRow[];
  rowsOmitted: number;
  calls: Call[];
  workers: WorkerWaiting[];
  fold: number;
  /** Of each row of the grid, in `workers`. */
  starts: number[];
  cells: GridCell[];
}

interface Written extends Omit<Communication, "rows" | "calls"> {
  memberLists: number[][];
  rows: (Omit<CollectiveRow, "members" | "shown"> & { members: number })[];
  calls: (Range & { row: number; step: number | null; transfer: number; last: number; parts: number })[];
}

export async function readCommunication(): Promise<Communication> {
  const [written, part] = await Promise.all([
    readJson<Written>("communication"),
    readColumns("part", ["worker", "early", "length"]),
  ]);
  const rows = written.rows.map((row): CollectiveRow => ({
    ...row,
    members: written.memberLists[row.members],
    shown: [],
  }));
  let partsBefore = 0;
  const calls = written.calls.map((call, index): Call => {
    const first = partsBefore;
    partsBefore += call.parts;
    const lengths = part.length.slice(first, partsBefore);
    const longestWait = lengths.reduce((longest, length) => Math.max(longest, length - call.transfer), 0);
    const partOf = (length: number, i: number): Part => {
      const end = call.end - part.early[first + i];
      return { worker: part.worker[first + i], start: end - length, end, wait: Math.max(0, length - call.transfer) };
    };
    let parts: Part[] | undefined;
    return {
      ...call,
      index,
      row: rows[call.row],
      longestWait,
      last: longestWait > 0 ? call.last : null,
      // Few calls are ever looked at, and each can have thousands of parts.
      get parts() {
        return (parts ??= lengths.map(partOf).sort((left, right) => left.worker - right.worker));
      },
    };
  });
  for (const call of calls) call.row.shown.push(call);
  return { ...written, rows, calls };
}
