// The search field, and the lines that say what it found. The query, the scope and the current match are settings.
import { withSearchKey } from "@report/controls";
import { button, type Content, element } from "@report/dom";
import { duration, integer } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import type { Chart } from "./chart";
import { scrollToChart } from "./evidence";
import { memberWords } from "./member_words";
import { operatorsLink } from "./operator_tab";
import { inTimeOrder, type Match, matchAt, type Matches, search } from "./search";
import { goToMatch } from "./search_jump";
import { FOLDED_CAVEAT, matchWords, SEARCH_SCOPE, tallyWords, withinWords } from "./search_words";

const TYPING_PAUSE_MS = 150;

export class SearchBox {
  readonly field = element("input", {
    type: "search",
    placeholder: "Find kernel, rank…  ( / )",
    "aria-label": "Find by name",
  });
  /** Hidden without a query. */
  readonly results: HTMLElement;
  private readonly summary = element("output", { "aria-label": "Matches" });
  private readonly place = element("output", { "aria-label": "Current match" });
  private readonly scope = element("input", { type: "checkbox" });
  private readonly scopeWords = element("span");
  private readonly scopeLabel = element("label", { class: "cluster" }, this.scope, this.scopeWords);
  private readonly arrows = [-1, 1].map((direction) =>
    button(direction < 0 ? "‹" : "›", () => this.step(direction), {
      "aria-label": direction < 0 ? "Previous match" : "Next match",
      title: direction < 0 ? "Previous match (Shift+Enter)" : "Next match (Enter)",
    }),
  );
  /** The query and scope that `matches` is for, or will be. */
  private searched = "";
  private matches: Matches | null = null;
  private order: Uint32Array | null = null;
  /** The position that `place` describes. */
  private described: number | null | undefined;
  /** The row that the last jump had to open. The next one closes it, or a walk would leave every rank open. */
  private opened: string | undefined;
  private searching = Promise.resolve();
  private jumping = Promise.resolve();
  private timer = 0;

