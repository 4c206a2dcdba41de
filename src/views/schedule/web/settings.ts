// What the reader has chosen, and its form in the URL's fragment.
import { type FragmentValues, oneOf, unlessDefault } from "@report/fragment";
import { parseRange, rangeText } from "@report/time_range";
import type { Range } from "@report/viewport";
import { type Iteration, type Run, type Schedule, typicalOf } from "./data";
import type { Scroll } from "./scroll";

// In each list the first is the default.
export const COLORINGS = { ops: "Colour ops", bubbles: "Colour bubbles by phase" };
export const ROW_SIZES = { readable: "Readable rows", fit: "Fit all rows" };

export interface Marked {
  run: string;
  /** Null for the run as a whole. */
  rank: number | null;
}

export interface Settings {
  /** Numbers, for all runs. "typical" is each run's own. */
  iterations: "typical" | "all" | number[];
  /** The names of runs. */
  hidden: ReadonlySet<string>;
  /** Stays lit when the pointer leaves it. */
  microBatch: number | null;
  marked: Marked | null;
  coloring: keyof typeof COLORINGS;
  rows: keyof typeof ROW_SIZES;
}

export interface View {
  settings: Settings;
  /** On the first time axis of the chart. */
  time: Range | null;
  scroll: Scroll;
}

/** A run with a single iteration, such as a simulated one, stays for comparison whatever is chosen. */
export function chosenIterations(run: Run, { iterations }: Settings): Iteration[] {
  if (iterations === "typical") return [typicalOf(run)];
  if (iterations === "all" || run.iterations.length === 1) return run.iterations;
  return run.iterations.filter(({ number }) => iterations.includes(number));
}

export function iterationNumbers(runs: Run[]): number[] {
  const series = runs.filter((run) => run.iterations.length > 1);
  return [...new Set(series.flatMap((run) => run.iterations.map(({ number }) => number)))].sort(
    (a, b) => a - b,
  );
}

const openingIterations = ({ iterationsChosen }: Schedule) => (iterationsChosen ? "all" : "typical");

function parseIterations(text: string, schedule: Schedule): Settings["iterations"] {
  if (text === "all" || text === "typical") return text;
  const asked = new Set(text.split(","));
  const numbers = iterationNumbers(schedule.runs).filter((number) => asked.has(String(number)));
  return numbers.length ? numbers : openingIterations(schedule);
}

export function parseCount(text: string | null): number | null {
  return /^\d+$/.test(text ?? "") ? Number(text) : null;
}

/** "2.5", or "2.5,mark". Without either, the rows start at the top or as near to it as shows the mark. */
function parseScroll(text: string | null): Scroll {
  const position = parseFloat(text ?? "");
  return position >= 0 && Number.isFinite(position)
    ? { position, showsMark: text?.endsWith(",mark") ?? false }
    : { position: 0, showsMark: true };
}

function scrollText({ position, showsMark }: Scroll, marked: Marked | null): string[] {
  if (position === 0 && (showsMark || !marked)) return [];
  return [`${Number(position.toFixed(4))}${showsMark ? ",mark" : ""}`];
}

/** Anything that makes no sense falls back to its default. */
export function parseView(fragment: URLSearchParams, schedule: Schedule): View {
  const run = schedule.runs.find(({ name }) => name === fragment.get("run"));
  return {
    settings: {
      iterations: parseIterations(fragment.get("iteration") ?? "", schedule),
      hidden: new Set(fragment.getAll("hide")),
      microBatch: parseCount(fragment.get("batch")),
      marked: run ? { run: run.name, rank: parseCount(fragment.get("rank")) } : null,
      coloring: oneOf(COLORINGS, fragment.get("color")),
      rows: oneOf(ROW_SIZES, fragment.get("rows")),
    },
    time: parseRange(fragment.get("time")),
    scroll: parseScroll(fragment.get("scroll")),
  };
}

export function viewFragment({ settings, time, scroll }: View, schedule: Schedule): FragmentValues {
  const { marked } = settings;
  return {
    iteration: settings.iterations === openingIterations(schedule) ? [] : [String(settings.iterations)],
    hide: [...settings.hidden],
    batch: settings.microBatch === null ? [] : [String(settings.microBatch)],
    run: marked ? [marked.run] : [],
    rank: typeof marked?.rank === "number" ? [String(marked.rank)] : [],
    color: unlessDefault(COLORINGS, settings.coloring),
    rows: unlessDefault(ROW_SIZES, settings.rows),
    time: rangeText(time),
    scroll: scrollText(scroll, marked),
  };
}
