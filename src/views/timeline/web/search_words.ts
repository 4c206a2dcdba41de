// What a search found, in words.
import { counted, duration, integer, MILLISECOND, moment, SECOND, shortened } from "@report/format";
import { itemRange, type Lane } from "./detail";
import { nearestSpan } from "./groups";
import { memberWords } from "./member_words";
import { itemName } from "./paint_lanes";
import type { Run, Span } from "./run";
import type { Match, Matches, Tally } from "./search";

const LONGEST_NAME = 70;

export const FOLDED_CAVEAT =
  "Folded detail may hide matches; raise timeline.visualizer.detail_mb to see them.";

export const SEARCH_SCOPE =
  "The search covers what the chart draws. Host functions are in the Idle tab, and classes in the Operators tab.";

/** To the nanosecond: "12.345678 ms". */
function exactLength(time: number): string {
  const units = [
    [SECOND, "s"],
    [MILLISECOND, "ms"],
    [1e3, "µs"],
  ] as const;
  const [size, unit] = units.find(([least]) => time >= least) ?? [1, "ns"];
  return `${Math.round(time) / size} ${unit}`;
}

/** The kinds that have a match, each with its count and time. */
export function tallyWords({ tallies }: Matches): [Tally, string][] {
  return Object.entries(tallies)
    .filter(([, { count }]) => count > 0)
    .map(([kind, tally]) => {
      const time = kind === "worker" || kind === "step" ? "" : `, ${duration(tally.total)}`;
      return [tally, counted(tally.count, kind) + time];
    });
}

export function withinWords(within: readonly string[]): string {
  return within.length > 0 ? ` in ${memberWords([...within])}` : "";
}

const stepWords = ({ step }: Span) => (step === null ? "" : `, step ${step}`);

function itemWords(run: Run, lane: Lane, item: number): string {
  const { length, busy, count } = lane.items;
  const time = itemRange(lane, item);
  const spans = run.spans.filter((span) => span.capture === lane.capture);
  const workers = [...new Set(spans.map((span) => span.worker))].sort((a, b) => a.index - b.index);
  const span = nearestSpan(spans, time);
  const step = span && span.start <= time.end && time.start <= span.end ? stepWords(span) : "";
  // The page does not know which of a capture's workers a stream or thread belongs to.
  const who = memberWords(workers.map((worker) => worker.label));
  const where = workers.length > 1 ? `${lane.label} in the capture of ${who}` : who;
  const size = count[item] > 1 ? `${exactLength(busy[item])} in all` : exactLength(length[item]);
  const start = moment(time.start, Math.max(1, length[item] / 10));
  return `${size} on ${where}${step}, at ${start}: ${shortened(itemName(run, lane, item), LONGEST_NAME)}`;
}

/** Its length and worker come first, for a narrow window cuts the end off. */
export function matchWords(run: Run, match: Match): string {
  if ("worker" in match) return match.worker.label;
  if ("step" in match) return `step ${match.step.number}, ${exactLength(match.step.end - match.step.start)}`;
  if ("lane" in match) return itemWords(run, match.lane, match.item);
  const { span, kernel } = match;
  const [where, role] = [span.worker.label + stepWords(span), shortened(span.role, LONGEST_NAME)];
  if (!kernel)
    return `${exactLength(span.length)} on ${where}, at ${moment(span.start, span.length / 100)}: ${role}`;
  const name = shortened(run.names[kernel.name], LONGEST_NAME);
  return `${exactLength(kernel.total)} in all on ${where}, somewhere in ${role}: ${integer(kernel.calls)} × ${name}`;
}
