// What the pointer and the keys do on the curves and the rows.
import { AXIS_HEIGHT } from "@report/axis";
import { bytes } from "@report/bytes";
import { clamp } from "@report/collections";
import { type Content, element, isTaken } from "@report/dom";
import { counted, percent, shortened } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import { attachNavigation, type Point } from "@report/navigation";
import { Tooltip, tooltipNote, tooltipTable, tooltipTitle } from "@report/tooltip";
import type { Range } from "@report/viewport";
import { blockName } from "./capture";
import type { Chart } from "./chart";
import { highestMoment, liveAt, shares } from "./holders";
import { ROW_HEIGHT, type Scene } from "./scene";
import { blockFacts, shareName, stagesText, tellingFrames, timeText } from "./words";

const REACH = 3; // pixels, so that a hairline can be hit
const HOLDERS_SHOWN = 7;
const FRAMES_SHOWN = 3;

function pointOf(chart: Chart, event: MouseEvent): Point {
  const box = chart.curves.getBoundingClientRect();
  return { x: event.clientX - box.left - chart.scene.left, y: event.clientY - box.top - AXIS_HEIGHT };
}

function around({ viewport }: Scene, x: number, reach: number): Range {
  return { start: viewport.timeAt(x - reach), end: viewport.timeAt(x + reach) };
}

function timeAt({ viewport, capture }: Scene, x: number): number {
  return clamp(Math.round(viewport.timeAt(x)), 0, capture.length);
}

/** The top of a spike within reach, or else the time under the pointer. */
function momentAt(scene: Scene, x: number): number {
  return highestMoment(scene.capture, around(scene, x, REACH), timeAt(scene, x));
}

function isOnCurves({ curvesHeight }: Scene, { y }: Point): boolean {
  return y + AXIS_HEIGHT < curvesHeight;
}

/** Those under the pointer, or else those within reach; over a label, all that are in view. */
function blocksAt(chart: Chart, { x, y }: Point): Uint32Array {
  const { scene } = chart;
  const below = chart.rows.getBoundingClientRect().top - chart.curves.getBoundingClientRect().top;
  const lane = scene.rows.at(Math.max(0, Math.floor((y + AXIS_HEIGHT - below + scene.scroll) / ROW_HEIGHT)));
  if (lane === undefined) return new Uint32Array();
  if (x < 0) return scene.lanes.blocksIn(lane, scene.viewport.range);
  const under = scene.lanes.blocksIn(lane, around(scene, x, 0.5));
  return under.length > 0 ? under : scene.lanes.blocksIn(lane, around(scene, x, REACH));
}

function momentTooltip({ capture }: Scene, time: number): Content[] {
  const live = liveAt(capture, time);
  const holders = tooltipTable(
    shares(live, HOLDERS_SHOWN).map((share) => [
      shortened(shareName(capture, share), 48),
      bytes(share.bytes),
      percent(share.bytes, live.allocated),
    ]),
  );
  holders.className = "holders";
  const place = [time === capture.peakTime && "The peak", timeText(time), stagesText(capture, time)];
  const reserved = capture.peakReserved === null ? "" : `, ${bytes(live.reserved)} reserved`;
  return [
    tooltipTitle(`${bytes(live.allocated)} allocated${reserved}`),
    tooltipNote(place.filter(Boolean).join(" · ")),
    holders,
  ];
}

function blockTooltip({ capture }: Scene, blocks: Uint32Array): Content[] {
  const [block] = blocks;
  const frames = tellingFrames(capture, capture.blocks.stack[block], FRAMES_SHOWN);
  return [
    tooltipTitle(shortened(blockName(capture, block), 200)),
    tooltipTable(blockFacts(capture, block)),
    element("div", { class: "frames" }, ...frames.map(tooltipNote)),
    ...(blocks.length > 1 ? [tooltipNote(`The first of ${counted(blocks.length, "such block")} here.`)] : []),
  ];
}

