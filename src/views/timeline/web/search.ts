// Finds workers, steps, spans, kernels and annotations by name.
import { readJson } from "@report/blocks";
import { groupBy } from "@report/collections";
import { type DetailStore, type Lane, LaneType } from "./detail";
import { partOfName, wordsOfLabel } from "./query";
import {
  type Capture,
  type KernelTotal,
  type Run,
  type Span,
  type Step,
  topKernels,
  type Worker,
} from "./run";

/** An `item` of -1 is the span itself. From 0 on it is one of its `topKernels`, whose single calls are gone. */
type Owner = Worker | Step | Span | Lane;

export type Match =
  { worker: Worker } | { step: Step } | { span: Span; kernel?: KernelTotal } | { lane: Lane; item: number };

/** The matches of one kind. Kinds are never added up, for an annotation's time holds that of its kernels. */
export interface Tally {
  /** A folded item counts all its events. */
  count: number;
  /** A match inside another of the same worker or thread adds nothing. */
  total: number;
  /** Of the events that have a length of their own. */
  longest?: { index: number; length: number };
}

export interface Matches {
  /** Indices into `Run.names`. */
  names: Set<number>;
  /** Spans that match or hold a match. */
  spans: Set<Span>;
  /** The captures that were searched, each with whether all of it matches, as that of a matching worker does. */
  captures: Map<Capture, boolean>;
  tallies: Record<"worker" | "step" | "span" | "kernel" | "annotation", Tally>;
  /** Whether events could be missed because detail is folded or left out. */
  isPartial: boolean;
  /** The places to step through, as columns, for there can be millions. */
  starts: number[];
  owners: Owner[];
  items: number[];
}

interface Timed {
  start: number;
  length: number;
  busy: number;
}

let shortNames: Promise<string[]> | undefined;

/** Returns the new place's index. */
function addPlace(matches: Matches, owner: Owner, item: number, start: number): number {
  matches.items.push(item);
  matches.starts.push(start);
  return matches.owners.push(owner) - 1;
}

function countSingle(tally: Tally, index: number, length: number): void {
  tally.count++;
  if (length > (tally.longest?.length ?? -1)) tally.longest = { index, length };
}

function coveredTime(ranges: Timed[]): number {
  let [total, reach] = [0, -Infinity];
  for (const { start, length, busy } of ranges.sort((a, b) => a.start - b.start || b.length - a.length)) {
    total += start >= reach ? busy : Math.min(busy, Math.max(0, start + length - reach));
    reach = Math.max(reach, start + length);
  }
  return total;
}

/** Workers come before all else, and the one that has no other word in its name before them. */
function searchLabels(matches: Matches, run: Run, query: string): void {
  const fits = wordsOfLabel(query);
  const workers = run.workers.filter((worker) => fits(worker.label));
  const steps = new Set(
    /^step\s*\d+$/i.test(query) ? run.steps.filter((step) => fits(`step ${step.number}`)) : [],
  );
  const isExact = (worker: Worker) => Number(wordsOfLabel(worker.label)(query));
  for (const worker of workers.sort((a, b) => isExact(b) - isExact(a)))
    addPlace(matches, worker, 0, -Infinity);
  for (const step of steps) addPlace(matches, step, 0, step.start);
  matches.tallies.worker.count = workers.length;
  matches.tallies.step.count = steps.size;
  const [chosen, numbers] = [new Set(workers), new Set<number | null>([...steps].map((step) => step.number))];
  for (const span of run.spans) {
    if (!chosen.has(span.worker) && !numbers.has(span.step)) continue;
    matches.spans.add(span);
    matches.captures.set(span.capture, true);
  }
}

function searchSpans(matches: Matches, named: Span[]): void {
  const tally = matches.tallies.span;
  for (const span of named) {
    matches.spans.add(span);
    countSingle(tally, addPlace(matches, span, -1, span.start), span.length);
  }
  for (const spans of groupBy(named, (span) => span.worker).values())
    tally.total += coveredTime(spans.map(({ start, length }) => ({ start, length, busy: length })));
}

/** One capture, with its spans: all, those that match by their own name, and those that hold no match so far. */
interface CaptureSearch {
  run: Run;
  matches: Matches;
  named: Span[];
  empty: Span[];
}

