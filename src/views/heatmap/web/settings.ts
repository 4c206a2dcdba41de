// What the reader has chosen, and its form in the URL's fragment.
import { largest } from "@report/collections";
import { type FragmentValues, oneOf, unlessDefault } from "@report/fragment";
import { type Band, type Layer, ratioOf, type Run } from "./run";

// In each list the first is the default; but see defaultRows.
export const ROW_KINDS = { sum: "Summed over ranks", rank: "Per rank" };
export const MEASURES = {
  ratio: "Ratio to the mean",
  tokens: "Tokens",
  change: "Change by step",
};
export const RANGES = { full: "Full range", clipped: "Clip top 1%" };
export const ROW_SIZES = { fit: "Fit all rows", readable: "Readable rows" };

export interface Cell {
  layer: Layer;
  expert: number;
}

export interface Settings {
  rows: keyof typeof ROW_KINDS;
  measure: keyof typeof MEASURES;
  range: keyof typeof RANGES;
  size: keyof typeof ROW_SIZES;
  // Null keeps all.
  step: number | null;
  role: string | null;
  rank: number | null;
  layer: number | null;
  /** Null stands for the worst layer's hottest expert. It is kept while a filter hides its row. */
  pinned: Cell | null;
}

export const NO_FILTERS = { step: null, role: null, rank: null, layer: null };

export function hasSums(run: Run): boolean {
  return run.bands.length > run.groups.length;
}

/** Under expert parallelism, a column of the sum mixes different experts, so the default is a row per rank. */
export function defaultRows(run: Run): Settings["rows"] {
  return hasSums(run) && !run.groups.some((group) => group.sumMixes) ? "sum" : "rank";
}

export function layerNumbers(run: Run): number[] {
  const numbers = new Set<number>();
  for (const band of run.bands) {
    for (const { index, isAbsent } of band.layers) if (!isAbsent) numbers.add(index);
  }
  return [...numbers].sort((a, b) => a - b);
}

function among<Value extends number | string>(values: Value[], text: string | null): Value | null {
  return values.find((value) => String(value) === text) ?? null;
}

function parseCell(run: Run, text: string | null): Cell | null {
  const [id, index, expert] = (/^(\d+),(\d+),(\d+)$/.exec(text ?? "") ?? []).slice(1).map(Number);
  const bands: Band[] = [...run.bands, ...run.groups.map((group) => group.sum)];
  const layer = bands.find((band) => band.id === id)?.layers.at(index);
  return layer && expert < layer.loads.length ? { layer, expert } : null;
}

/** Anything that makes no sense falls back to its default. */
export function parseSettings(run: Run, fragment: URLSearchParams): Settings {
  const rank = among(run.ranks, fragment.get("rank"));
  const rows = hasSums(run) && rank === null ? among(["sum", "rank"], fragment.get("rows")) : "rank";
  const measure = oneOf(MEASURES, fragment.get("color"));
  return {
    rows: rows ?? defaultRows(run),
    measure: measure === "change" && !run.groups.some((group) => group.drift) ? "ratio" : measure,
    range: oneOf(RANGES, fragment.get("range")),
    size: oneOf(ROW_SIZES, fragment.get("size")),
    step: among(run.steps, fragment.get("step")),
    role: among(run.roles, fragment.get("role")),
    rank,
    layer: among(layerNumbers(run), fragment.get("layer")),
    pinned: parseCell(run, fragment.get("cell")),
  };
}

export function settingsFragment(run: Run, settings: Settings): FragmentValues {
  const { rows, pinned } = settings;
  const ifSet = (value: number | string | null) => (value === null ? [] : [String(value)]);
  return {
    rows: rows === defaultRows(run) ? [] : [rows],
    color: unlessDefault(MEASURES, settings.measure),
    range: unlessDefault(RANGES, settings.range),
    size: unlessDefault(ROW_SIZES, settings.size),
    step: ifSet(settings.step),
    role: ifSet(settings.role),
    rank: ifSet(settings.rank),
    layer: ifSet(settings.layer),
    cell: pinned ? [[pinned.layer.band.id, pinned.layer.index, pinned.expert].join(",")] : [],
  };
}

/** The same expert, in the row that has most in common with the cell's: its layer, then role, step and rank. */
export function nearestCell(layers: Layer[], { layer: chosen, expert }: Cell): Cell | undefined {
  const likeness = (layer: Layer) => {
    const { role, step, rank } = layer.band;
    const shared = [
      layer === chosen,
      !layer.isLost,
      layer.index === chosen.index,
      role === chosen.band.role,
      step === chosen.band.step,
      rank === chosen.band.rank,
    ];
    // Among equally near rows, the expert's hottest wins.
    return (
      shared.reduce((score, isShared) => 2 * score + Number(isShared), 0) - 1 / (2 + ratioOf(layer, expert))
    );
  };
  const layer = largest(
    layers.filter(({ loads }) => expert < loads.length),
    likeness,
  );
  return layer && { layer, expert };
}

export function shownLayers(run: Run, { rows, step, role, rank, layer }: Settings): Layer[] {
  const bands = rows === "sum" ? run.groups.map((group) => group.sum) : run.bands;
  return bands
    .filter((band) => (step ?? band.step) === band.step && (role ?? band.role) === band.role)
    .filter((band) => (rank ?? band.rank) === band.rank)
    .flatMap((band) => (layer === null ? band.layers : band.layers.slice(layer, layer + 1)));
}
