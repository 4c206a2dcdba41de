// Finds spans, kernels and annotations by a part of their name, ignoring case.
import { groupBy } from "@report/collections";
import { type DetailStore, type Lane, LaneType } from "./detail";
import { type Capture, type Run, type Span, topKernels } from "./run";
import type { Target } from "./targets";

export interface Matches {
  /** Indices into `Run.names`. */
  names: Set<number>;
  /** Spans that match or hold a match. */
  spans: Set<Span>;
  /** How many spans and events match, and their time. A folded item counts all its events. */
  count: number;
  total: number;
  /** Whether events could be missed because detail is folded or left out. */
  isPartial: boolean;
  /** The places to step through, as columns, for there can be millions. */
  starts: number[];
  owners: (Span | Lane)[];
  items: number[];
}

function add(matches: Matches, owner: Span | Lane, item: number, start: number, count: number, time: number) {
  matches.owners.push(owner);
  matches.items.push(item);
  matches.starts.push(start);
  matches.count += count;
  matches.total += time;
}

function searchLane(
  matches: Matches,
  lane: Lane,
  spans: Span[],
  namedSpans: Span[],
  holders: Set<Span>,
): void {
  const { start, length, name, count, busy } = lane.items;
  let unmarked = spans;
  for (let i = lane.first; i < lane.last; i++) {
    if (!matches.names.has(name[i])) continue;
    // The annotation that a span was made from has been counted as that span.
    const isSpan = (span: Span) => Math.abs(span.start - start[i]) < 1000 && span.length === length[i];
    if (lane.type === LaneType.Thread && namedSpans.some(isSpan)) continue;
    add(matches, lane, i, start[i], count[i], busy[i]);
    const holds = (span: Span) => start[i] < span.end && span.start < start[i] + Math.max(1, length[i]);
    if (!unmarked.some(holds)) continue;
    for (const span of unmarked.filter(holds)) holders.add(span);
    unmarked = unmarked.filter((span) => !holds(span));
  }
}

async function searchCapture(
  matches: Matches,
  run: Run,
  store: DetailStore,
  capture: Capture,
  spans: Span[],
) {
  const holders = new Set<Span>();
  const namedSpans = spans.filter((span) => matches.spans.has(span));
  if ((await store.names(capture)).some((name) => matches.names.has(name))) {
    for (const lane of await store.lanes(capture)) searchLane(matches, lane, spans, namedSpans, holders);
  }
  const isPartial = capture.foldedBelow > 0;
  matches.isPartial ||= isPartial;
  for (const span of spans) {
    if (holders.has(span)) matches.spans.add(span);
    if (!isPartial || matches.spans.has(span)) continue;
    // The single events are gone, but the span still knows its costliest kernels.
    for (const { name, calls, total } of topKernels(run, span)) {
      if (!matches.names.has(name)) continue;
      matches.spans.add(span);
      add(matches, span, 0, span.start, calls, total);
    }
  }
}

/** Gives null once `isWanted` says no, so that typing on does not queue up searches. */
export async function search(run: Run, store: DetailStore, query: string, isWanted: () => boolean) {
  const part = query.toLowerCase();
  const fits = (text: string) => text.toLowerCase().includes(part);
  const names = new Set(run.names.flatMap((name, i) => (fits(name) ? [i] : [])));
  const spans = new Set(run.spans.filter((span) => fits(span.role) || fits(span.stage.name)));
  const matches: Matches = {
    names,
    spans,
    count: 0,
    total: 0,
    isPartial: false,
    starts: [],
    owners: [],
    items: [],
  };
  for (const span of spans) add(matches, span, 0, span.start, 1, span.length);
  if (names.size === 0) return matches;
  for (const [capture, ofCapture] of groupBy(run.spans, (span) => span.capture)) {
    if (!isWanted()) return null;
    await searchCapture(matches, run, store, capture, ofCapture);
  }
  return matches;
}

/** The matches' indices in order of time. */
export function inTimeOrder({ starts }: Matches): Uint32Array {
  return Uint32Array.from(starts.keys()).sort((left, right) => starts[left] - starts[right] || left - right);
}

export function matchTarget(matches: Matches, index: number): Target {
  const owner = matches.owners[index];
  return "items" in owner ? { lane: owner, item: matches.items[index] } : { span: owner };
}
