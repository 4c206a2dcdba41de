// From a finding or a row of a table to its place in the chart.
import { type Evidence, isWork, metricOf, type Run } from "./data";
import { type Settings, withContext } from "./settings";
import type { State } from "./state";

/** Highlights the timer at an index, even if it is hidden. One that is not in the bars shows as a metric. */
function showingTimer({ settings }: State, run: Run, timer: number | null): Partial<Settings> {
  const layer = timer === null ? undefined : run.layers.at(timer);
  const hidden = new Set([...settings.hidden].filter((name) => name !== layer?.name));
  const metric = timer !== null && !layer ? metricOf(run, run.timers[timer]) : undefined;
  return {
    timer: layer?.name ?? "",
    hidden,
    ...(layer && isWork(layer) && { stage: layer.name }),
    ...(metric && { metric, find: "" }),
  };
}

export function showEvidence(state: State, { run: place, timer, metric, steps }: Evidence): void {
  const run = state.log.runs[place];
  const patch = {
    run,
    marked: steps,
    ...showingTimer(state, run, timer),
    ...(metric && { metric, find: "" }),
  };
  state.go(patch, steps && withContext(steps, run));
}

/** Keeps the zoom and the marked steps. */
export function showTimer(state: State, timer: number): void {
  state.go(showingTimer(state, state.run, timer), state.zoom);
}