  constructor(private readonly chart: Chart) {
    const walk = element("div", { class: "cluster walk" }, ...this.arrows, this.place);
    const found = element("div", { class: "hints" }, this.summary, this.scopeLabel);
    this.results = element("div", { class: "results", hidden: "" }, found, walk);
    this.field.addEventListener("input", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.submit(), TYPING_PAUSE_MS);
    });
    this.field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      this.submit();
      this.step(event.shiftKey ? -1 : 1, event.repeat);
    });
    this.scope.addEventListener(
      "change",
      () => void this.narrow(this.scope.checked ? this.openWorkers() : []),
    );
    withSearchKey(this.field);
    chart.onChange(() => this.follow());
  }

  /** Resolves when the result of the present query is shown. */
  settled(): Promise<void> {
    return this.searching;
  }

  /** For a saved picture. */
  notes(): string[] {
    const { matches, chart } = this;
    if (!matches) return [];
    const found = tallyWords(matches).map(([, words]) => words);
    const what = `“${chart.settings.query}”${withinWords(chart.settings.within)}`;
    const caveat = matches.isPartial ? ` ${FOLDED_CAVEAT}` : "";
    return [
      `Search for ${what}: ${found.join("; ") || "no match"}. Bars that hold none are dimmed.${caveat}`,
      ...(this.current() ? [`Framed: ${this.place.textContent}`] : []),
    ];
  }

  private submit(): void {
    clearTimeout(this.timer);
    const query = this.field.value.trim();
    if (query !== this.chart.settings.query) this.chart.change({ query });
  }

  /** Those that the reader opened, or else the one that a jump did. */
  private openWorkers(): string[] {
    const groups = this.chart.openGroups;
    const own = groups.filter((group) => group.key !== this.opened);
    return [...new Set((own.length > 0 ? own : groups).map((group) => group.worker.label))];
  }

  private follow(): void {
    const { query, within, open } = this.chart.settings;
    const wanted = query && JSON.stringify([query, within]);
    if (wanted !== this.searched) this.searching = this.find(wanted);
    if (!query) return;
    if (this.opened !== undefined && !open.has(this.opened)) this.opened = undefined;
    const workers = within.length > 0 ? [...within] : this.openWorkers();
    this.scopeLabel.hidden = workers.length === 0;
    this.scopeWords.textContent = `Only in ${memberWords(workers)}`;
    this.scope.checked = within.length > 0;
    this.describeMatch();
  }

  private async find(wanted: string): Promise<void> {
    const { query, within } = this.chart.settings;
    [this.searched, this.matches, this.order, this.described, this.opened] = [
      wanted,
      null,
      null,
      undefined,
      undefined,
    ];
    if (this.field.value.trim() !== query) this.field.value = query;
    this.results.hidden = !query;
    this.summary.textContent = "Searching…";
    const matches = query ? await search(this.chart, query, within, () => this.searched === wanted) : null;
    const elsewhere = matches?.owners.length === 0 ? await operatorsLink(this.chart, query) : [];
    if (this.searched !== wanted) return;
    [this.matches, this.described] = [matches, undefined];
    this.summary.replaceChildren(...(matches ? this.summaryOf(matches) : []), ...elsewhere);
    this.chart.highlight(matches);
    this.describeMatch();
  }

  private summaryOf(matches: Matches): Content[] {
    const parts = tallyWords(matches).flatMap(([{ count, longest }, words], i): Content[] => {
      const lead = (i > 0 ? " · " : "") + words;
      if (!longest || count === 1) return [lead];
      const go = () => this.jump((order) => order.indexOf(longest.index));
      const label = `longest${matches.isPartial ? " known" : ""} ${duration(longest.length)}`;
      return [`${lead} (`, button(label, go, { class: "link", title: "Go to it" }), ")"];
    });
    const caveat = matches.isPartial ? [". ", element("span", { class: "muted" }, FOLDED_CAVEAT)] : [];
    return [...(parts.length > 0 ? parts : ["No match"]), withinWords(this.chart.settings.within), ...caveat];
  }

  private ordered(): Uint32Array {
    return this.matches ? (this.order ??= inTimeOrder(this.matches)) : new Uint32Array();
  }

  /** A link to another run's page can hold any position. */
  private current(): Match | undefined {
    const { match } = this.chart.settings;
    const index = match === null ? undefined : this.ordered().at(match);
    return this.matches && index !== undefined ? matchAt(this.chart.run, this.matches, index) : undefined;
  }

  private describeMatch(): void {
    const position = this.chart.settings.match;
    if (position === this.described) return;
    this.described = position;
    const [match, places] = [this.current(), this.matches?.owners.length ?? 0];
    for (const arrow of this.arrows) arrow.disabled = places === 0;
    this.place.classList.toggle("muted", !match);
    this.place.textContent = this.place.title = match
      ? `${integer((position ?? 0) + 1)} of ${integer(places)}: ${matchWords(this.chart.run, match)}`
      : places > 0
        ? "Enter goes to the next match, and Shift+Enter to the previous one."
        : this.matches
          ? SEARCH_SCOPE
          : "";
    this.chart.frame(match);
  }

  /** Keeps the current match if it lies in the new scope. */
  private async narrow(within: string[]): Promise<void> {
    const [before, { match }] = [this.matches, this.chart.settings];
    const index = match === null ? undefined : this.ordered().at(match);
    this.chart.change({ within, match: null });
    await this.searching;
    const after = this.matches;
    if (!before || !after || index === undefined) return;
    const isSame = (i: number) =>
      after.owners[i] === before.owners[index] && after.items[i] === before.items[index];
    const position = this.ordered().findIndex(isSame);
    if (position >= 0) this.chart.change({ match: position });
  }

  private step(direction: number, isHeld = false): void {
    this.jump(({ length }) => {
      const from = this.current() ? this.chart.settings.match : null;
      return ((from ?? (direction > 0 ? -1 : 0)) + direction + length) % length;
    }, isHeld);
  }

  /** Each jump is an entry of the history, but a key that is held down makes only one. */
  private jump(positionIn: (order: Uint32Array) => number, isHeld = false): void {
    this.jumping = this.jumping.then(async () => {
      await this.searching;
      const order = this.ordered();
      if (order.length === 0) return;
      if (!isHeld) startHistoryEntry();
      this.chart.change({ match: positionIn(order) });
      const match = this.current();
      if (match) this.opened = await goToMatch(this.chart, match, this.opened);
      this.follow();
      scrollToChart(this.chart);
    });
  }
}
