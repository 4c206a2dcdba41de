// Which rows hold the marked evidence, and which the current match of a search.
import type { Range } from "@report/viewport";
import { markedCall, partRows } from "./draw_call";
import { markedLeg } from "./draw_path";
import { spansIn } from "./groups";
import type { Row } from "./layout";
import { legRow } from "./leg_rows";
import type { Scene } from "./scene";
import type { Match } from "./search";
import { rowOf, targetRange } from "./targets";

/** From top to bottom. They are all rows if the evidence names no stage and no worker. */
export function markedRows(scene: Scene): Row[] {
  const { run, settings, layout } = scene;
  if (!settings.marked) return [];
  const [leg, call] = [markedLeg(run, settings), markedCall(run, settings)];
  if (leg) return [legRow(layout, leg) ?? []].flat();
  if (call) return partRows(scene, call).map(([, row]) => row);
  const { time, stage } = settings.marked;
  const workers = new Set(settings.marked.workers);
  const own = layout.rows.filter((row) => workers.size === 0 || workers.has(row.group.worker.label));
  const spansOf = (row: Row) => (row.kind === "spans" ? spansIn(row.track, time) : []);
  if (stage !== null) return own.filter((row) => spansOf(row).some((span) => span.stage.name === stage));
  if (workers.size === 0) return own;
  // With a row per stage, a worker has rows that lie far apart, and most have nothing at that time.
  const active = new Set(own.filter((row) => spansOf(row).length > 0).map((row) => row.group));
  return active.size > 0 ? own.filter((row) => active.has(row.group)) : own;
}

export function matchRows({ layout }: Scene, match: Match): Row[] {
  if ("step" in match) return layout.rows;
  if ("worker" in match) return layout.rows.filter((row) => row.group.worker === match.worker);
  return [rowOf(layout, match) ?? []].flat();
}

export function matchTime({ viewport }: Scene, match: Match): Range {
  if ("worker" in match) return { start: viewport.timeAt(3), end: viewport.timeAt(viewport.width - 3) };
  return "step" in match ? match.step : targetRange(match);
}

/** The rows that the reader is most likely looking at, the likeliest first. Marks on all ranks single out none. */
export function subjectRows(scene: Scene): Row[] {
  const { found, settings, layout } = scene;
  const { marked, open } = settings;
  return [
    ...(found && !("step" in found) ? matchRows(scene, found) : []),
    ...(marked && (marked.workers.length > 0 || marked.call !== undefined) ? markedRows(scene) : []),
    ...(open.size > 0 ? layout.heads.filter((head) => open.has(head.group.key)) : []),
  ];
}
