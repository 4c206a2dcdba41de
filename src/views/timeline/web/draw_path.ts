// The critical path: a line along its workers' rows.
import type { Context } from "@report/canvas";
import { clamp } from "@report/collections";
import type { Row } from "./layout";
import { legRow } from "./leg_rows";
import { linkOpacity, pathMarks, type PlacedLeg } from "./path_marks";
import type { Leg, StepPath } from "./replay";
import { type Run, stageAt } from "./run";
import type { Scene } from "./scene";
import type { Settings } from "./settings";

const THICKNESS = 4;
const RIM = 1;
const [DASH, DASH_PERIOD] = [5, 8];
const CAPTIONED_ROW = 20;
const BEYOND_PLOT = 10;

/** A link to another run's page can hold any number, so the time must agree too. */
export function markedLeg(run: Run, { marked }: Settings): Leg | undefined {
  const leg = marked?.leg === undefined ? undefined : run.replay.legs.at(marked.leg);
  return leg && marked && Math.abs(leg.start - marked.time.start) < 1e3 ? leg : undefined;
}

/** Below the caption, in a row that has room for one. */
function heightIn({ scroll }: Scene, row: Row): number {
  return Math.floor(row.top - scroll + row.height * (row.height >= CAPTIONED_ROW ? 0.72 : 0.5));
}

function placedLegs(scene: Scene, { legs }: StepPath): PlacedLeg[] {
  const { run, viewport, layout, settings } = scene;
  // All that lies beyond an edge folds into one column there.
  const x = (time: number) => clamp(viewport.x(time), -BEYOND_PLOT, viewport.width + BEYOND_PLOT);
  const placed: PlacedLeg[] = [];
  const place = (leg: Leg, worker: number, left: number, right: number) => {
    const row = legRow(layout, leg, worker);
    if (row) placed.push({ left, right, y: heightIn(scene, row), isInferred: leg.isInferred });
  };
  for (const leg of legs) {
    if (leg.stage !== null && settings.hidden.has(stageAt(run, leg.stage).name)) continue;
    const [left, right] = [x(leg.start), x(leg.end)];
    if (leg.firstWorker < leg.worker) place(leg, leg.firstWorker, left, left);
    if (leg.lastWorker > leg.worker) place(leg, leg.lastWorker, left, left);
    place(leg, leg.worker, left, right);
  }
  return placed;
}

function drawStroke(context: Context, { left, right, y, isInferred }: PlacedLeg): void {
  const [dash, period] = isInferred ? [DASH, DASH_PERIOD] : [Infinity, Infinity];
  for (let x = left; x < right; x += period) context.fillRect(x, y - THICKNESS / 2, Math.min(dash, right - x), THICKNESS);
}

export function drawPath(context: Context, scene: Scene): void {
  const { paths, color } = scene.run.replay;
  const marks = paths.map((path) => pathMarks(placedLegs(scene, path)));
  const [strokes, links] = [marks.flatMap((one) => one.strokes), marks.flatMap((one) => one.links)];
  // The rim keeps the line visible on a bar of any colour.
  context.fillStyle = scene.theme.page;
  for (const { left, right, y } of strokes)
    context.fillRect(left, y - THICKNESS / 2 - RIM, right - left, THICKNESS + 2 * RIM);
  links.forEach(({ x, top, bottom }, i) => {
    if (linkOpacity(links, i) === 1) context.fillRect(x - RIM, top, 1 + 2 * RIM, bottom - top);
  });
  context.fillStyle = color;
  for (const stroke of strokes) drawStroke(context, stroke);
  links.forEach(({ x, top, bottom }, i) => {
    context.globalAlpha = linkOpacity(links, i);
    context.fillRect(x, top, 1, bottom - top);
  });
  context.globalAlpha = 1;
}
