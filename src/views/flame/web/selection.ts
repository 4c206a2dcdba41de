// The sums over the stacks that the filters leave. A parent comes before its children, so each is a plain loop.
import { type Group, type Profile, ROOT } from "./data";

export interface Amounts<Value = number> {
  run: Value;
  baseline: Value;
}

/** By node. */
export interface Selection {
  self: Amounts<Float64Array>;
  total: Amounts<Float64Array>;
}

export interface FunctionRow {
  fn: number;
  self: Amounts;
  total: Amounts;
}

export const SIDES = ["run", "baseline"] as const;

function zeros(length: number): Amounts<Float64Array> {
  return { run: new Float64Array(length), baseline: new Float64Array(length) };
}

/** The labels that one side's stacks have. */
export function labelsOf({ weights, groups }: Profile, side: keyof Amounts, key: keyof Group): Set<string> {
  return new Set([...new Set(weights[side].group)].map((group) => groups[group][key]));
}

export function select(profile: Profile, isKept: (group: Group) => boolean, idleOnly: boolean): Selection {
  const { parent } = profile;
  const self = zeros(parent.length);
  const kept = profile.groups.map(isKept);
  for (const side of SIDES) {
    const weights = profile.weights[side];
    const values = idleOnly ? weights.idle : weights.self;
    for (let i = 0; i < values.length; i++)
      if (kept[weights.group[i]]) self[side][weights.node[i]] += values[i];
  }
  const total = { run: self.run.slice(), baseline: self.baseline.slice() };
  for (const sums of [total.run, total.baseline])
    for (let node = parent.length - 1; node > ROOT; node--) sums[parent[node]] += sums[node];
  return { self, total };
}

/** A function's total counts only its outermost call in each stack. */
export function functionRows(profile: Profile, selection: Selection): FunctionRow[] {
  const [self, total] = [zeros(profile.functions.length), zeros(profile.functions.length)];
  for (const side of SIDES) {
    for (let node = ROOT + 1; node < profile.fn.length; node++) {
      self[side][profile.fn[node]] += selection.self[side][node];
      if (!profile.isRecursive[node]) total[side][profile.fn[node]] += selection.total[side][node];
    }
  }
  const of = (sums: Amounts<Float64Array>, fn: number) => ({
    run: sums.run[fn],
    baseline: sums.baseline[fn],
  });
  return profile.functions
    .map((_, fn) => ({ fn, self: of(self, fn), total: of(total, fn) }))
    .filter((row) => row.total.run + row.total.baseline > 0);
}
