// What the reader is looking at. Every part of the page shows this state, and changes it through here.
import { clamp } from "@report/collections";
import {
  type FragmentValues,
  fragmentWriter,
  oneOf,
  readFragment,
  startHistoryEntry,
  writeFragment,
} from "@report/fragment";
import { type Measure, type Op, type Overview, readDetail } from "./data";
import { Plot } from "./plot";
import { hasTerms, termsOf } from "./search";
import { isFlagged, isOneSided, MEASURES } from "./words";

export const FILTERS = { all: "All ops", flagged: "Flagged ops", one_sided: "Ops on one side only" };
export type Filter = keyof typeof FILTERS;

/** Those of the fragment that `restore` reads. */
export const KEYS = ["dump", "op", "filter", "search", "plot", "zoom"];

const PASSES: Record<Filter, (op: Op) => boolean> = {
  all: () => true,
  flagged: (op) => isFlagged(op.status),
  one_sided: (op) => isOneSided(op.status),
};

/** "view" is a zoom or a pan, "selection" another op, and "list" anything else. */
export type Change = "view" | "selection" | "list";

export class Explorer {
  dump = -1;
  plot!: Plot;
  selected: Op | undefined;
  search = "";
  /** The reader's own choices last from dump to dump. Without them, each dump has its defaults. */
  private chosenFilter: Filter | null = null;
  private chosenMeasure: Measure | null = null;
  private requests = 0;
  private readonly listeners: ((change: Change) => void)[] = [];
  private readonly rememberSoon = fragmentWriter(() => this.fragmentValues());

  constructor(readonly overview: Overview) {}

  onChange(listener: (change: Change) => void): void {
    this.listeners.push(listener);
  }

  changed(change: Change): void {
    if (change === "view") this.rememberSoon();
    else writeFragment(this.fragmentValues());
    this.notify(change);
  }

  /** A search starts among all ops, or it would seem to miss those that are not flagged. */
  get filter(): Filter {
    const { firstNonFinite, firstDivergence } = this.plot.dump;
    const hasAnswer = (firstNonFinite ?? firstDivergence) !== null;
    return this.chosenFilter ?? (hasAnswer && !this.isSearching ? "flagged" : "all");
  }

  get isSearching(): boolean {
    return termsOf(this.search).length > 0;
  }

  /**
   * Opens a dump on its first non-finite or divergent op, and keeps the zoom if it has as many ops. With `index`
   * it opens on that op, and drops a filter or a search that hides it.
   */
  async open(dump: number, index?: number): Promise<void> {
    startHistoryEntry();
    const before = this.plot;
    if (!(await this.load(dump, index))) return;
    if (before.dump.ops === this.plot.dump.ops) this.plot.setZoom(before.zoom);
    if (this.selected) this.plot.bringIntoView(this.selected);
    if (this.selected && index !== undefined) this.uncover(this.selected);
    this.changed("list");
  }

  /** Shows what the URL says, and by default the first finding. */
  async restore(): Promise<void> {
    const fragment = readFragment();
    const named = this.overview.dumps.findIndex(({ file }) => file === fragment.get("dump"));
    const answer = named < 0 ? this.overview.evidence.at(0) : undefined;
    this.chosenFilter = fragment.has("filter") ? oneOf(FILTERS, fragment.get("filter")) : null;
    this.chosenMeasure = fragment.has("plot") ? oneOf(MEASURES, fragment.get("plot")) : null;
    this.search = fragment.get("search") ?? "";
    if (!(await this.load(answer?.dump ?? Math.max(0, named), answer?.index))) return;
    this.selected = this.plot.detail.ops.find((op) => opId(op) === fragment.get("op")) ?? this.selected;
    this.plot.setZoom(fragment.get("zoom")?.split(",").map(Number) ?? []);
    this.notify("list");
  }

  /** A jump, which Back undoes. */
  select(op: Op): void {
    if (op !== this.selected) startHistoryEntry();
    this.moveTo(op);
  }

  /** Selects the op before or after the selected one. */
  step(by: number): void {
    const { ops } = this.plot.detail;
    if (this.selected) this.moveTo(ops[clamp(ops.indexOf(this.selected) + by, 0, ops.length - 1)]);
  }

  /** Selects the next match, or with -1 the one before. */
  stepToMatch(by: 1 | -1): void {
    const matches = this.matches();
    const current = this.selected ? matches.indexOf(this.selected) : -1;
    const op = matches.at(current < 0 ? Math.min(0, by) : (current + by) % matches.length);
    if (op) this.select(op);
  }

  change({ filter, search, measure }: { filter?: Filter; search?: string; measure?: Measure }): void {
    this.chosenFilter = filter ?? this.chosenFilter;
    this.chosenMeasure = measure ?? this.chosenMeasure;
    this.search = search ?? this.search;
    if (measure) this.plot.setMeasure(measure);
    this.changed("list");
  }

  /** The ops that pass the filter and have every term of the search. */
  matches(filter = this.filter): Op[] {
    const terms = termsOf(this.search);
    return this.plot.detail.ops.filter((op) => PASSES[filter](op) && hasTerms(op, terms));
  }

  private notify(change: Change): void {
    for (const listener of this.listeners) listener(change);
  }

  private moveTo(op: Op): void {
    this.selected = op;
    if (this.plot.bringIntoView(op)) this.notify("view");
    this.changed("selection");
  }

  private uncover(op: Op): void {
    if (!hasTerms(op, termsOf(this.search))) this.search = "";
    if (!PASSES[this.filter](op)) this.chosenFilter = isFlagged(op.status) ? null : "all";
  }

  /** False when the reader has asked for another dump in the meantime. */
  private async load(dump: number, index?: number): Promise<boolean> {
    const request = ++this.requests;
    const detail = dump === this.dump ? this.plot.detail : await readDetail(this.overview, dump);
    if (request !== this.requests) return false;
    this.dump = dump;
    this.plot = new Plot(this.overview.dumps[dump], detail);
    const { isCompared, firstNonFinite, firstDivergence } = this.plot.dump;
    this.plot.setMeasure(isCompared ? (this.chosenMeasure ?? "error") : "magnitude");
    const wanted = index ?? (firstNonFinite ?? firstDivergence)?.index;
    this.selected = detail.ops.find((op) => op.index === wanted && op.status !== "baseline_only");
    return true;
  }

  private fragmentValues(): FragmentValues {
    const given = (text: string | null | undefined) => (text ? [text] : []);
    return {
      dump: [this.plot.dump.file],
      op: given(this.selected && opId(this.selected)),
      filter: given(this.chosenFilter),
      search: given(this.search),
      plot: given(this.chosenMeasure),
      zoom: given(this.plot.zoom.join()),
    };
  }
}

/** The run and the baseline can give one name to different calls. */
function opId(op: Op): string {
  return op.status === "baseline_only" ? `baseline:${op.name}` : op.name;
}
