// The data that ../outputs/html.cpp writes. ../heatmap.h explains its figures.
import { ByteReader, readBlock, readColumns, readJson } from "@report/blocks";
import { parseColor, type Pixel } from "@report/color";

export interface Layer {
  band: Band;
  index: number;
  loads: Float64Array;
  tokens: number;
  mean: number;
  maxVio: number;
  hottest: number;
  dead: number;
  /** Its files are damaged, and its loads mean nothing. */
  isLost: boolean;
  /** It counts as lost, but is dense or on another rank. */
  isAbsent: boolean;
  /** In a sum, the bands that have this layer. */
  summed: number;
  calls: number;
  firstCall: number;
}

interface StoredBand {
  step: number | null;
  role: string;
  rank: number | null;
  source: string;
  /** What sets it apart from other bands of its step, role and rank, if there are any. */
  distinction: string;
  tokens: number;
  maxVio: number;
  layerCount: number;
}

/** The layers of one step, role and rank, or their sum over ranks. */
export interface Band extends StoredBand {
  /** Its place among all bands and sums. */
  id: number;
  group: Group;
  layers: Layer[];
}

interface StoredGroup {
  sum: StoredBand;
  firstBand: number;
  bandCount: number;
  missingRanks: number;
  sumMixes: boolean;
  meanMaxVio: number;
  rankImbalance: number;
  busiestRank: number | null;
  layerRankImbalance: number[];
}

/** One step and role. */
export interface Group extends StoredGroup {
  sum: Band;
  bands: Band[];
  drift?: Drift;
}

/** Since the role's previous step. */
export interface Drift {
  from: Group;
  mean: number;
  max: number;
  layers: number[];
}

export interface Place {
  role: string;
  rank: number | null;
  layer: number;
  expert: number;
  tokens: number;
  ratio: number;
}

interface Figures {
  experts: number;
  meanMaxVio: number;
  deadExperts: number;
  deadUnknown: boolean;
  callsLeftOut: number;
  hottest: Place[];
  dead: Place[];
  readings: string[];
}

interface Overview extends Figures {
  worstBand: number;
  worstLayer: number;
  bands: StoredBand[];
  groups: StoredGroup[];
  drift: (Omit<Drift, "from"> & { fromGroup: number; group: number })[];
  colors: string[];
  changeColors: string[];
}

export interface Run extends Figures {
  bands: Band[];
  groups: Group[];
  worst: Layer;
  steps: number[];
  roles: string[];
  ranks: number[];
  colors: Pixel[];
  changeColors: Pixel[];
}

const LAYER_COLUMNS = [
  "experts",
  "tokens",
  "maxVioPpm",
  "hottest",
  "dead",
  "lost",
  "absent",
  "summed",
  "recorded",
  "calls",
  "firstCall",
] as const;

function linkedGroup(stored: StoredGroup, index: number, { bands }: Overview): Group {
  const group = { ...stored } as Group;
  const linked = (band: StoredBand, id: number): Band => ({ ...band, id, group, layers: [] });
  const own = bands.slice(stored.firstBand, stored.firstBand + stored.bandCount);
  group.bands = own.map((band, i) => linked(band, stored.firstBand + i));
  group.sum = linked(stored.sum, bands.length + index);
  return group;
}

async function readLayers(bands: Band[]): Promise<void> {
  const [columns, bytes] = await Promise.all([readColumns("layers", LAYER_COLUMNS), readBlock("loads")]);
  const reader = new ByteReader(bytes);
  const loads = new Float64Array(columns.experts.reduce((sum, count) => sum + count, 0));
  for (let i = 0; i < loads.length; i++) loads[i] = reader.number();
  let [row, start] = [0, 0];
  for (const band of bands) {
    for (let index = 0; index < band.layerCount; index++, row++) {
      band.layers.push({
        band,
        index,
        loads: loads.subarray(start, (start += columns.experts[row])),
        tokens: columns.tokens[row],
        mean: columns.tokens[row] / columns.recorded[row],
        maxVio: columns.maxVioPpm[row] / 1e6,
        hottest: columns.hottest[row],
        dead: columns.dead[row],
        isLost: columns.lost[row] > 0,
        isAbsent: columns.absent[row] > 0,
        summed: columns.summed[row],
        calls: columns.calls[row],
        firstCall: columns.firstCall[row],
      });
    }
  }
}

function distinctNumbers(values: (number | null)[]): number[] {
  return [...new Set(values)].filter((value): value is number => value !== null).sort((a, b) => a - b);
}

export async function readRun(): Promise<Run> {
  const overview = await readJson<Overview>("overview");
  const groups = overview.groups.map((group, index) => linkedGroup(group, index, overview));
  for (const drift of overview.drift) groups[drift.group].drift = { ...drift, from: groups[drift.fromGroup] };
  const bands = groups.flatMap((group) => group.bands);
  await readLayers([...bands, ...groups.map((group) => group.sum)]);
  return {
    ...overview,
    groups,
    bands,
    worst: bands[overview.worstBand].layers[overview.worstLayer],
    steps: distinctNumbers(bands.map((band) => band.step)),
    roles: [...new Set(bands.map((band) => band.role))],
    ranks: distinctNumbers(bands.map((band) => band.rank)),
    colors: overview.colors.map(parseColor),
    changeColors: overview.changeColors.map(parseColor),
  };
}

export function isSum(band: Band): boolean {
  return band === band.group.sum;
}

/** A load over its layer's mean. */
export function ratioOf(layer: Layer, expert: number): number {
  return layer.mean > 0 ? layer.loads[expert] / layer.mean : 0;
}

/** A rank's tokens over the mean rank's. */
export function rankRatio({ tokens, group }: Band): number {
  return (tokens * group.bands.length) / (group.sum.tokens || 1);
}

/** The same rank, or the sum, in another step. */
function counterpart(band: Band, group: Group): Band | undefined {
  if (isSum(band)) return group.sum;
  return group.bands.find((other) => other.rank === band.rank && other.distinction === band.distinction);
}

/** The same layer in the role's previous step, if the two can be compared. */
export function previousLayer(layer: Layer): Layer | undefined {
  const { drift } = layer.band.group;
  const before = drift && counterpart(layer.band, drift.from)?.layers.at(layer.index);
  return before?.loads.length === layer.loads.length && before.tokens && layer.tokens ? before : undefined;
}
