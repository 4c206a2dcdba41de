// How far the chart's rows are scrolled, in terms that mean the same at any row height.
import { clamp } from "@report/collections";
import { HEADING_HEIGHT, type Layout } from "./layout";
import type { MarkedBand } from "./marked";

export interface Scroll {
  /** Of the top edge: 2.5 is halfway down the third iteration in the chart. */
  position: number;
  /** Whether the mark is in view, as it then must be in a lower window too. */
  showsMark: boolean;
}

const edgesOf = ({ panels, height }: Layout) => [...panels.map(({ top }) => top - HEADING_HEIGHT), height];

/** `y` and `height` are those of the rows in view. */
export function scrollAt(layout: Layout, bands: MarkedBand[], y: number, height: number): Scroll {
  const edges = edgesOf(layout);
  const next = edges.findIndex((edge) => edge > y);
  return {
    position: next < 1 ? 0 : next - 1 + (y - edges[next - 1]) / (edges[next] - edges[next - 1]),
    showsMark: bands.some(({ top, bottom }) => bottom > y + HEADING_HEIGHT && top < y + height),
  };
}

/** The least move from `y` that shows the band below its heading, or its top if it is too tall. */
export function revealing({ top, bottom }: MarkedBand, y: number, height: number): number {
  return Math.min(top - HEADING_HEIGHT, Math.max(y, bottom + 2 - height));
}

export function pixelsOf(layout: Layout, bands: MarkedBand[], scroll: Scroll, height: number): number {
  const edges = edgesOf(layout);
  const index = clamp(Math.floor(scroll.position), 0, edges.length - 1);
  const y = edges[index] + (scroll.position - index) * ((edges.at(index + 1) ?? edges[index]) - edges[index]);
  if (!scroll.showsMark || bands.length === 0 || scrollAt(layout, bands, y, height).showsMark) return y;
  return revealing(bands.find(({ top }) => top >= y) ?? bands[bands.length - 1], y, height);
}
