// What the reader has chosen, and its form in the URL's fragment.
import { type FragmentValues, oneOf, unlessDefault } from "@report/fragment";
import { parseRange, rangeText } from "@report/time_range";
import type { Range } from "@report/viewport";

// In each list the first is the default.
export const ROW_ORDERS = {
  rank: "Row per rank",
  "stage-rank": "Row per stage and rank, by stage",
  "rank-stage": "Row per stage and rank, by rank",
};
export const ROW_SIZES = { fit: "Fit all rows", readable: "Readable rows" };
export const HOVER_MODES = { bar: "Hover: one bar", all: "Hover: all ranks" };

/** The evidence that the reader went to. */
export interface Marked {
  time: Range;
  /** A stage's name; null for any. */
  stage: string | null;
  /** Labels; none for any. `time` is that of the first, and the others share its blame. */
  workers: string[];
  /** A collective, by `Call.index`. */
  call?: number;
  /** A leg of the critical path, by `Leg.index`. */
  leg?: number;
}

export interface Settings {
  rows: keyof typeof ROW_ORDERS;
  size: keyof typeof ROW_SIZES;
  hover: keyof typeof HOVER_MODES;
  foldGaps: boolean;
  showsPath: boolean;
  /** Names of stages. */
  hidden: ReadonlySet<string>;
  /** Keys of the groups whose streams and threads are shown. */
  open: ReadonlySet<string>;
  query: string;
  /** The labels of the workers that a search keeps to; none for all. */
  within: readonly string[];
  /** The current match's position in order of time. */
  match: number | null;
  measured: Range | null;
  marked: Marked | null;
}

/** A row of the layout, and how far down the plot it lies. Pixels would mean other rows in another window. */
export interface RowPlace {
  row: number;
  share: number;
}

export interface View {
  settings: Settings;
  /** Null shows the whole run. */
  time: Range | null;
  scroll: RowPlace | null;
}

function parseMarked(fragment: URLSearchParams): Marked | null {
  const time = parseRange(fragment.get("mark"));
  const index = (key: string) =>
    /^\d+$/.test(fragment.get(key) ?? "") ? Number(fragment.get(key)) : undefined;
  const [call, leg] = [index("mark.call"), index("mark.leg")];
  return time && { time, stage: fragment.get("mark.stage"), workers: fragment.getAll("mark.row"), call, leg };
}

function parseRowPlace(text: string | null): RowPlace | null {
  const [, row, share] = /^(\d+),(-?\d+(?:\.\d+)?)$/.exec(text ?? "") ?? [];
  return row ? { row: Number(row), share: Number(share) } : null;
}

/** Anything that makes no sense falls back to its default. */
export function parseView(fragment: URLSearchParams): View {
  return {
    settings: {
      rows: oneOf(ROW_ORDERS, fragment.get("rows")),
      size: oneOf(ROW_SIZES, fragment.get("size")),
      hover: oneOf(HOVER_MODES, fragment.get("hover")),
      foldGaps: fragment.get("gaps") !== "full",
      showsPath: fragment.get("path") !== "off",
      hidden: new Set(fragment.getAll("hide")),
      open: new Set(fragment.getAll("open")),
      query: fragment.get("find")?.trim() ?? "",
      within: fragment.getAll("find.in"),
      match: /^[1-9]\d*$/.test(fragment.get("match") ?? "") ? Number(fragment.get("match")) - 1 : null,
      measured: parseRange(fragment.get("measure")),
      marked: parseMarked(fragment),
    },
    time: parseRange(fragment.get("time")),
    scroll: parseRowPlace(fragment.get("scroll")),
  };
}

export function viewFragment({ settings, time, scroll }: View): FragmentValues {
  return {
    time: rangeText(time),
    rows: unlessDefault(ROW_ORDERS, settings.rows),
    size: unlessDefault(ROW_SIZES, settings.size),
    hover: unlessDefault(HOVER_MODES, settings.hover),
    gaps: settings.foldGaps ? [] : ["full"],
    path: settings.showsPath ? [] : ["off"],
    hide: [...settings.hidden],
    open: [...settings.open],
    find: settings.query ? [settings.query] : [],
    "find.in": settings.query ? [...settings.within] : [],
    match: settings.match === null ? [] : [String(settings.match + 1)],
    measure: rangeText(settings.measured),
    mark: rangeText(settings.marked?.time ?? null),
    "mark.stage": settings.marked?.stage ? [settings.marked.stage] : [],
    "mark.row": settings.marked?.workers ?? [],
    "mark.call": settings.marked?.call === undefined ? [] : [String(settings.marked.call)],
    "mark.leg": settings.marked?.leg === undefined ? [] : [String(settings.marked.leg)],
    scroll: scroll ? [`${scroll.row},${Number(scroll.share.toFixed(3))}`] : [],
  };
}
