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
  /** A stage's name and a worker's label; null for any. */
  stage: string | null;
  worker: string | null;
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
  measured: Range | null;
  marked: Marked | null;
}

export interface View {
  settings: Settings;
  /** Null shows the whole run. */
  time: Range | null;
  scroll: number;
}

function parseMarked(fragment: URLSearchParams): Marked | null {
  const time = parseRange(fragment.get("mark"));
  const index = (key: string) => (/^\d+$/.test(fragment.get(key) ?? "") ? Number(fragment.get(key)) : undefined);
  const [call, leg] = [index("mark.call"), index("mark.leg")];
  return time && { time, stage: fragment.get("mark.stage"), worker: fragment.get("mark.row"), call, leg };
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
      query: fragment.get("find") ?? "",
      measured: parseRange(fragment.get("measure")),
      marked: parseMarked(fragment),
    },
    time: parseRange(fragment.get("time")),
    scroll: parseInt(fragment.get("scroll") ?? "") || 0,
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
    measure: rangeText(settings.measured),
    mark: rangeText(settings.marked?.time ?? null),
    "mark.stage": settings.marked?.stage ? [settings.marked.stage] : [],
    "mark.row": settings.marked?.worker ? [settings.marked.worker] : [],
    "mark.call": settings.marked?.call === undefined ? [] : [String(settings.marked.call)],
    "mark.leg": settings.marked?.leg === undefined ? [] : [String(settings.marked.leg)],
    scroll: scroll >= 1 ? [scroll.toFixed(0)] : [],
  };
}
