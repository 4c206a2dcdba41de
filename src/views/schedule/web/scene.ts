import type { Theme } from "@report/theme";
import { type Range, Viewport } from "@report/viewport";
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
  /** That of the first time axis. The others zoom with it: see `viewportOf`. */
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

/** The same share of another axis as the zoom is of the first. Null if that is all of it. */
export function zoomOn(id: number, { axes }: Layout, viewport: Viewport): Range | null {
  const axis = axes.find((one) => one.id === id);
  if (!axis || !viewport.isZoomed) return null;
  const [{ start, end }, ratio] = [viewport.range, axis.extent / axes[0].extent];
  return { start: start * ratio, end: end * ratio };
}

export function viewportOf(id: number, { layout, viewport }: Scene): Viewport {
  const axis = layout.axes.find((one) => one.id === id);
  if (!axis || axis === layout.axes[0]) return viewport;
  const own = new Viewport({ start: 0, end: axis.extent });
  own.width = viewport.width;
  const zoom = zoomOn(id, layout, viewport);
  if (zoom) own.show(zoom);
  return own;
}
