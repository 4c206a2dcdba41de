// The reader's choices, kept in the URL's fragment, and what follows from them.
import { readFragment, writeFragment } from "@report/fragment";
import { BottomUp, type Graph, TopDown } from "./boxes";
import { type Group, type Profile, ROOT } from "./data";
import type { Zoom } from "./layout";
import { findMatches, type Matches, matchingFunctions } from "./search";
import { type Amounts, type FunctionRow, functionRows, labelsOf, select, type Selection } from "./selection";

export const FILTERS = ["stage", "replica", "rank", "thread"] as const;
/** The keys that choose the stacks. @report/flame_link writes them too. */
export const SCOPE = [...FILTERS, "idle"] as const;
export const NO_FILTERS = { stage: null, replica: null, rank: null, thread: null, idle: null };
/** `inside` is the node whose stacks make the bottom-up graph. `zoom` is `node,depth,skipped`, or a node. */
const KEYS = [...SCOPE, "view", "widths", "compare", "search", "function", "inside", "zoom"] as const;
export type Key = (typeof KEYS)[number];

/** Null is the default. For a filter that is "all", since "" chooses the stacks that have no such label. */
export type Settings = Record<Key, string | null>;

function readSettings(): Settings {
  const fragment = readFragment();
  return Object.fromEntries(KEYS.map((key) => [key, fragment.get(key)])) as Settings;
}

export class Explorer {
  settings = readSettings();
  selection!: Selection;
  /** False also where the filters leave nothing of the baseline, against which all would look new. */
  isCompared = false;
  rows!: FunctionRow[];
  graph!: Graph;
  zoom!: Zoom;
  /** By function. Null without a search, and while its expression is not valid. */
  found: boolean[] | null = null;
  /** Of the chosen function, or else of those found. */
  matches: Matches | null = null;
  private readonly listeners: { keys: readonly Key[]; listener: () => void }[] = [];

  constructor(readonly profile: Profile) {
    this.derive(KEYS);
  }

  /** Calls it now, and whenever one of the keys changes. */
  follow(listener: () => void, keys: readonly Key[] = KEYS): void {
    this.listeners.push({ keys, listener });
    listener();
  }

  set(changes: Partial<Settings>): void {
    this.adopt({ ...this.settings, ...changes });
    for (const [key, value] of Object.entries(changes))
      writeFragment({ [key]: value === null ? [] : [value] });
  }

  restore(): void {
    this.adopt(readSettings());
  }

  get isBottomUp(): boolean {
    return this.settings.view === "bottom-up";
  }

  /** Whether the page's own filter does so, and not flame.parser.idle_only. */
  get keepsIdleOnly(): boolean {
    return this.settings.idle !== null && !this.profile.isIdleOnly;
  }

  get query(): string {
    return this.settings.search?.trim() ?? "";
  }

  get comparesShares(): boolean {
    return this.settings.compare !== "amounts";
  }

  /** All that the filters leave. */
  get whole(): Amounts {
    return { run: this.selection.total.run[ROOT], baseline: this.selection.total.baseline[ROOT] };
  }

  /** The function that was chosen in the table. */
  get chosen(): number | null {
    const fn = Number(this.settings.function ?? NaN);
    return fn in this.profile.functions ? fn : null;
  }

  /** The two sides as they are compared: as shares of their wholes, or as they are. */
  compared({ run, baseline }: Amounts): Amounts {
    if (!this.comparesShares) return { run, baseline };
    const { whole } = this;
    return { run: run / (whole.run || 1), baseline: baseline / (whole.baseline || 1) };
  }

  private adopt(settings: Settings): void {
    const changed = KEYS.filter((key) => settings[key] !== this.settings[key]);
    this.settings = settings;
    this.derive(changed);
    for (const { keys, listener } of this.listeners)
      if (keys.some((key) => changed.includes(key))) listener();
  }

  private derive(changed: readonly Key[]): void {
    const { profile, settings } = this;
    const touches = (...keys: Key[]) => [...SCOPE, ...keys].some((key) => changed.includes(key));
    if (touches()) {
      const isKept = (group: Group) => FILTERS.every((key) => (settings[key] ?? group[key]) === group[key]);
      this.selection = select(profile, isKept, this.keepsIdleOnly);
      // A baseline without ranks is all of an unknown rank, and yet no match for the run's unknown one.
      const lacksLabel = (key: keyof Group) =>
        key !== "replica" &&
        settings[key] === "" &&
        [...labelsOf(profile, "baseline", key)].every((label) => label === "");
      this.isCompared = this.whole.baseline > 0 && !FILTERS.some(lacksLabel);
      if (!this.isCompared)
        for (const sums of [this.selection.self, this.selection.total]) sums.baseline.fill(0);
      this.rows = functionRows(profile, this.selection);
    }
    if (touches("view", "widths", "inside")) this.graph = this.makeGraph();
    if (touches("view", "widths", "inside", "zoom")) this.zoom = this.findZoom();
    if (changed.includes("search")) this.found = this.query ? matchingFunctions(profile, this.query) : null;
    if (touches("search", "function")) this.matches = this.search();
  }

  private makeGraph(): Graph {
    const { profile, selection, settings } = this;
    const side = this.isCompared && settings.widths === "baseline" ? "baseline" : "run";
    const topDown = new TopDown(profile, selection, side);
    if (!this.isBottomUp) return topDown;
    const inside = Number(settings.inside);
    return new BottomUp(
      profile,
      selection,
      side,
      inside in profile.parent ? topDown.find(inside).node : ROOT,
    );
  }

  private findZoom(): Zoom {
    const [node, depth = Infinity, skipped = -1] = (this.settings.zoom ?? "0").split(",").map(Number);
    const box = node in this.profile.parent ? this.graph.find(node, depth) : this.graph.root;
    return { box, skipped: box.depth === depth && skipped in this.graph.children(box) ? skipped : null };
  }

  private search(): Matches | null {
    const { profile, chosen } = this;
    const isMatch = chosen === null ? this.found : profile.functions.map((_, fn) => fn === chosen);
    return isMatch && findMatches(profile, this.selection, isMatch);
  }
}
