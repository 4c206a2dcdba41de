import { withSearchKey } from "@report/controls";
import { button, element } from "@report/dom";
import { duration, integer } from "@report/format";
import type { Chart } from "./chart";
import { inTimeOrder, type Matches, matchTarget, search } from "./search";

const TYPING_PAUSE_MS = 150;

function summary(matches: Matches): string {
  const { count, total, isPartial } = matches;
  const found =
    count === 0 ? "No match" : `${integer(count)} ${count === 1 ? "match" : "matches"}, ${duration(total)}`;
  return isPartial ? `${found} (folded detail may hide more)` : found;
}

export class SearchBox {
  readonly node: HTMLElement;
  private readonly field = element("input", {
    type: "search",
    placeholder: "Find stage, kernel…  ( / )",
    "aria-label": "Find by name",
  });
  private readonly status = element("output", { class: "muted", "aria-label": "Matches" });
  private readonly arrows = [-1, 1].map((direction) =>
    button(direction < 0 ? "‹" : "›", () => void this.step(direction), {
      "aria-label": direction < 0 ? "Previous match" : "Next match",
      hidden: "",
    }),
  );
  private query = "";
  private searching = Promise.resolve();
  private matches: Matches | null = null;
  private order: Uint32Array | null = null;
  private position: number | null = null;
  private timer = 0;

  constructor(private readonly chart: Chart) {
    this.node = element("span", { class: "search" }, this.field, ...this.arrows, this.status);
    this.field.addEventListener("input", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.submit(), TYPING_PAUSE_MS);
    });
    this.field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      this.submit();
      void this.step(event.shiftKey ? -1 : 1);
    });
    withSearchKey(this.field);
    chart.onChange(() => {
      if (chart.settings.query !== this.query) this.searching = this.find(chart.settings.query);
    });
  }

  private submit(): void {
    this.chart.change({ query: this.field.value.trim() });
  }

  private async find(query: string): Promise<void> {
    this.query = query;
    if (this.field.value.trim() !== query) this.field.value = query;
    this.status.textContent = query ? "Searching…" : "";
    const matches = query
      ? await search(this.chart.run, this.chart.store, query, () => this.query === query)
      : null;
    if (this.query !== query) return;
    [this.matches, this.order, this.position] = [matches, null, null];
    this.status.textContent = matches ? summary(matches) : "";
    for (const arrow of this.arrows) arrow.hidden = !matches?.count;
    this.chart.highlight(matches);
  }

  private async step(direction: number): Promise<void> {
    await this.searching;
    const { matches } = this;
    if (!matches?.count) return;
    const order = (this.order ??= inTimeOrder(matches));
    this.position = ((this.position ?? (direction > 0 ? -1 : 0)) + direction + order.length) % order.length;
    this.status.textContent = `${summary(matches)} · place ${integer(this.position + 1)} of ${integer(order.length)}`;
    await this.chart.reveal(matchTarget(matches, order[this.position]));
  }
}
