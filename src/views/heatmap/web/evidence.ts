// Ways from a finding or a table into the chart.
import { largest } from "@report/collections";
import { readJson } from "@report/blocks";
import type { Chart } from "./chart";
import type { Band, Group, Layer, Place, Run } from "./run";
import { defaultRows, hasSums, type Settings } from "./settings";

/** What a finding is about. */
export interface Subject {
  stage: string;
  rank: number | null;
}

export function readSubjects(): Promise<Subject[]> {
  return readJson<Subject[]>("subjects");
}

function usualBands(run: Run, group: Group): Band[] {
  return defaultRows(run) === "sum" ? [group.sum] : group.bands;
}

export function showLayer(chart: Chart, layer: Layer | undefined, filters: Partial<Settings> = {}): void {
  if (!layer) return;
  const { step, role, rank } = layer.band;
  chart.reveal({ layer, expert: layer.hottest }, { step, role, rank, ...filters });
}

function worstOf(bands: Band[]): Layer | undefined {
  const band = largest(bands, ({ maxVio }) => maxVio);
  return band && largest(band.layers, ({ maxVio }) => maxVio);
}

export function showGroup(chart: Chart, group: Group): void {
  showLayer(chart, worstOf(group.bands), { rank: null });
}

export function showSubject(chart: Chart, { stage, rank }: Subject, message: string): void {
  const { run } = chart;
  // A role can be another spelling of the stage, and then only the message has it.
  const words = message.split(/[\s,]/);
  const named = run.groups.filter(({ sum }) => sum.role === stage || words.includes(sum.role));
  const groups = named.length > 0 ? named : run.groups;
  const bands = groups.flatMap((group) =>
    rank === null ? usualBands(run, group) : group.bands.filter((band) => band.rank === rank),
  );
  showLayer(chart, worstOf(bands) ?? run.worst, { rank: null });
}

/** One layer in every step, with the expert pinned where it is hottest. */
export function showPlace(chart: Chart, { role, rank, layer: index, expert }: Place): void {
  const { run } = chart;
  const layers = run.groups
    .filter((group) => group.sum.role === role)
    .flatMap((group) =>
      rank === null ? usualBands(run, group) : group.bands.filter((band) => band.rank === rank),
    )
    .flatMap((band) => band.layers.slice(index, index + 1))
    .filter(({ loads }) => expert < loads.length);
  const layer = largest(layers, ({ loads, mean }) => (mean > 0 ? loads[expert] / mean : 0));
  if (layer) chart.reveal({ layer, expert }, { role, rank, layer: index });
}

export function mostDrifted(run: Run, group: Group): Layer | undefined {
  const { layers } = hasSums(run) ? group.sum : group.bands[0];
  return largest(layers, ({ index }) => group.drift?.layers.at(index) ?? -1);
}
