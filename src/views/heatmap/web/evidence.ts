// Ways from a finding or a table into the chart.
import { largest } from "@report/collections";
import { readJson } from "@report/blocks";
import type { Chart } from "./chart";
import type { Band, Group, Layer, Place, Run } from "./run";
import { defaultRows, hasSums, type Settings } from "./settings";

/** A layer of a band, or else of the group's sum. */
interface Row {
  group: number;
  band: number | null;
  layer: number;
}

/** What ../imbalance.cpp chose to show a finding. It has one of the two, or both. */
export type Evidence = Record<"hotExpert" | "busyRank", Row | null>;

export function readEvidence(): Promise<Evidence[]> {
  return readJson<Evidence[]>("evidence");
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

/** Among all ranks of its step and role. Loads of different ranks compare only as tokens. */
export function showRow(chart: Chart, row: Row | null, measure: "ratio" | "tokens"): void {
  if (!row) return;
  const { groups, bands } = chart.run;
  const band = row.band === null ? groups[row.group].sum : bands[row.band];
  showLayer(chart, band.layers.at(row.layer), { rank: null, measure });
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
