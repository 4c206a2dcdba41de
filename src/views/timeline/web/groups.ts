// Which spans share a label, and how they stack beneath it.
import { firstIndex, groupBy, largest } from "@report/collections";
import type { Range } from "@report/viewport";
import { type Culprit, culpritTag } from "./diagnosis";
import type { Run, Span, Stage, Worker } from "./run";
import type { Settings } from "./settings";

const SHORT_TRACK = 16;

/** Spans that do not overlap, by start. */
export type Track = Span[];

/** The spans of one worker, or of one stage on one worker. */
export interface Group {
  /** The same in both orders of stage and rank. */
  key: string;
  label: string;
  worker: Worker;
  /** A line is drawn where this changes. */
  section: string;
  tracks: Track[];
  /** Set when its stage is the only one in it. */
  stage?: Stage;
  /** What a finding blames it for. */
  tag?: string;
}

/** Each span takes the first track that is free, so an enclosing span lies above what it encloses. */
function stack(spans: Span[]): Track[] {
  const tracks: Track[] = [];
  for (const span of spans.sort((left, right) => left.start - right.start || right.end - left.end)) {
    const free = tracks.find((track) => track[track.length - 1].end <= span.start);
    if (free) free.push(span);
    else tracks.push([span]);
  }
  return tracks;
}

function workerGroup(worker: Worker, spans: Span[]): Group {
  return { key: worker.label, label: worker.label, worker, section: worker.pool, tracks: stack(spans) };
}

function stageGroup(worker: Worker, stage: Stage, spans: Span[], isStageFirst: boolean): Group {
  const key = `${worker.label} · ${stage.name}`;
  const label = isStageFirst ? `${stage.name} · ${worker.label}` : key;
  return {
    key,
    label,
    worker,
    stage,
    section: isStageFirst ? stage.name : worker.label,
    tracks: stack(spans),
  };
}

function inOrder<Key extends { index: number }>(spans: Span[], keyOf: (span: Span) => Key): [Key, Span[]][] {
  return [...groupBy(spans, keyOf)].sort(([left], [right]) => left.index - right.index);
}

function arrange(run: Run, { rows, hidden }: Settings): Group[] {
  const shown = run.spans.filter((span) => !hidden.has(span.stage.name));
  const byWorker = (spans: Span[]) => inOrder(spans, (span) => span.worker);
  const byStage = (spans: Span[]) => inOrder(spans, (span) => span.stage);
  switch (rows) {
    case "rank":
      return byWorker(shown).map(([worker, spans]) => workerGroup(worker, spans));
    case "stage-rank":
      return byStage(shown).flatMap(([stage, all]) =>
        byWorker(all).map(([worker, spans]) => stageGroup(worker, stage, spans, true)),
      );
    case "rank-stage":
      return byWorker(shown).flatMap(([worker, all]) =>
        byStage(all).map(([stage, spans]) => stageGroup(worker, stage, spans, false)),
      );
  }
}

export function groupSpans(run: Run, settings: Settings, culprits: Culprit[]): Group[] {
  const byWorker = groupBy(culprits, (culprit) => culprit.worker);
  const groups = arrange(run, settings);
  for (const group of groups) {
    const { index } = group.worker;
    group.tag = culpritTag(byWorker.get(index) ?? [], index, group.stage?.index);
  }
  return groups;
}

/** Negative where they overlap, by the time that they share. */
function distance(one: Range, other: Range): number {
  return Math.max(one.start, other.start) - Math.min(one.end, other.end);
}

export function nearestSpan(spans: Span[], time: Range): Span | undefined {
  return largest(spans, (span) => -distance(span, time));
}

/** Of the groups of another arrangement, the one for the same worker: with the same or the given stage, or at `time`. */
export function nearestGroup(
  groups: Group[],
  before: Group,
  time: Range,
  stage?: string | null,
): Group | undefined {
  const own = groups.filter((group) => group.worker === before.worker);
  const span = nearestSpan(
    own.flatMap((group) => group.tracks.flat()),
    time,
  );
  const named = (name?: string | null) => own.find((group) => group.stage && group.stage.name === name);
  return named(before.stage?.name) ?? named(stage) ?? named(span?.stage.name) ?? own.at(0);
}

/** The spans of a track that touch `range`. */
export function spansIn<Item extends Range>(track: Item[], range: Range): Item[] {
  // Ten thousand short tracks are drawn in a frame, and for them a search costs more than it saves.
  if (track.length <= SHORT_TRACK) return track.filter(({ start, end }) => end >= range.start && start <= range.end);
  const from = firstIndex(0, track.length, (i) => track[i].end >= range.start);
  return track.slice(
    from,
    firstIndex(from, track.length, (i) => track[i].start > range.end),
  );
}
