// What the reader has chosen, and its form in the URL's fragment.
import { MILLISECOND } from "@report/format";
import { type FragmentValues, oneOf, unlessDefault } from "@report/fragment";
import { parseRange, rangeText } from "@report/time_range";
import type { Range } from "@report/viewport";

// In each list the first is the default.
export const SCALES = {
  auto: "Automatic scale",
  zero: "Scale from zero",
  both: "Fit both curves",
  allocated: "Fit allocated",
};
export const LIFETIMES = {
  all: "All blocks",
  moment: "Live at the chosen moment",
  kept: "Never freed",
  before: "From before the capture",
  leaked: "Kept by the growing holder",
};
export const ROW_KINDS = {
  shared: "Rows by size and operator",
  size: "Row per block, largest first",
  start: "Row per block, earliest first",
};

export interface Filters {
  lifetime: keyof typeof LIFETIMES;
  /** See search.ts. */
  query: string;
  /** As typed: "10 MiB". */
  least: string;
  most: string;
  allocatedIn: Range | null;
  op: number | null;
  stack: number | null;
}

export interface Settings extends Filters {
  scale: keyof typeof SCALES;
  rows: keyof typeof ROW_KINDS;
  /** Null is the peak. */
  moment: number | null;
  block: number | null;
}

export const NO_FILTERS: Filters = {
  lifetime: "all",
  query: "",
  least: "",
  most: "",
  allocatedIn: null,
  op: null,
  stack: null,
};

export interface View {
  /** An id; null is the capture with the highest peak. */
  capture: number | null;
  settings: Settings;
  /** Null shows the whole capture. */
  time: Range | null;
  /** The rows that were on screen. */
  scroll?: { first: number; count: number } | null;
  /** Links from memory.html ask for the peak of a stage, or for the end of a step. */
  stage?: string | null;
  step?: number | null;
}

/** Anything that makes no sense falls back to its default. */
export function parseView(fragment: URLSearchParams): View {
  const index = (key: string) => (/^\d+$/.test(fragment.get(key) ?? "") ? Number(fragment.get(key)) : null);
  const moment = Math.round(parseFloat(fragment.get("at") ?? "") * MILLISECOND);
  const [first, count] = (/^(\d+),(\d+)$/.exec(fragment.get("scroll") ?? "") ?? []).slice(1).map(Number);
  return {
    capture: index("capture"),
    settings: {
      scale: oneOf(SCALES, fragment.get("scale")),
      rows: oneOf(ROW_KINDS, fragment.get("rows")),
      lifetime: oneOf(LIFETIMES, fragment.get("blocks")),
      query: fragment.get("find") ?? "",
      least: fragment.get("min") ?? "",
      most: fragment.get("max") ?? "",
      allocatedIn: parseRange(fragment.get("allocated")),
      op: index("op"),
      stack: index("stack"),
      moment: Number.isFinite(moment) ? moment : null,
      block: index("block"),
    },
    time: parseRange(fragment.get("time")),
    scroll: count > 0 ? { first, count } : null,
    stage: fragment.get("stage"),
    step: index("step"),
  };
}

export function viewFragment({ capture, settings, time, scroll }: View): FragmentValues {
  const given = (value: string | number | null) => (value === null || value === "" ? [] : [String(value)]);
  return {
    capture: given(capture),
    stage: [],
    step: [],
    scroll: scroll ? [`${scroll.first},${scroll.count}`] : [],
    time: rangeText(time),
    at: given(settings.moment === null ? null : settings.moment / MILLISECOND),
    scale: unlessDefault(SCALES, settings.scale),
    rows: unlessDefault(ROW_KINDS, settings.rows),
    blocks: unlessDefault(LIFETIMES, settings.lifetime),
    find: given(settings.query),
    min: given(settings.least),
    max: given(settings.most),
    allocated: rangeText(settings.allocatedIn),
    op: given(settings.op),
    stack: given(settings.stack),
    block: given(settings.block),
  };
}
