// Holds what the reader has chosen, keeps it in the URL, and tells the page's parts of each change.
import { clamp } from "@report/collections";
import { fragmentWriter, onFragmentChange, readFragment, startHistoryEntry } from "@report/fragment";
import { onThemeChange } from "@report/theme";
import { Viewport } from "@report/viewport";
import type { Log, Run, Steps } from "./data";
import { parseView, type Settings, type View, viewFragment } from "./settings";

/** A step's width in the viewport, which zooms in to two of these. */
export const STEP = 100;

export class State {
  readonly viewport = new Viewport({ start: 0, end: 1 });
  settings!: Settings;
  /** The run of the first finding. */
  private readonly opening: Run;
  private readonly listeners: (() => void)[] = [];

  constructor(readonly log: Log) {
    this.opening = log.runs[log.evidence.at(0)?.run ?? 0];
    const readUrl = () => this.restore(parseView(readFragment(), log.runs, this.opening));
    readUrl();
    this.onChange(fragmentWriter(() => this.fragment));
    onFragmentChange((key) => key in this.fragment, readUrl);
    addEventListener("resize", () => this.change({}));
    onThemeChange(() => this.change({}));
  }

  get run(): Run {
    return this.settings.run;
  }

  get zoom(): Steps | null {
    return this.viewport.isZoomed ? this.stepsInView(0.5) : null;
  }

  /** The steps of which more than `part` is in view. */
  stepsInView(part = 0): Steps {
    const { start, end } = this.viewport.range;
    const within = (index: number) => clamp(index, 0, this.run.numbers.length - 1);
    return { first: within(Math.floor(start / STEP + part)), last: within(Math.ceil(end / STEP - part) - 1) };
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** For what is costly to refresh: calls `listener` only when `choice` gives something else. */
  onChoice(choice: () => unknown, listener: () => void): void {
    let known: unknown;
    this.onChange(() => {
      const before = known;
      known = choice();
      if (before !== known) listener();
    });
  }

  onSettings(listener: () => void): void {
    this.onChoice(() => this.settings, listener);
  }

  onRun(listener: () => void): void {
    this.onChoice(() => this.run, listener);
  }

  /** Keeps the zoom. */
  change(patch: Partial<Settings>): void {
    this.settings = { ...this.settings, ...patch };
    this.changed();
  }

  /** Shows something else, as a new entry of the history. */
  go(patch: Partial<Settings>, zoom: Steps | null): void {
    startHistoryEntry();
    this.restore({ settings: { ...this.settings, ...patch }, zoom });
  }

  /** The highlighted timer lasts if the run has it too. */
  chooseRun(run: Run): void {
    const { timer, marked } = this.settings;
    const isSame = run === this.run;
    const kept = run.layers.some(({ name }) => name === timer) ? timer : "";
    this.go({ run, marked: isSame ? marked : null, timer: kept }, isSame ? this.zoom : null);
  }

  /** To call after moving the viewport. */
  changed(): void {
    for (const listener of this.listeners) listener();
  }

  private get fragment() {
    return viewFragment({ settings: this.settings, zoom: this.zoom }, this.opening);
  }

  private restore({ settings, zoom }: View): void {
    const count = settings.run.numbers.length;
    this.settings = settings;
    this.viewport.setExtent({ start: 0, end: count * STEP });
    if (zoom && zoom.last - zoom.first + 1 < count)
      this.viewport.show({ start: zoom.first * STEP, end: (zoom.last + 1) * STEP });
    this.changed();
  }
}
