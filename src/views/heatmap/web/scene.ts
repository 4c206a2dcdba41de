import type { Theme } from "@report/theme";
import type { Layout } from "./layout";
import type { Layer, Run } from "./run";
import type { Scale } from "./scale";

/** All that one drawing of the chart needs. */
export interface Scene {
  run: Run;
  layout: Layout;
  scale: Scale;
  /** Among the layers that pass the filters. */
  worst: Layer | undefined;
  theme: Theme;
  scroll: number;
  /** Of the rows on screen. */
  height: number;
  pixelRatio: number;
}
