import type { Theme } from "@report/theme";
import type { Viewport } from "@report/viewport";
import type { Capture } from "./capture";
import type { Lanes } from "./lanes";
import type { Settings } from "./settings";

export const ROW_HEIGHT = 16;

/** Everything that a drawing depends on. Lengths are CSS pixels. */
export interface Scene {
  capture: Capture;
  /** The median peak of the rank's peers, if a finding puts it above them. */
  medianPeak: number | null;
  settings: Settings;
  viewport: Viewport;
  theme: Theme;
  /** Device pixels in a CSS pixel. */
  scale: number;
  /** The width of the labels. */
  left: number;
  curvesHeight: number;
  rowsHeight: number;
  lanes: Lanes;
  /** The lanes with a block in view. */
  rows: Uint32Array;
  /** How far the rows are scrolled. */
  scroll: number;
}

export function chosenMoment({ capture, settings }: Pick<Scene, "capture" | "settings">): number {
  return settings.moment ?? capture.peakTime;
}