function followHover(chart: Chart): void {
  const tooltip = new Tooltip();
  const line = element("div", { class: "hover-line", hidden: "" });
  chart.curves.after(line);
  let pointer: MouseEvent | null = null;
  const refresh = () => {
    tooltip.hide();
    line.hidden = true;
    if (!pointer) return;
    const { scene } = chart;
    const point = pointOf(chart, pointer);
    if (!isOnCurves(scene, point)) {
      const blocks = blocksAt(chart, point);
      if (blocks.length > 0) tooltip.show(blockTooltip(scene, blocks), pointer);
    } else if (point.x >= 0) {
      const time = momentAt(scene, point.x);
      tooltip.show(momentTooltip(scene, time), pointer);
      line.hidden = false;
      line.style.left = `${scene.left + Math.floor(clamp(scene.viewport.x(time), 0, scene.viewport.width))}px`;
    }
  };
  for (const canvas of [chart.curves, chart.rows]) {
    for (const type of ["pointermove", "pointerup", "pointerleave"] as const) {
      canvas.addEventListener(type, (event) => {
        pointer = type === "pointerleave" || event.buttons !== 0 ? null : event;
        refresh();
      });
    }
  }
  chart.onDraw(refresh);
}

/** Null is the peak. */
export function jumpToMoment(chart: Chart, time: number | null): void {
  startHistoryEntry();
  chart.chooseMoment(time);
}

export function zoomToBlock(chart: Chart, block: number): void {
  startHistoryEntry();
  const { blocks, length } = chart.capture;
  chart.viewport.show(
    { start: Math.max(0, blocks.start[block]), end: Math.min(length, blocks.end[block]) },
    0.2,
  );
  chart.change({ block });
  chart.followBlock();
}

function select(chart: Chart, from: Point, to: Point): void {
  const times = [from, to].map(({ x }) => timeAt(chart.scene, x));
  const [start, end] = [Math.min(...times), Math.max(...times)];
  chart.change({ allocatedIn: start < end ? { start, end } : null });
}

function click(chart: Chart, point: Point): void {
  if (!isOnCurves(chart.scene, point)) chart.change({ block: blocksAt(chart, point).at(0) ?? null });
  else if (point.x >= 0) chart.chooseMoment(momentAt(chart.scene, point.x));
}

/** With the focus on the rows, the up and down keys select a block, and Enter zooms to it. */
function selectByKey(chart: Chart, event: KeyboardEvent): void {
  const { block } = chart.settings;
  if (event.key === "Enter" && block !== null) zoomToBlock(chart, block);
  if (!["ArrowUp", "ArrowDown"].includes(event.key) || isTaken(event)) return;
  event.preventDefault();
  const [row, top] = [chart.selectedRow, Math.ceil(chart.scene.scroll / ROW_HEIGHT)];
  chart.selectRow(row < 0 ? top : row + (event.key === "ArrowUp" ? -1 : 1));
}

export function attachPointer(chart: Chart): void {
  const navigable = {
    viewport: chart.viewport,
    pointOf: (event: MouseEvent) => pointOf(chart, event),
    viewportChanged: () => chart.changed(),
    scrollRows: (pixels: number) => chart.rows.matches(":active") && (chart.scroller.scrollTop += pixels),
    select: (from: Point, to: Point) => select(chart, from, to),
    click: (point: Point) => click(chart, point),
  };
  attachNavigation(chart.curves, navigable, chart.rows);
  chart.rows.addEventListener("dblclick", () => {
    if (chart.settings.block !== null) zoomToBlock(chart, chart.settings.block);
  });
  addEventListener("keydown", (event) => {
    if (isTaken(event)) return;
    if (event.key === "Escape") chart.change({ allocatedIn: null, block: null });
    else if (event.key.toLowerCase() === "p") jumpToMoment(chart, null);
  });
  chart.scroller.addEventListener("keydown", (event) => selectByKey(chart, event));
  followHover(chart);
}
