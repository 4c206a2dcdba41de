import type { Theme } from "@report/theme";
import type { Viewport } from "@report/viewport";
import type { Iteration, Ops, Rank, Schedule } from "./data";
import type { Layout } from "./layout";
import type { Settings } from "./settings";

/** The widths of the columns beside the plot. */
export const LEFT = 62;
export const RIGHT = 190;

/** All that one drawing of the chart depends on. */
export interface Scene {
  schedule: Schedule;
  settings: Settings;
  layout: Layout;
  viewport: Viewport;
  theme: Theme;
  /** Those decoded so far. */
  ops: ReadonlyMap<Iteration, Map<Rank, Ops>>;
  /** The micro-batch that stands out. */
  lit: number | null;
  /** Of the rows in view, below the axis. */
  height: number;
  scroll: number;
  scale: number;
}
