// What ../outputs/html.cpp writes. Amounts stay in its whole ticks until they are shown.
import { readColumns, readJson } from "@report/blocks";

export const ROOT = 0;

/** Each is empty where unknown. */
export interface Group {
  stage: string;
  replica: string;
  rank: string;
  thread: string;
}

export interface HotSpot {
  kind: string;
  message: string;
  fn: number;
  /** Of a hot path: where its time splits. */
  node: number | null;
}

export interface Overview {
  unit: "samples" | "ms" | "bytes";
  ticksPerUnit: number;
  files: number;
  hasBaseline: boolean;
  /** The sentence that a comparison opens on. */
  change: string;
  knowsIdle: boolean;
  /** The weights hold nothing but the time of an idle device. */
  isIdleOnly: boolean;
  /** As in flame.svg, for a light page. */
  changeColors: Record<"unchanged" | "more" | "less", string>;
  hotSpots: HotSpot[];
  groups: Group[];
  functions: { name: string; file: string; color: string }[];
}

const WEIGHT_COLUMNS = ["node", "group", "self", "idle"] as const;
type Weights = Record<(typeof WEIGHT_COLUMNS)[number], number[]>;

/** The arrays are by node, in depth-first order. As a child or a sibling, ROOT means none. */
export interface Profile extends Overview {
  parent: Int32Array;
  fn: Int32Array;
  firstChild: Int32Array;
  nextSibling: Int32Array;
  /** Whether the node's function is also among its callers. */
  isRecursive: Uint8Array;
  /** The frames of the deepest stack. */
  depth: number;
  weights: { run: Weights; baseline: Weights };
}

function links(parent: Int32Array) {
  const [firstChild, nextSibling] = [new Int32Array(parent.length), new Int32Array(parent.length)];
  for (let node = parent.length - 1; node > ROOT; node--) {
    nextSibling[node] = firstChild[parent[node]];
    firstChild[parent[node]] = node;
  }
  return { firstChild, nextSibling };
}

function nesting(parent: Int32Array, fn: Int32Array, functions: number) {
  const [isRecursive, openCalls] = [new Uint8Array(parent.length), new Int32Array(functions)];
  let [depth, deepest] = [0, 0];
  for (let node = ROOT + 1; node < parent.length; node++) {
    for (let left = node - 1; left > parent[node]; left = parent[left], depth--) openCalls[fn[left]]--;
    isRecursive[node] = openCalls[fn[node]]++ > 0 ? 1 : 0;
    deepest = Math.max(deepest, ++depth);
  }
  return { isRecursive, depth: deepest };
}

export async function readProfile(): Promise<Profile> {
  const [overview, nodes, run, baseline] = await Promise.all([
    readJson<Overview>("overview"),
    readColumns("nodes", ["up", "fn"]),
    readColumns("run", WEIGHT_COLUMNS),
    readColumns("baseline", WEIGHT_COLUMNS),
  ]);
  const [parent, fn] = [new Int32Array(nodes.up.length + 1), new Int32Array(nodes.up.length + 1).fill(-1)];
  nodes.up.forEach((up, i) => (parent[i + 1] = i + 1 - up));
  fn.set(nodes.fn, 1);
  const shape = { ...links(parent), ...nesting(parent, fn, overview.functions.length) };
  return { ...overview, ...shape, parent, fn, weights: { run, baseline } };
}
