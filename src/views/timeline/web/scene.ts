import type { Theme } from "@report/theme";
import type { Viewport } from "@report/viewport";
import type { DetailStore } from "./detail";
import type { Layout } from "./layout";
import type { Run } from "./run";
import type { Match, Matches } from "./search";
import type { Settings } from "./settings";

/** Everything that one drawing of the chart depends on. Lengths are CSS pixels. */
export interface Scene {
  run: Run;
  store: DetailStore;
  settings: Settings;
  viewport: Viewport;
  layout: Layout;
  theme: Theme;
  matches: Matches | null;
  /** The current match. */
  found: Match | undefined;
  /** The plot's corner on the canvas: the labels lie to its left, the steps and the axis above it. */
  left: number;
  top: number;
  /** Of the plot. Its width is the viewport's. */
  height: number;
  scroll: number;
  /** Device pixels per CSS pixel. */
  scale: number;
}
