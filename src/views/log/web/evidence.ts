// From a finding or a row of a table to its place in the chart.
import { type Evidence, isWork, metricOf } from "./data";
import { type Settings, withContext } from "./settings";
import type { State } from "./state";

export function showEvidence(state: State, { run: place, timer, metric, steps }: Evidence): void {
  const run = state.log.runs[place];
  const layer = timer === null ? undefined : run.layers.at(timer);
  const hidden = new Set([...state.settings.hidden].filter((name) => name !== layer?.name));
  const patch: Partial<Settings> = { run, marked: steps, timer: layer?.name ?? "", hidden };
  if (layer && isWork(layer)) patch.stage = layer.name;
  // A timer that is not in the bars can be seen only as a metric.
  const curve = metric || (timer !== null && !layer ? metricOf(run, run.timers[timer]) : undefined);
  if (curve) patch.metric = curve;
  state.go(patch, steps && withContext(steps, run));
}
