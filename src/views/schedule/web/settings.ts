// What the reader has chosen, and its form in the URL's fragment.
import { type FragmentValues, oneOf, unlessDefault } from "@report/fragment";
import { parseRange, rangeText } from "@report/time_range";
import type { Range } from "@report/viewport";
import { type Iteration, type Run, type Schedule, typicalOf } from "./data";

// In each list the first is the default.
export const COLORINGS = { ops: "Colour ops", bubbles: "Colour bubbles by phase" };
export const ROW_SIZES = { readable: "Readable rows", fit: "Fit all rows" };

export interface Settings {
  /** Numbers, for all runs. "typical" is each run's own. */
  iterations: "typical" | "all" | number[];
  /** The names of runs. */
  hidden: ReadonlySet<string>;
  /** Stays lit when the pointer leaves it. */
  microBatch: number | null;
  coloring: keyof typeof COLORINGS;
  rows: keyof typeof ROW_SIZES;
}

export interface View {
  settings: Settings;
  time: Range | null;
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

export function parseMicroBatch(text: string | null): number | null {
  return /^\d+$/.test(text ?? "") ? Number(text) : null;
}

/** Anything that makes no sense falls back to its default. */
export function parseView(fragment: URLSearchParams, schedule: Schedule): View {
  return {
    settings: {
      iterations: parseIterations(fragment.get("iteration") ?? "", schedule),
      hidden: new Set(fragment.getAll("hide")),
      microBatch: parseMicroBatch(fragment.get("batch")),
      coloring: oneOf(COLORINGS, fragment.get("color")),
      rows: oneOf(ROW_SIZES, fragment.get("rows")),
    },
    time: parseRange(fragment.get("time")),
  };
}

export function viewFragment({ settings, time }: View, schedule: Schedule): FragmentValues {
  return {
    iteration: settings.iterations === openingIterations(schedule) ? [] : [String(settings.iterations)],
    hide: [...settings.hidden],
    batch: settings.microBatch === null ? [] : [String(settings.microBatch)],
    color: unlessDefault(COLORINGS, settings.coloring),
    rows: unlessDefault(ROW_SIZES, settings.rows),
    time: rangeText(time),
  };
}
