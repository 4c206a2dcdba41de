// Where the chosen iterations and their rows go, in CSS pixels from the top of the first.
import { AXIS_HEIGHT } from "@report/axis";
import { clamp, groupBy } from "@report/collections";
import type { Iteration, Rank, Run } from "./data";
import { chosenIterations, type Settings } from "./settings";

export const HEADING_HEIGHT = 26;
export const LABEL_HEIGHT = 13;
/** For the ticks of each time axis but the first, which has its place above the rows. */
const AXIS_ROOM = AXIS_HEIGHT + 14;
const TALLEST_ROW = 34;
const THINNEST_ROW = 2;

export interface Row {
  rank: number;
  /** Undefined for a rank that was lost. */
  figures?: Rank;
}

export interface Panel {
  run: Run;
  iteration: Iteration;
  rows: Row[];
  /** Of its first row; the heading is above. */
  top: number;
}

/** Panels that share a time axis stand together. */
export interface Axis {
  /** As their runs have it. */
  id: number;
  extent: number;
  /** Of the first heading; the ticks are above. */
  top: number;
  bottom: number;
}

export interface Layout {
  panels: Panel[];
  axes: Axis[];
  rowHeight: number;
  height: number;
}

function rowsOf(run: Run, { ranks, detail }: Iteration): Row[] {
  if (detail === "totals") return [];
  const lost = run.missingRanks.filter((rank) => !ranks.some((figures) => figures.rank === rank));
  const rows = [
    ...ranks.map((figures) => ({ rank: figures.rank, figures })),
    ...lost.map((rank) => ({ rank })),
  ];
  return rows.sort((a, b) => a.rank - b.rank);
}

/** `room` is the height that needs no scrolling. */
export function layOut(runs: Run[], settings: Settings, room: number): Layout {
  const panels = runs
    .filter(({ name }) => !settings.hidden.has(name))
    .sort((a, b) => a.axis - b.axis)
    .flatMap((run) =>
      chosenIterations(run, settings).map((iteration) => ({
        run,
        iteration,
        rows: rowsOf(run, iteration),
        top: 0,
      })),
    );
  const rowCount = panels.reduce((sum, { rows }) => sum + rows.length, 0);
  const groups = groupBy(panels, ({ run }) => run.axis);
  const taken = HEADING_HEIGHT * panels.length + AXIS_ROOM * (groups.size - 1);
  const fitting = Math.floor((room - taken) / Math.max(1, rowCount));
  const rowHeight = clamp(fitting, settings.rows === "fit" ? THINNEST_ROW : LABEL_HEIGHT + 2, TALLEST_ROW);
  let height = 0;
  const axes = [...groups].map(([id, members], i) => {
    const top = (height += i ? AXIS_ROOM : 0);
    let extent = 1;
    for (const panel of members) {
      panel.top = height + HEADING_HEIGHT;
      height = panel.top + rowHeight * panel.rows.length;
      extent = Math.max(extent, panel.iteration.extent);
    }
    return { id, extent, top, bottom: height };
  });
  return { panels, axes, rowHeight, height };
}

export function panelsWithin({ panels, rowHeight }: Layout, from: number, to: number): Panel[] {
  return panels.filter(({ top, rows }) => top - HEADING_HEIGHT <= to && top + rows.length * rowHeight > from);
}
