// The moves from one part of the graph to another. Back undoes each.
import { startHistoryEntry } from "@report/fragment";
import type { Box } from "./boxes";
import { type HotSpot, ROOT } from "./data";
import { type Explorer, NO_FILTERS, type Settings } from "./explorer";

export const NO_ZOOM = { zoom: null, inside: null };

export function jump(explorer: Explorer, changes: Partial<Settings>): void {
  const { settings } = explorer;
  if (Object.entries(changes).some(([key, value]) => settings[key as keyof Settings] !== value))
    startHistoryEntry();
  explorer.set(changes);
}

/** `skipped` spreads out the box's children without that many of the widest. */
export function zoomTo(explorer: Explorer, box: Box, skipped: number | null = null): void {
  const parts = skipped === null ? [box.node, box.depth] : [box.node, box.depth, skipped];
  if (box.parent || skipped !== null) jump(explorer, { zoom: parts.join() });
  else jump(explorer, explorer.settings.zoom === null ? NO_ZOOM : { zoom: null });
}

/**
 * The bottom-up graph is made of the stacks inside the zoomed frame. On the way back, a function that was
 * zoomed from the bottom is shown where its heaviest stack has it.
 */
export function switchView(explorer: Explorer, toBottomUp: boolean): void {
  const { box } = explorer.zoom;
  let { node } = box;
  if (explorer.isBottomUp) for (let up = 1; up < box.depth; up++) node = explorer.profile.parent[node];
  const kept = node === ROOT ? null : String(node);
  jump(
    explorer,
    toBottomUp ? { view: "bottom-up", inside: kept, zoom: null } : { view: null, inside: null, zoom: kept },
  );
}

/** The nodes of the boxes that match, widest first, and which of them is zoomed: -1 for none. */
export function matchPlaces({ graph, matches, zoom, selection, isBottomUp }: Explorer) {
  const total = selection.total[graph.side];
  const nodes = isBottomUp
    ? graph.children(graph.root).flatMap((box) => (matches?.isMatch[box.fn] ? [box.node] : []))
    : (matches?.outermost ?? []).filter((node) => total[node] > 0).sort((a, b) => total[b] - total[a]);
  return { nodes, current: isBottomUp && zoom.box.depth !== 1 ? -1 : nodes.indexOf(zoom.box.node) };
}

/** Zooms to the next narrower match, or with -1 to the next wider. It leaves a graph that has no box for any. */
export function stepToMatch(explorer: Explorer, by: 1 | -1): void {
  const { matches, graph, isCompared } = explorer;
  if (!matches || matches.outermost.length === 0) return;
  startHistoryEntry();
  if (isCompared && matches.amount[graph.side] === 0)
    explorer.set({ widths: graph.side === "run" ? "baseline" : null });
  if (matchPlaces(explorer).nodes.length === 0) explorer.set(NO_ZOOM);
  // Without self time, a function is not in the first row of the bottom-up graph.
  if (matchPlaces(explorer).nodes.length === 0) explorer.set({ view: null });
  const { nodes, current } = matchPlaces(explorer);
  const node = nodes.at(current < 0 ? Math.min(0, by) : (current + by) % nodes.length);
  if (node !== undefined) zoomTo(explorer, explorer.graph.find(node, explorer.isBottomUp ? 1 : undefined));
}

/** Marks it, and zooms to its widest box. */
export function showFunction(explorer: Explorer, fn: number): void {
  jump(explorer, { ...NO_ZOOM, function: String(fn) });
  stepToMatch(explorer, 1);
}

/** A hot spot is of the whole input, so its evidence is shown without filters. */
export function showHotSpot(explorer: Explorer, { kind, fn, node }: HotSpot): void {
  const idle = kind === "idle_device" ? "only" : null;
  const plain = { ...NO_FILTERS, ...NO_ZOOM, idle, search: null, widths: null, compare: null };
  if (node !== null) {
    explorer.set({ ...plain, view: null, zoom: String(node), function: String(explorer.profile.fn[node]) });
    return;
  }
  explorer.set({ ...plain, view: "bottom-up" });
  showFunction(explorer, fn);
}
