// The reader's choices, kept in the URL's fragment, and what follows from them.
import { readFragment, writeFragment } from "@report/fragment";
import { BottomUp, type Graph, TopDown } from "./boxes";
import { type Group, type Profile, ROOT } from "./data";
import type { Zoom } from "./layout";
import { findMatches, type Matches, matchingFunctions } from "./search";
import { type Amounts, type FunctionRow, functionRows, labelsOf, select, type Selection } from "./selection";

export const FILTERS = ["stage", "rank", "thread"] as const;
const KEYS = [...FILTERS, "idle", "view", "widths", "compare", "search", "function", "zoom"] as const;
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

  zoomTo({ box, skipped }: Zoom): void {
    const parts = skipped === null ? [box.node, box.depth] : [box.node, box.depth, skipped];
    this.set({ zoom: box.parent || skipped !== null ? parts.join() : null });
  }

  get isBottomUp(): boolean {
    return this.settings.view === "bottom-up";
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
    const touches = (...keys: Key[]) =>
      [...FILTERS, "idle" as const, ...keys].some((key) => changed.includes(key));
    if (touches()) {
      const isKept = (group: Group) => FILTERS.every((key) => (settings[key] ?? group[key]) === group[key]);
      this.selection = select(
        profile,
        isKept,
        settings.idle !== null && profile.knowsIdle && !profile.isIdleOnly,
      );
      // A baseline without ranks is all of an unknown rank, and yet no match for the run's unknown one.
      const lacksLabel = (key: keyof Group) =>
        settings[key] === "" && [...labelsOf(profile, "baseline", key)].every((label) => label === "");
      this.isCompared = this.whole.baseline > 0 && !FILTERS.some(lacksLabel);
      if (!this.isCompared) for (const sums of [this.selection.self, this.selection.total]) sums.baseline.fill(0);
      this.rows = functionRows(profile, this.selection);
    }
    if (touches("view", "widths")) {
      const side = this.isCompared && settings.widths === "baseline" ? "baseline" : "run";
      this.graph = new (this.isBottomUp ? BottomUp : TopDown)(profile, this.selection, side);
    }
    if (touches("view", "widths", "zoom")) this.zoom = this.findZoom();
    if (changed.includes("search"))
      this.found = settings.search ? matchingFunctions(profile, settings.search) : null;
    if (touches("search", "function")) this.matches = this.search();
  }

  private findZoom(): Zoom {
    const [node, depth = 0, skipped = -1] = (this.settings.zoom ?? "0").split(",").map(Number);
    const box = node in this.profile.parent ? this.graph.find(node, depth) : this.graph.root;
    return { box, skipped: box.depth === depth && skipped in this.graph.children(box) ? skipped : null };
  }

  private search(): Matches | null {
    const { profile, chosen } = this;
    const isMatch = chosen === null ? this.found : profile.functions.map((_, fn) => fn === chosen);
    return isMatch && findMatches(profile, this.selection, isMatch);
  }
}
