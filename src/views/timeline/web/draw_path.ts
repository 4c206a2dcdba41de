// The critical path: a line along its workers' rows.
import type { Context } from "@report/canvas";
import { clamp } from "@report/collections";
import type { Range } from "@report/viewport";
import type { Layout, Row } from "./layout";
import { legRow } from "./leg_rows";
import { bridgeOpacity, linkOpacity, type PathMarks, pathMarks, type PlacedLeg } from "./path_marks";
import type { Leg, StepPath } from "./replay";
import { type Run, stageAt } from "./run";
import type { Scene } from "./scene";
import type { Settings } from "./settings";

const THICKNESS = 4;
const RIM = 1;
const [DASH, DASH_PERIOD] = [5, 8];
const CAPTIONED_ROW = 20;
const BEYOND_PLOT = 10;

interface Visit extends Range {
  row: Row;
  isInferred: boolean;
}

/** By path. Zooming keeps the layout, and finding the rows anew would slow every frame. */
const keptVisits = new WeakMap<Layout, Visit[][]>();

/** A link to another run's page can hold any number, so the time must agree too. */
export function markedLeg(run: Run, { marked }: Settings): Leg | undefined {
  const leg = marked?.leg === undefined ? undefined : run.replay.legs.at(marked.leg);
  return leg && marked && Math.abs(leg.start - marked.time.start) < 1e3 ? leg : undefined;
}

/** Below the caption, in a row that has room for one. */
function heightIn({ scroll }: Scene, row: Row): number {
  return Math.floor(row.top - scroll + row.height * (row.height >= CAPTIONED_ROW ? 0.72 : 0.5));
}

/** A folded leg also touches the first and the last of its workers' rows. */
function visitsOf({ run, layout, settings }: Scene, { legs }: StepPath): Visit[] {
  const visits: Visit[] = [];
  const visit = (leg: Leg, worker: number, end: number) => {
    const row = legRow(layout, leg, worker);
    if (row) visits.push({ start: leg.start, end, row, isInferred: leg.isInferred });
  };
  for (const leg of legs) {
    if (leg.stage !== null && settings.hidden.has(stageAt(run, leg.stage).name)) continue;
    if (leg.firstWorker < leg.worker) visit(leg, leg.firstWorker, leg.start);
    if (leg.lastWorker > leg.worker) visit(leg, leg.lastWorker, leg.start);
    visit(leg, leg.worker, leg.end);
  }
  return visits;
}

/** Those in view, and one more on either side to link to. */
function placedLegs(scene: Scene, visits: Visit[]): PlacedLeg[] {
  const { viewport } = scene;
  const shown = viewport.range;
  const first = visits.findIndex(({ end }) => end >= shown.start);
  if (first < 0) return [];
  let last = visits.length - 1;
  while (last > first && visits[last - 1].start > shown.end) last--;
  const x = (time: number) => clamp(viewport.x(time), -BEYOND_PLOT, viewport.width + BEYOND_PLOT);
  return visits
    .slice(Math.max(0, first - 1), last + 1)
    .map(({ start, end, row, isInferred }) => ({ left: x(start), right: x(end), y: heightIn(scene, row), isInferred }));
}

function drawStroke(context: Context, { left, right, y, isInferred }: PlacedLeg): void {
  const [dash, period] = isInferred ? [DASH, DASH_PERIOD] : [Infinity, Infinity];
  for (let x = left; x < right; x += period) context.fillRect(x, y - THICKNESS / 2, Math.min(dash, right - x), THICKNESS);
}

/** Links and bridges. `rim` widens them, and fades sooner than they do. */
function drawThinLines(context: Context, marks: PathMarks[], rim: number): void {
  const line = (x: number, y: number, width: number, height: number, opacity: number) => {
    context.globalAlpha = rim > 0 ? opacity ** 2 : opacity;
    context.fillRect(x - rim, y - rim, width + 2 * rim, height + 2 * rim);
  };
  const links = marks.flatMap((one) => one.links).sort((left, right) => left.x - right.x);
  links.forEach(({ x, top, bottom }, i) => line(x, top, 1, bottom - top, linkOpacity(links, i)));
  for (const { bridges } of marks)
    for (const { left, right, y } of bridges) line(left, y, right - left, 1, bridgeOpacity(bridges.length));
  context.globalAlpha = 1;
}

export function drawPath(context: Context, scene: Scene): void {
  const { paths, color } = scene.run.replay;
  const visits = keptVisits.get(scene.layout) ?? paths.map((path) => visitsOf(scene, path));
  keptVisits.set(scene.layout, visits);
  const marks = visits.map((ofPath) => pathMarks(placedLegs(scene, ofPath)));
  const strokes = marks.flatMap((one) => one.strokes);
  // The rim keeps the line visible on a bar of any colour.
  context.fillStyle = scene.theme.page;
  for (const { left, right, y } of strokes)
    context.fillRect(left, y - THICKNESS / 2 - RIM, right - left, THICKNESS + 2 * RIM);
  drawThinLines(context, marks, RIM);
  context.fillStyle = color;
  for (const stroke of strokes) drawStroke(context, stroke);
  drawThinLines(context, marks, 0);
}
