// The chart's rows from top to bottom, in CSS pixels.
import { firstIndex, groupBy } from "@report/collections";
import { duration } from "@report/format";
import { type DetailStore, type Lane, LaneType } from "./detail";
import type { Group, Track } from "./groups";
import type { Capture, Worker } from "./run";
import type { Settings } from "./settings";

type RowContent =
  | { kind: "spans"; track: Track }
  | { kind: "lane"; label: string; lanes: Lane[] }
  | { kind: "note"; text: string };

export type Row = RowContent & { group: Group; top: number; height: number };

export interface Layout {
  rows: Row[];
  /** The first row of each group. */
  heads: Row[];
  height: number;
  /** Of most rows of spans. */
  trackHeight: number;
}

/** The least height at which every row has its own label. */
export const LABELLED_HEIGHT = 14;
const READABLE_HEIGHT = 32;
const TALLEST_TRACK = 52;
const LANE_HEIGHT = 20;
const FEW_DRIVER_TRACKS = 6;
const SMALL_POOL_SHARE = 0.12;
const SMALL_POOL_HEIGHT = 8;

const BUDGET_ADVICE = "to fit the page's size budget; raise timeline.visualizer.detail_mb for more";
const collator = new Intl.Collator("en", { numeric: true });

function notes(captures: Capture[], hasLanes: boolean): string[] {
  const texts: string[] = [];
  const foldedBelow = captures.reduce(
    (most, { block, foldedBelow }) => Math.max(most, block && foldedBelow),
    0,
  );
  if (foldedBelow > 0)
    texts.push(`Events are folded into blocks of up to ${duration(foldedBelow)} ${BUDGET_ADVICE}.`);
  const leftOut = captures.filter((capture) => capture.block === 0 && capture.foldedBelow > 0).length;
  if (leftOut > 0) {
    const which = leftOut < captures.length ? ` of ${leftOut} of ${captures.length} captures` : "";
    texts.push(`Kernels and annotations${which} are left out ${BUDGET_ADVICE}.`);
  }
  return texts.length || hasLanes ? texts : ["No kernels or annotations were recorded."];
}

/** A stream, or a thread at one depth, is one row across all of a group's captures. */
function detailRows(group: Group, store: DetailStore): RowContent[] {
  const captures = [...new Set(group.tracks.flat().map((span) => span.capture))];
  const decoded = captures.map((capture) => store.lanesIfReady(capture));
  if (decoded.includes(undefined)) return [{ kind: "note", text: "Decoding…" }];
  const lanes = decoded
    .flatMap((ofCapture) => ofCapture ?? [])
    .filter((lane) => lane.type !== LaneType.Activity)
    .sort((a, b) => b.type - a.type || collator.compare(a.label, b.label) || a.depth - b.depth);
  const rows = [...groupBy(lanes, (lane) => `${lane.depth} ${lane.label}`).values()];
  return [
    ...notes(captures, rows.length > 0).map((text): RowContent => ({ kind: "note", text })),
    ...rows.map((row, i): RowContent => {
      const continuesThread = i > 0 && rows[i - 1][0].label === row[0].label;
      return { kind: "lane", label: continuesThread ? "" : row[0].label, lanes: row };
    }),
  ];
}

type TrackHeights = Record<Worker["pool"], number>;

/** However many ranks there are, the few rows of a driver stay legible, and a small pool stays visible. */
function trackHeights(groups: Group[], size: Settings["size"], room: number): TrackHeights {
  const counts = { driver: 0, rollout: 0, trainer: 0 };
  for (const { worker, tracks } of groups) counts[worker.pool] += tracks.length;
  const fitted = Math.min(TALLEST_TRACK, room / (counts.driver + counts.rollout + counts.trainer));
  const even = size === "readable" ? Math.max(READABLE_HEIGHT, fitted) : fitted;
  if (even >= LANE_HEIGHT)
    return { driver: Math.floor(even), rollout: Math.floor(even), trainer: Math.floor(even) };
  const driver = counts.driver > FEW_DRIVER_TRACKS ? even : LANE_HEIGHT;
  const left = room - counts.driver * driver;
  const [fewer, more] = [counts.rollout, counts.trainer].sort((a, b) => a - b);
  if (more === 0) return { driver, rollout: driver, trainer: driver };
  const small = Math.max(
    left / (fewer + more),
    Math.min(SMALL_POOL_HEIGHT, (left * SMALL_POOL_SHARE) / fewer),
  );
  const large = (left - fewer * small) / more;
  return counts.rollout === fewer
    ? { driver, rollout: small, trainer: large }
    : { driver, rollout: large, trainer: small };
}

/** `room` is the height that fitted rows share. */
export function layOut(groups: Group[], settings: Settings, room: number, store: DetailStore): Layout {
  const heights = trackHeights(groups, settings.size, room);
  const layout: Layout = {
    rows: [],
    heads: [],
    height: 0,
    trackHeight: Math.min(heights.rollout, heights.trainer),
  };
  const add = (content: RowContent, group: Group, height: number) => {
    layout.rows.push({ ...content, group, top: layout.height, height });
    layout.height += height;
  };
  for (const group of groups) {
    const height = heights[group.worker.pool];
    for (const track of group.tracks) add({ kind: "spans", track }, group, height);
    layout.heads.push(layout.rows[layout.rows.length - group.tracks.length]);
    if (settings.open.has(group.key))
      for (const row of detailRows(group, store)) add(row, group, LANE_HEIGHT);
  }
  return layout;
}

export function rowsBetween({ rows }: Layout, top: number, bottom: number): Row[] {
  const from = firstIndex(0, rows.length, (i) => rows[i].top + rows[i].height > top);
  return rows.slice(
    from,
    firstIndex(from, rows.length, (i) => rows[i].top > bottom),
  );
}
