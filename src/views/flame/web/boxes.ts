// The boxes of the graph. A box gets its children when they are first drawn: the whole bottom-up tree can
// have as many boxes as the stacks have frames, which is the square of their depth.
import { type Profile, ROOT } from "./data";
import type { Amounts, Selection } from "./selection";

export interface Box {
  readonly parent: Box | null;
  readonly depth: number;
  /** An index of Profile.functions, or -1 for the box of everything. */
  readonly fn: number;
  /** A node that leads to this box: itself from the top, the end of its heaviest stack from the bottom. */
  readonly node: number;
  readonly run: number;
  readonly baseline: number;
}

export abstract class Graph {
  abstract readonly root: Box;
  private readonly known = new Map<Box, Box[]>();

  constructor(
    protected readonly profile: Profile,
    protected readonly selection: Selection,
    /** Whose amounts are the widths. */
    readonly side: keyof Amounts,
  ) {}

  protected abstract expand(box: Box): Box[];
  /** The functions on the way from the root to the box of `node` at `depth`. */
  protected abstract path(node: number, depth: number): number[];

  /** Those with a width, widest first. */
  children(box: Box): Box[] {
    let children = this.known.get(box);
    if (!children) {
      children = this.expand(box).filter((child) => child[this.side] > 0);
      children.sort((left, right) => right[this.side] - left[this.side] || left.fn - right.fn);
      this.known.set(box, children);
    }
    return children;
  }

  /** The box, or the nearest one above it that the filters leave. */
  find(node: number, depth = Infinity): Box {
    let box = this.root;
    for (const fn of this.path(node, depth)) {
      const next = this.children(box).find((child) => child.fn === fn);
      if (!next) break;
      box = next;
    }
    return box;
  }

  protected stack(node: number): number[] {
    const leafFirst = [];
    for (let at = node; at !== ROOT; at = this.profile.parent[at]) leafFirst.push(this.profile.fn[at]);
    return leafFirst;
  }

  protected rootAt(node: number): Box {
    const { run, baseline } = this.selection.total;
    return {
      parent: null,
      depth: 0,
      fn: this.profile.fn[node],
      node,
      run: run[node],
      baseline: baseline[node],
    };
  }
}

/** Below a box stand the functions that it calls. */
export class TopDown extends Graph {
  readonly root = this.rootAt(ROOT);

  protected expand(box: Box): Box[] {
    const { firstChild, nextSibling, fn } = this.profile;
    const { run, baseline } = this.selection.total;
    const [children, depth] = [[] as Box[], box.depth + 1];
    for (let node = firstChild[box.node]; node !== ROOT; node = nextSibling[node])
      children.push({ parent: box, depth, fn: fn[node], node, run: run[node], baseline: baseline[node] });
    return children;
  }

  protected path(node: number, depth: number): number[] {
    return this.stack(node).reverse().slice(0, depth);
  }
}

/** A stack with self time, and how far towards its root the boxes have read it. */
interface Climber {
  readonly leaf: number;
  next: number;
}

/** The first row is self time by function. Below a box stand its callers. */
export class BottomUp extends Graph {
  readonly root: Box;
  /** A box hands its climbers on to its children, so each is held once. */
  private readonly waiting = new Map<Box, Climber[]>();

  /** Of the stacks that pass through the node `inside`. */
  constructor(profile: Profile, selection: Selection, side: keyof Amounts, inside = ROOT) {
    super(profile, selection, side);
    this.root = this.rootAt(inside);
    this.waiting.set(this.root, this.leaves(inside));
  }

  private leaves(inside: number): Climber[] {
    const { run, baseline } = this.selection.self;
    const climbers = [];
    // In depth-first order, a node's descendants follow it without a gap.
    for (let leaf = inside; leaf === inside || this.profile.parent[leaf] >= inside; leaf++)
      if (run[leaf] + baseline[leaf] > 0) climbers.push({ leaf, next: leaf });
    return climbers;
  }

  protected expand(box: Box): Box[] {
    const byFunction = new Map<number, Climber[]>();
    let [lastFn, group] = [-1, [] as Climber[]];
    for (const climber of this.waiting.get(box) ?? []) {
      if (climber.next === ROOT) continue;
      const fn = this.profile.fn[climber.next];
      climber.next = this.profile.parent[climber.next];
      if (fn !== lastFn) byFunction.set((lastFn = fn), (group = byFunction.get(fn) ?? []));
      group.push(climber);
    }
    this.waiting.delete(box);
    return [...byFunction].map(([fn, climbers]) => this.child(box, fn, climbers));
  }

  private child(parent: Box, fn: number, climbers: Climber[]): Box {
    const { self } = this.selection;
    const box = { parent, depth: parent.depth + 1, fn, node: climbers[0].leaf, run: 0, baseline: 0 };
    for (const { leaf } of climbers) {
      if (self[this.side][leaf] > self[this.side][box.node]) box.node = leaf;
      box.run += self.run[leaf];
      box.baseline += self.baseline[leaf];
    }
    this.waiting.set(box, climbers);
    return box;
  }

  protected path(node: number, depth: number): number[] {
    return this.stack(node).slice(0, depth);
  }
}
