// Reads what ../outputs/html.cpp writes.
import { readJson } from "@report/blocks";

export type Status = "fine" | "exempt" | "baseline_only" | "run_only" | "warning" | "error" | "non_finite";

export interface FirstOp {
  index: number;
  op: string;
}

export interface Dump {
  label: string;
  file: string;
  isCompared: boolean;
  ops: number;
  nonFinite: number;
  divergent: number;
  oneSided: number;
  baselineOnly: number;
  maxError: number | null;
  firstNonFinite: FirstOp | null;
  firstDivergence: FirstOp | null;
}

export interface Overview {
  baseline: string | null;
  /** Why some ops were not checked or not compared, as clauses. */
  gaps: string[];
  /** Below the first error two tensors agree, and above the second they have diverged. */
  limits: [number, number];
  dumpsPerBlock: number;
  /** One for each finding. */
  evidence: { dump: number; index: number }[];
  dumps: Dump[];
}

/** A number as text, or "nan", "inf" or "-inf". */
export type Figure = string | null;
/** The type and shape; for a tensor also Max, Min, Mean and Norm. */
export type Side = [text: string, ...statistics: Figure[]] | null;
export type Value = [
  name: string,
  run: Side,
  baseline: Side,
  error: Figure,
  isGarbage: boolean,
  isCulprit: boolean,
];

export interface Op {
  index: number;
  name: string;
  status: Status;
  inputError: number | null;
  error: number | null;
  magnitude: number | null;
  reason: string;
  baselineName: string;
  valuesLeftOut: number;
  values: Value[];
}

export type Measure = "error" | "magnitude";

/** Neighbouring ops from `first` on, with the least and the most of each measure. */
export interface Bin extends Record<Measure, [number, number] | null> {
  first: number;
  count: number;
  status: Status;
}

export interface Detail {
  ops: Op[];
  /** Empty when `ops` has them all. */
  bins: Bin[];
}

interface PackedDetail {
  rows: [number, string, Status, Figure, Figure, Figure, string, string, number, Value[]][];
  opsPerBin: number;
  bins: [Status, Figure, Figure, Figure, Figure][];
}

const numberOf = (figure: Figure) => (figure === null ? null : Number(figure));
const boundsOf = (low: Figure, high: Figure): Bin["error"] =>
  low === null ? null : [Number(low), Number(high)];

export async function readDetail(overview: Overview, dump: number): Promise<Detail> {
  const block = await readJson<PackedDetail[]>(`ops.${Math.floor(dump / overview.dumpsPerBlock)}`);
  const { rows, opsPerBin, bins } = block[dump % overview.dumpsPerBlock];
  return {
    ops: rows.map(
      ([index, name, status, input, output, magnitude, reason, baselineName, valuesLeftOut, values]) => ({
        index,
        name,
        status,
        inputError: numberOf(input),
        error: numberOf(output),
        magnitude: numberOf(magnitude),
        reason,
        baselineName,
        valuesLeftOut,
        values,
      }),
    ),
    bins: bins.map(([status, leastError, mostError, least, most], i) => ({
      first: i * opsPerBin,
      count: Math.min(opsPerBin, overview.dumps[dump].ops - i * opsPerBin),
      status,
      error: boundsOf(leastError, mostError),
      magnitude: boundsOf(least, most),
    })),
  };
}
