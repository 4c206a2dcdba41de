import { type Profile, ROOT } from "./data";
import { type Amounts, type Selection, SIDES } from "./selection";
import { withoutFolders } from "./words";

export interface Matches {
  /** By function. */
  isMatch: boolean[];
  /** By node: whether it, or a node below it that the filters leave, matches. */
  holdsMatch: Uint8Array;
  /** The nodes that match, that the filters leave, and that have no match above them. */
  outermost: number[];
  /** Of the stacks that hold a match, each counted once. */
  amount: Amounts;
}

/** Plain text matches any run of blanks, and "…" stands for what a shortened name leaves out. */
function patternOf(query: string): RegExp | null {
  const plain = query
    .replace(/^…|…$/g, "")
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/\s+/g, "\\s+")
    .replace("…", ".*");
  try {
    return new RegExp(/^\/(.+)\/$/.exec(query)?.[1] ?? plain, "i");
  } catch {
    return null;
  }
}

/** The ways in which the page and the summaries write a function. */
function spellings(name: string, file: string): string[] {
  if (file === "") return [name];
  const short = withoutFolders(file);
  return [name, file, `${name} (${short})`, `${name} (${file})`, `${name} ${short}`, `${name} ${file}`];
}

/** Text in any case, or a regular expression between slashes. Null for an expression that is not valid. */
export function matchingFunctions({ functions }: Profile, query: string): boolean[] | null {
  const pattern = patternOf(query);
  return (
    pattern && functions.map(({ name, file }) => spellings(name, file).some((text) => pattern.test(text)))
  );
}

export function findMatches(
  { parent, fn }: Profile,
  { self, total }: Selection,
  isMatch: boolean[],
): Matches {
  const amount = { run: 0, baseline: 0 };
  const outermost = [];
  const isInside = new Uint8Array(parent.length);
  for (let node = ROOT + 1; node < parent.length; node++) {
    if (!isMatch[fn[node]] && !isInside[parent[node]]) continue;
    isInside[node] = 1;
    if (!isInside[parent[node]] && total.run[node] + total.baseline[node] > 0) outermost.push(node);
    for (const side of SIDES) amount[side] += self[side][node];
  }
  const holdsMatch = new Uint8Array(parent.length);
  for (let node = parent.length - 1; node > ROOT; node--) {
    if (isMatch[fn[node]] && total.run[node] + total.baseline[node] > 0) holdsMatch[node] = 1;
    holdsMatch[parent[node]] |= holdsMatch[node];
  }
  return { isMatch, holdsMatch, outermost, amount };
}
