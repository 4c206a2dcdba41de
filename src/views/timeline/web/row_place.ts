// Where the rows are scrolled to, in terms that hold at another window size and in another layout.
import { type Group, nearestGroup } from "./groups";
import { type Layout, type Row, rowsBetween } from "./layout";
import { subjectRows } from "./marked_rows";
import type { Scene } from "./scene";
import type { RowPlace } from "./settings";

export function isInView({ scroll, height }: Scene, row: Row): boolean {
  return row.top + row.height > scroll && row.top < scroll + height;
}

/** The row to hold in place: the reader's subject if that is in view, and else the first in view or the very last. */
export function anchorRow(scene: Scene): Row | undefined {
  const { layout, scroll, height } = scene;
  const subject = subjectRows(scene).find((row) => isInView(scene, row));
  const isAtEnd = scroll >= 1 && scroll + height >= layout.height - 1;
  return subject ?? (isAtEnd ? layout.rows.at(-1) : rowsBetween(layout, scroll, scroll).at(0));
}

/** How far a row can move in the plot. Its opened streams and threads go with it, up to half of the plot. */
function playOf({ layout, height }: Scene, row: Row): number {
  const last = layout.rows.filter(({ group }) => group === row.group).at(-1) ?? row;
  return Math.max(1, height - Math.min(last.top + last.height - row.top, height / 2));
}

/** 0 at the top of the plot, and 1 at its bottom. */
export function shareOf(scene: Scene, row: Row): number {
  return (row.top - scene.scroll) / playOf(scene, row);
}

export function scrollFor(scene: Scene, row: Row, share: number): number {
  return Math.round(row.top - share * playOf(scene, row));
}

/** Null where any window shows the same without it. */
export function rowPlace(scene: Scene): RowPlace | null {
  const { settings, layout, scroll } = scene;
  const row =
    settings.size === "readable" || settings.open.size > 0 || scroll >= 1 ? anchorRow(scene) : undefined;
  if (!row || (row === layout.rows[0] && scroll < 1)) return null;
  return { row: layout.rows.indexOf(row), share: shareOf(scene, row) };
}

/** The row that takes the place of one from an earlier layout. */
export function counterpart(scene: Scene, groups: Group[], before: Row, earlier: Layout): Row | undefined {
  const group = nearestGroup(groups, before.group, scene.viewport.range, scene.settings.marked?.stage);
  const rows = scene.layout.rows.filter((row) => row.group === group);
  if (group?.key === before.group.key)
    return rows.at(earlier.rows.filter((row) => row.group === before.group).indexOf(before)) ?? rows.at(0);
  return subjectRows(scene).find((row) => row.group.worker === before.group.worker) ?? rows.at(0);
}
