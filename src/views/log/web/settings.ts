// What the reader has chosen, and its form in the URL's fragment.
import { firstIndex } from "@report/collections";
import { type FragmentValues, oneOf, unlessDefault } from "@report/fragment";
import type { Run, Steps } from "./data";

// In each list the first is the default.
export const HEIGHTS = { clip: "Clip giant steps", full: "Full height" };
export const SCALES = { one: "One scale", own: "Each its own scale" };

export interface Settings {
  run: Run;
  /** The names of timers. */
  hidden: ReadonlySet<string>;
  /** This timer lies at the foot of the bars, and the others are pale. */
  timer: string;
  marked: Steps | null;
  /** The timer that is set against its tokens. Like `metric`, it is empty for the default. */
  stage: string;
  metric: string;
  /** Words that narrow the list of metrics. */
  find: string;
  height: keyof typeof HEIGHTS;
  scale: keyof typeof SCALES;
}

export interface View {
  settings: Settings;
  zoom: Steps | null;
}

/** From the numbers of steps, "7" or "7,9". */
function parseSteps(text: string | null, { numbers }: Run): Steps | null {
  const [from, to = from] = (text ?? "").split(",").map(parseFloat);
  const first = firstIndex(0, numbers.length, (i) => numbers[i] >= from);
  const last = firstIndex(0, numbers.length, (i) => numbers[i] > to) - 1;
  return first <= last && from <= to ? { first, last } : null;
}

function stepsText(steps: Steps | null, { numbers }: Run): string[] {
  return steps ? [[...new Set([numbers[steps.first], numbers[steps.last]])].join(",")] : [];
}

/** With enough on either side to see what is usual. */
export function withContext({ first, last }: Steps, { numbers }: Run): Steps {
  const margin = Math.max(20, last - first);
  return { first: Math.max(0, first - margin), last: Math.min(numbers.length - 1, last + margin) };
}

/** Anything that makes no sense falls back to its default. */
export function parseView(fragment: URLSearchParams, runs: Run[], opening: Run): View {
  const run = runs.find(({ name }) => name === fragment.get("run")) ?? opening;
  const marked = parseSteps(fragment.get("mark"), run);
  const isAroundMark = marked && fragment.get("steps") === "mark";
  return {
    settings: {
      run,
      hidden: new Set(fragment.getAll("hide")),
      timer: run.layers.find(({ name }) => name === fragment.get("timer"))?.name ?? "",
      marked,
      stage: fragment.get("stage") ?? "",
      metric: fragment.get("metric") ?? "",
      find: fragment.get("find") ?? "",
      height: oneOf(HEIGHTS, fragment.get("height")),
      scale: oneOf(SCALES, fragment.get("scale")),
    },
    zoom: isAroundMark ? withContext(marked, run) : parseSteps(fragment.get("steps"), run),
  };
}

export function viewFragment({ settings, zoom }: View, opening: Run): FragmentValues {
  const { run } = settings;
  const unlessEmpty = (text: string) => (text ? [text] : []);
  return {
    run: run === opening ? [] : [run.name],
    steps: stepsText(zoom, run),
    mark: stepsText(settings.marked, run),
    timer: unlessEmpty(settings.timer),
    hide: [...settings.hidden],
    stage: unlessEmpty(settings.stage),
    metric: unlessEmpty(settings.metric),
    find: unlessEmpty(settings.find),
    height: unlessDefault(HEIGHTS, settings.height),
    scale: unlessDefault(SCALES, settings.scale),
  };
}
