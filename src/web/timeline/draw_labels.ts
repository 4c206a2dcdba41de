// The names of the rows, left of the plot.
import { type Context, fitText, textWidth } from "../common/canvas";
import type { Group } from "./groups";
import { LABELLED_HEIGHT, type Row, rowsBetween } from "./layout";
import type { Scene } from "./scene";

const MARKER_WIDTH = 14;
const PADDING = 8;
const LANE_INDENT = 22;

export function labelsWidth(context: Context, groups: Group[], rows: Row[]): number {
  const widest = (texts: string[]) =>
    texts.reduce((most, text) => Math.max(most, textWidth(context, text)), 0);
  const ofGroups = MARKER_WIDTH + widest(groups.map((group) => group.label));
  const ofLanes = LANE_INDENT + widest(rows.flatMap((row) => (row.kind === "lane" ? [row.label] : [])));
  return Math.ceil(Math.max(ofGroups, ofLanes) + PADDING + 1);
}

/** Where rows are too thin for a label each: the first of every section that has room, then every nth. */
function labelledHeads({ layout }: Scene): Row[] {
  const { heads, trackHeight } = layout;
  if (trackHeight >= LABELLED_HEIGHT) return heads;
  const stride = 2 ** Math.ceil(Math.log2((LABELLED_HEIGHT + 4) / trackHeight));
  const chosen: Row[] = [];
  let [sectionStart, lastIsFirst] = [0, false];
  heads.forEach((head, i) => {
    if (i > 0 && heads[i - 1].group.section !== head.group.section) sectionStart = i;
    const isFirst = i === sectionStart;
    if ((i - sectionStart) % stride !== 0 && head.height < LABELLED_HEIGHT) return;
    const last = chosen.at(-1);
    if (last && labelCentre(head) - labelCentre(last) < LABELLED_HEIGHT) {
      if (!isFirst || lastIsFirst) return;
      chosen.pop();
    }
    chosen.push(head);
    lastIsFirst = isFirst;
  });
  return chosen;
}

/** A thin row's label hangs below its tick, so that the first one is not cut. */
function labelCentre(row: Row): number {
  return row.top + Math.max(row.height, LABELLED_HEIGHT) / 2;
}

/** The group whose name is drawn at `y` of the plot, or else the one whose row is there. */
export function groupAt(scene: Scene, y: number): Group | undefined {
  const at = scene.scroll + y;
  const named = labelledHeads(scene).find((head) => Math.abs(labelCentre(head) - at) <= LABELLED_HEIGHT / 2);
  return y < 0 ? undefined : (named ?? rowsBetween(scene.layout, at, at).at(0))?.group;
}

/** A long stage name gives way before the worker does, for the worker is what tells rows apart. */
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

/** Draws with the origin at the left edge of the canvas and the top of the plot. */
export function drawLabels(context: Context, scene: Scene, visibleRows: Row[]): void {
  const { left, scroll, theme } = scene;
  for (const head of labelledHeads(scene)) {
    const y = labelCentre(head) - scroll;
    const isThin = head.height < LABELLED_HEIGHT;
    if (y < -LABELLED_HEIGHT || y > scene.height + (isThin ? -5 : LABELLED_HEIGHT)) continue;
    context.fillStyle = theme.muted;
    drawMarker(context, y, scene.settings.open.has(head.group.key));
    if (isThin) context.fillRect(left - 5, Math.floor(head.top - scroll), 5, 1);
    context.fillStyle = theme.text;
    context.fillText(fitLabel(context, head.group, left - MARKER_WIDTH - PADDING), MARKER_WIDTH, y + 1);
  }
  context.fillStyle = theme.muted;
  for (const row of visibleRows) {
    if (row.kind !== "lane") continue;
    const label = fitText(context, row.label, left - LANE_INDENT - PADDING);
    context.fillText(label, LANE_INDENT, labelCentre(row) - scroll + 1);
  }
}
