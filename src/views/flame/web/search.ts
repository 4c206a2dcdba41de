import { type Profile, ROOT } from "./data";
import { type Amounts, type Selection, SIDES } from "./selection";

export interface Matches {
  /** By function. */
  isMatch: boolean[];
  /** By node: whether it, or a node below it that the filters leave, matches. */
  holdsMatch: Uint8Array;
  /** Of the stacks that hold a match, each counted once. */
  amount: Amounts;
}

/** Text in any case, or a regular expression between slashes. Null for an expression that is not valid. */
export function matchingFunctions({ functions }: Profile, query: string): boolean[] | null {
  const expression = /^\/(.+)\/$/.exec(query)?.[1];
  let pattern: RegExp;
  try {
    pattern = new RegExp(expression ?? query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  } catch {
    return null;
  }
  return functions.map(({ name, file }) => pattern.test(name) || (file !== "" && pattern.test(file)));
}

export function findMatches(
  { parent, fn }: Profile,
  { self, total }: Selection,
  isMatch: boolean[],
): Matches {
  const amount = { run: 0, baseline: 0 };
  const isInside = new Uint8Array(parent.length);
  for (let node = ROOT + 1; node < parent.length; node++) {
    if (!isMatch[fn[node]] && !isInside[parent[node]]) continue;
    isInside[node] = 1;
    for (const side of SIDES) amount[side] += self[side][node];
  }
  const holdsMatch = new Uint8Array(parent.length);
  for (let node = parent.length - 1; node > ROOT; node--) {
    if (isMatch[fn[node]] && total.run[node] + total.baseline[node] > 0) holdsMatch[node] = 1;
    holdsMatch[parent[node]] |= holdsMatch[node];
  }
  return { isMatch, holdsMatch, amount };
}
