// The names of the rows, left of the plot.
import { type Context, fitText, textWidth } from "@report/canvas";
import { clamp } from "@report/collections";
import { drawPointers, drawTag, tagWidth } from "./draw_culprits";
import type { Group } from "./groups";
import { LABELLED_HEIGHT, type Layout, type Row, rowsBetween } from "./layout";
import { subjectRows } from "./marked_rows";
import type { Scene } from "./scene";

const MARKER_WIDTH = 14;
const PADDING = 8;
const LANE_INDENT = 22;

export function labelsWidth(context: Context, groups: Group[], rows: Row[]): number {
  const widest = (texts: string[]) =>
    texts.reduce((most, text) => Math.max(most, textWidth(context, text)), 0);
  const ofGroups = groups.reduce(
    (most, { label, tag }) =>
      Math.max(most, MARKER_WIDTH + textWidth(context, label) + tagWidth(context, tag)),
    0,
  );
  const ofLanes = LANE_INDENT + widest(rows.flatMap((row) => (row.kind === "lane" ? [row.label] : [])));
  return Math.ceil(Math.max(ofGroups, ofLanes) + PADDING + 1);
}

/** Where rows are too thin for a label each: the first of every section that has room, then every nth. */
function regularHeads(layout: Layout): Row[] {
  const { heads, trackHeight } = layout;
  const stride = 2 ** Math.ceil(Math.log2((LABELLED_HEIGHT + 4) / trackHeight));
  const chosen: Row[] = [];
  let [sectionStart, lastIsFirst] = [0, false];
  heads.forEach((head, i) => {
    if (i > 0 && heads[i - 1].group.section !== head.group.section) sectionStart = i;
    const isFirst = i === sectionStart;
    if ((i - sectionStart) % stride !== 0 && head.height < LABELLED_HEIGHT) return;
    const last = chosen.at(-1);
    if (last && labelCentre(layout, head) - labelCentre(layout, last) < LABELLED_HEIGHT) {
      if (!isFirst || lastIsFirst) return;
      chosen.pop();
    }
    chosen.push(head);
    lastIsFirst = isFirst;
  });
  return chosen;
}

/** The label of the marked worker, and then a culprit's, takes the place of its neighbours'. */
function labelledHeads(scene: Scene): Row[] {
  const { layout } = scene;
  if (layout.trackHeight >= LABELLED_HEIGHT) return layout.heads;
  const chosen: Row[] = [];
  const subject = subjectRows(scene).at(0)?.group;
  const first = [
    layout.heads.filter((row) => row.group === subject),
    layout.heads.filter((row) => row.group.tag),
  ];
  for (const head of [...first.flat(), ...regularHeads(layout)]) {
    const isClear = (other: Row) =>
      Math.abs(labelCentre(layout, other) - labelCentre(layout, head)) > LABELLED_HEIGHT - 1;
    if (chosen.every(isClear)) chosen.push(head);
  }
  return chosen;
}

/** A thin row's label hangs below its tick, so that the first one is not cut. A culprit's faces its arrow. */
function labelCentre(layout: Layout, row: Row): number {
  if (row.group.tag)
    return clamp(row.top + row.height / 2, LABELLED_HEIGHT / 2, layout.height - LABELLED_HEIGHT / 2);
  return row.top + Math.max(row.height, LABELLED_HEIGHT) / 2;
}

/** The group whose name is drawn at `y` of the plot, or else the one whose row is there. */
export function groupAt(scene: Scene, y: number): Group | undefined {
  const { layout } = scene;
  const at = scene.scroll + y;
  const named = labelledHeads(scene).find(
    (head) => Math.abs(labelCentre(layout, head) - at) <= LABELLED_HEIGHT / 2,
  );
  return y < 0 ? undefined : (named ?? rowsBetween(layout, at, at).at(0))?.group;
}

/** Cuts the stage's name and not the worker's, since the worker is what tells rows apart. */
function fitLabel(context: Context, { label, worker }: Group, room: number): string {
  const tail = ` · ${worker.label}`;
  if (!label.endsWith(tail)) return fitText(context, label, room);
  const stage = fitText(context, label.slice(0, -tail.length), room - textWidth(context, tail));
  return stage ? stage + tail : fitText(context, worker.label, room);
}

function drawMarker(context: Context, y: number, isOpen: boolean): void {
  const corners = isOpen
    ? [
        [1, -3],
        [9, -3],
        [5, 3],
      ]
    : [
        [2, -4],
        [8, 0],
        [2, 4],
      ];
  context.beginPath();
  for (const [x, down] of corners) context.lineTo(x, y + down);
  context.fill();
}

/** A culprit's name is red. Its tag is drawn only if there is room for both. */
function drawName(context: Context, scene: Scene, group: Group, y: number): void {
  const room = scene.left - MARKER_WIDTH - PADDING;
  context.fillStyle = group.tag ? scene.theme.loss : scene.theme.text;
  context.fillText(fitLabel(context, group, room), MARKER_WIDTH, y + 1);
  if (group.tag && textWidth(context, group.label) + tagWidth(context, group.tag) <= room)
    drawTag(context, scene, group.tag, scene.left - PADDING + 1, y);
}

/** Draws with the origin at the left edge of the canvas and the top of the plot. */
export function drawLabels(context: Context, scene: Scene, visibleRows: Row[]): void {
  const { layout, left, scroll, theme } = scene;
  for (const head of labelledHeads(scene)) {
    const y = labelCentre(layout, head) - scroll;
    const isThin = head.height < LABELLED_HEIGHT;
    if (y < -LABELLED_HEIGHT || y > scene.height + (isThin ? -5 : LABELLED_HEIGHT)) continue;
    context.fillStyle = theme.muted;
    drawMarker(context, y, scene.settings.open.has(head.group.key));
    if (isThin && !head.group.tag) context.fillRect(left - 5, Math.floor(head.top - scroll), 5, 1);
    drawName(context, scene, head.group, y);
  }
  for (const head of layout.heads) if (head.group.tag) drawPointers(context, scene, head);
  context.fillStyle = theme.muted;
  for (const row of visibleRows) {
    if (row.kind !== "lane") continue;
    const label = fitText(context, row.label, left - LANE_INDENT - PADDING);
    context.fillText(label, LANE_INDENT, labelCentre(layout, row) - scroll + 1);
  }
}
