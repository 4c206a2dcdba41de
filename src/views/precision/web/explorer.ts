// What the reader is looking at. Every part of the page shows this state, and changes it through here.
import { clamp } from "@report/collections";
import { oneOf, readFragment, writeFragment } from "@report/fragment";
import { type Measure, type Op, type Overview, readDetail } from "./data";
import { Plot } from "./plot";
import { isFlagged, isOneSided, MEASURES } from "./words";

export const FILTERS = { all: "All ops", flagged: "Flagged ops", one_sided: "Ops on one side only" };
export type Filter = keyof typeof FILTERS;

const PASSES: Record<Filter, (op: Op) => boolean> = {
  all: () => true,
  flagged: (op) => isFlagged(op.status),
  one_sided: (op) => isOneSided(op.status),
};

/** "view" is a zoom or a pan, "selection" another op, and "list" anything else. */
export type Change = "view" | "selection" | "list";

export class Explorer {
  dump = 0;
  plot!: Plot;
  selected: Op | undefined;
  filter: Filter = "all";
  search = "";
  private requests = 0;
  private readonly listeners: ((change: Change) => void)[] = [];

  constructor(readonly overview: Overview) {}

  onChange(listener: (change: Change) => void): void {
    this.listeners.push(listener);
  }

  changed(change: Change): void {
    for (const listener of this.listeners) listener(change);
  }

  /** Opens a dump on the op at `index`, or else on its first non-finite or divergent op. */
  async open(dump: number, index?: number): Promise<void> {
    if (!(await this.load(dump, index))) return;
    this.remember();
    this.changed("list");
  }

  /** Shows what the URL says, and by default the first finding. */
  async restore(): Promise<void> {
    const fragment = readFragment();
    const named = this.overview.dumps.findIndex(({ file }) => file === fragment.get("dump"));
    const answer = named < 0 ? this.overview.evidence.at(0) : undefined;
    if (!(await this.load(answer?.dump ?? Math.max(0, named), answer?.index))) return;
    const { ops } = this.plot.detail;
    const isNamed = (op: Op) => opId(op) === fragment.get("op");
    this.selected = ops.find(isNamed) ?? this.selected;
    this.search = fragment.get("search") ?? "";
    if (fragment.has("show")) this.filter = oneOf(FILTERS, fragment.get("show"));
    if (this.plot.dump.isCompared) this.plot.setMeasure(oneOf(MEASURES, fragment.get("plot")));
    this.changed("list");
  }

  select(op: Op): void {
    this.selected = op;
    if (!this.plot.isInView(op)) {
      this.plot.viewport.pan(this.plot.x(op.index) - this.plot.viewport.width / 2);
      this.changed("view");
    }
    this.remember();
    this.changed("selection");
  }

  /** Selects the listed op before or after the selected one. */
  step(by: number): void {
    const { ops } = this.plot.detail;
    if (this.selected) this.select(ops[clamp(ops.indexOf(this.selected) + by, 0, ops.length - 1)]);
  }

  change({ filter, search, measure }: { filter?: Filter; search?: string; measure?: Measure }): void {
    this.filter = filter ?? this.filter;
    this.search = search ?? this.search;
    if (measure) this.plot.setMeasure(measure);
    this.remember();
    this.changed("list");
  }

  /** The ops that pass the filter and contain every word of the search. */
  matches(): Op[] {
    const words = this.search.toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = (op: Op) =>
      words.every((word) => `${op.name} ${op.reason}`.toLowerCase().includes(word));
    return this.plot.detail.ops.filter((op) => PASSES[this.filter](op) && hasWords(op));
  }

  /** False when the reader has asked for another dump in the meantime. */
  private async load(dump: number, index?: number): Promise<boolean> {
    const request = ++this.requests;
    const detail = await readDetail(this.overview, dump);
    if (request !== this.requests) return false;
    this.dump = dump;
    this.plot = new Plot(this.overview.dumps[dump], detail);
    const { isCompared, firstNonFinite, firstDivergence } = this.plot.dump;
    this.plot.setMeasure(isCompared ? "error" : "magnitude");
    const wanted = index ?? (firstNonFinite ?? firstDivergence)?.index;
    this.selected = detail.ops.find((op) => op.index === wanted && op.status !== "baseline_only");
    this.filter = this.selected && !this.search ? "flagged" : "all";
    return true;
  }

  private remember(): void {
    writeFragment({
      dump: [this.plot.dump.file],
      op: this.selected ? [opId(this.selected)] : [],
      show: [this.filter],
      search: this.search ? [this.search] : [],
      plot: [this.plot.measure],
    });
  }
}

/** The run and the baseline can give one name to different calls. */
function opId(op: Op): string {
  return op.status === "baseline_only" ? `baseline:${op.name}` : op.name;
}