/** Returns the annotations that it found. */
function searchLane(search: CaptureSearch, lane: Lane): Timed[] {
  const { run, matches, named } = search;
  const { start, length, name, count, busy } = lane.items;
  const isThread = lane.type === LaneType.Thread;
  const tally = isThread ? matches.tallies.annotation : matches.tallies.kernel;
  const annotations: Timed[] = [];
  for (let i = lane.first; i < lane.last; i++) {
    if (!matches.names.has(name[i])) continue;
    const holds = (span: Span) => start[i] < span.end && span.start < start[i] + Math.max(1, length[i]);
    // The annotation that a span was made from has been counted as that span.
    const isSpan = (span: Span) =>
      holds(span) &&
      (span.role === run.names[name[i]] ||
        (Math.abs(span.start - start[i]) < 1000 && span.length === length[i]));
    if (isThread && named.some(isSpan)) continue;
    const index = addPlace(matches, lane, i, start[i]);
    if (count[i] === 1) countSingle(tally, index, length[i]);
    else tally.count += count[i];
    if (isThread) annotations.push({ start: start[i], length: length[i], busy: busy[i] });
    else tally.total += busy[i];
    if (!search.empty.some(holds)) continue;
    for (const span of search.empty.filter(holds)) matches.spans.add(span);
    search.empty = search.empty.filter((span) => !holds(span));
  }
  return annotations;
}

/** A thread's lanes follow each other, from depth 0 on. */
function searchLanes(search: CaptureSearch, lanes: Lane[]): void {
  let thread = 0;
  for (const levels of groupBy(lanes, (lane) => (lane.depth === 0 ? ++thread : thread)).values())
    search.matches.tallies.annotation.total += coveredTime(
      levels.flatMap((lane) => searchLane(search, lane)),
    );
}

/** The single events are gone, but a span still knows its costliest kernels. */
function searchTopKernels({ run, matches, empty }: CaptureSearch): void {
  for (const span of empty) {
    topKernels(run, span).forEach(({ name, calls, total }, item) => {
      if (!matches.names.has(name)) return;
      matches.spans.add(span);
      addPlace(matches, span, item, span.start);
      matches.tallies.kernel.count += calls;
      matches.tallies.kernel.total += total;
    });
  }
}

function noMatches(names: Set<number>): Matches {
  const none = () => ({ count: 0, total: 0 });
  return {
    names,
    spans: new Set(),
    captures: new Map(),
    tallies: { worker: none(), step: none(), span: none(), kernel: none(), annotation: none() },
    isPartial: false,
    starts: [],
    owners: [],
    items: [],
  };
}

/** The spans of the workers with these labels; of all workers if there is none. */
export function spansWithin(run: Run, labels: readonly string[]): Span[] {
  const chosen = new Set(labels);
  return chosen.size > 0 ? run.spans.filter((span) => chosen.has(span.worker.label)) : run.spans;
}

/** Gives null once `isWanted` says no, so that typing on does not queue up searches. */
export async function search(
  { run, store }: { run: Run; store: DetailStore },
  query: string,
  within: readonly string[],
  isWanted: () => boolean,
): Promise<Matches | null> {
  const fits = partOfName(query);
  const short = await (shortNames ??= readJson<string[]>("shortNames"));
  const matches = noMatches(
    new Set(run.names.flatMap((name, i) => (fits(name) || fits(short[i]) ? [i] : []))),
  );
  const isNamed = (span: Span) => fits(span.role) || fits(span.stage.name);
  const spans = spansWithin(run, within);
  searchLabels(matches, run, query);
  const isLabel = matches.owners.length > 0;
  searchSpans(matches, spans.filter(isNamed));
  if (matches.names.size === 0) {
    // An annotation that was folded away has left no name.
    matches.isPartial = !isLabel && spans.some((span) => span.capture.foldedBelow > 0);
    return matches;
  }
  for (const [capture, ofCapture] of groupBy(spans, (span) => span.capture)) {
    if (!isWanted()) return null;
    const search = { run, matches, named: ofCapture.filter(isNamed), empty: ofCapture };
    matches.captures.set(capture, matches.captures.get(capture) ?? false);
    if ((await store.names(capture)).some((name) => matches.names.has(name)))
      searchLanes(search, await store.lanes(capture));
    if (capture.foldedBelow === 0) continue;
    matches.isPartial = true;
    searchTopKernels(search);
  }
  return matches;
}

/** The matches' indices in order of time. */
export function inTimeOrder({ starts }: Matches): Uint32Array {
  return Uint32Array.from(starts.keys()).sort((left, right) => starts[left] - starts[right] || left - right);
}

export function matchAt(run: Run, { owners, items }: Matches, index: number): Match {
  const [owner, item] = [owners[index], items[index]];
  if ("items" in owner) return { lane: owner, item };
  if ("pool" in owner) return { worker: owner };
  if ("number" in owner) return { step: owner };
  return { span: owner, kernel: item < 0 ? undefined : topKernels(run, owner)[item] };
}
