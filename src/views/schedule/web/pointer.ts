// What is under the pointer, what the tooltip says of it, and what a click does.
import { AXIS_HEIGHT } from "@report/axis";
import { type Content, isTaken, swatch } from "@report/dom";
import { counted, duration, moment, percent } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import { attachNavigation, type Point } from "@report/navigation";
import { Tooltip, tooltipNote, tooltipTable, tooltipTitle } from "@report/tooltip";
import type { Range } from "@report/viewport";
import type { Chart } from "./chart";
import { PHASE_COLORS } from "./colors";
import { byPhase, chunkOf, type Fold, kindOf, KINDS, type Ops, PHASES, type Rank } from "./data";
import { type Panel, panelsWithin } from "./layout";
import { forEachBubble, opsDuring } from "./marks";
import { LEFT, type Scene, viewportOf } from "./scene";
import { capitalized, memoryText, panelName, pct } from "./words";

/** An op or a bubble; with neither, the row as a whole. */
interface Target {
  panel: Panel;
  rank: Rank;
  /** Undefined while they are decoded, or if the page leaves them out. */
  ops?: Ops;
  op?: number;
  /** An op that runs at the same time. */
  partner?: number;
  bubble?: Range & { phase: number };
}

function opsAt(ops: Ops, time: number, slack: number): number[] {
  const [from, to] = opsDuring(ops, { start: time - slack, end: time + slack });
  return Array.from({ length: to - from }, (_, i) => from + i).filter((i) => ops.end[i] >= time - slack);
}

function targetAt(scene: Scene, point: Point): Target | null {
  const { layout, scroll, ops: decoded } = scene;
  const y = point.y + scroll;
  const panel = panelsWithin(layout, y, y).at(0);
  if (!panel || point.y < 0 || y < panel.top) return null;
  const place = (y - panel.top) / layout.rowHeight;
  const rank = panel.rows[Math.floor(place)].figures;
  if (!rank) return null;
  const ops = decoded.get(panel.iteration)?.get(rank);
  const target: Target = { panel, rank, ops };
  const viewport = viewportOf(panel.run.axis, scene);
  if (!ops || point.x < 0 || point.x > viewport.width) return target;
  const time = viewport.timeAt(point.x);
  const exact = opsAt(ops, time, 0);
  if (exact.length > 0) {
    const [op, partner] = place % 1 < 0.5 ? exact : exact.reverse();
    return { ...target, op, partner };
  }
  // An op narrower than a pixel is drawn a pixel wide.
  const pixel = viewport.timePerPixel;
  target.op = opsAt(ops, time, pixel).find((i) => ops.end[i] - ops.start[i] < pixel);
  forEachBubble(ops, { start: time, end: time }, panel.iteration.time, (bubble) => {
    const parts = byPhase(rank, bubble);
    const phase = parts.findIndex(({ start, end }) => start <= time && time < end);
    if (phase >= 0) target.bubble = { ...parts[phase], phase };
  });
  return target;
}

function rangeOf({ ops, op, bubble }: Target): Range | undefined {
  return !ops || op === undefined ? bubble : { start: ops.start[op], end: ops.end[op] };
}

/** The same pixels on the first time axis, which is the one that is zoomed. */
function onFirstAxis(scene: Scene, target: Target): Range | undefined {
  const [range, own] = [rangeOf(target), viewportOf(target.panel.run.axis, scene)];
  const time = (at: number) => scene.viewport.timeAt(own.x(at));
  return range && { start: time(range.start), end: time(range.end) };
}

/** A box chooses its micro-batch, and a row's label or end marks its rank. A bubble changes nothing. */
function click(chart: Chart, point: Point): void {
  const target = targetAt(chart.scene, point);
  const [microBatch, { settings }] = [microBatchOf(target), chart];
  if (microBatch !== null) {
    chart.change({ microBatch: microBatch === settings.microBatch ? null : microBatch });
  } else if (target && (point.x < 0 || point.x > chart.viewport.width)) {
    const [run, { rank }] = [target.panel.run.name, target.rank];
    const isMarked = settings.marked?.run === run && settings.marked.rank === rank;
    chart.change({ marked: isMarked ? null : { run, rank } });
  }
}

function microBatchOf(target: Target | null): number | null {
  const microBatch = target?.op === undefined ? -1 : (target.ops?.microBatch[target.op] ?? -1);
  return microBatch < 0 ? null : microBatch;
}

function opName(panel: Panel, ops: Ops, op: number): string {
  const fold = ops.folds?.[op];
  if (fold) return `${counted(fold.count, "op")}, folded`;
  const batch = ops.microBatch[op] < 0 ? "" : `, micro-batch ${ops.microBatch[op]}`;
  const chunk = panel.run.chunks > 1 ? `, chunk ${chunkOf(ops.style[op])}` : "";
  return KINDS[kindOf(ops.style[op])] + batch + chunk;
}

function timeRows({ start, end }: Range): string[][] {
  const at = (time: number) => moment(time, (end - start) / 100);
  return [
    ["Duration", duration(end - start)],
    ["Time", `${at(start)} to ${at(end)}`],
  ];
}

function foldRows({ work, busy }: Fold, { start, end }: Range): string[][] {
  const kinds = KINDS.flatMap((name, i) => (work[i] > 0 ? [[capitalized(name), duration(work[i])]] : []));
  return [...kinds, ["Bubbles", duration(end - start - busy)]];
}

function rankRows({ panel: { run, iteration }, rank }: Target): Content[][] {
  const share = (name: string, time: number, color: string) => {
    const label = document.createDocumentFragment();
    label.append(swatch(color), name);
    return [label, duration(time), percent(time, iteration.time)];
  };
  return [
    ...KINDS.flatMap((name, i) => (rank.work[i] > 0 ? [share(name, rank.work[i], run.colors[i])] : [])),
    ...PHASES.map((name, i) => share(`${name} bubble`, rank.bubble[i], PHASE_COLORS[i])),
    ["Finishes at", duration(rank.total), ""],
    ["Memory", memoryText(rank.memory, run), ""],
  ];
}

function describe(target: Target): Content[] {
  const { panel, rank, ops, op, partner, bubble } = target;
  const where = tooltipNote(`rank ${rank.rank} · ${panelName(panel.run, panel.iteration)}`);
  if (ops && op !== undefined) {
    const range = { start: ops.start[op], end: ops.end[op] };
    const fold = ops.folds?.[op];
    const rows = [...timeRows(range), ...(fold ? foldRows(fold, range) : [])];
    if (partner !== undefined) rows.push(["Runs with", opName(panel, ops, partner)]);
    const color = fold ? [] : [swatch(panel.run.colors[ops.style[op]])];
    return [tooltipTitle(...color, opName(panel, ops, op)), tooltipTable(rows), where];
  }
  if (bubble) {
    const title = tooltipTitle(swatch(PHASE_COLORS[bubble.phase]), `${PHASES[bubble.phase]} bubble`);
    const all = ["All in this phase", duration(rank.bubble[bubble.phase])];
    return [title, tooltipTable([...timeRows(bubble), all]), where];
  }
  return [
    tooltipTitle(`Idle for ${pct(rank.bubblePct)} of the iteration`),
    tooltipTable(rankRows(target)),
    where,
  ];
}

export function attachPointer(chart: Chart): void {
  const { canvas, viewport } = chart;
  const tooltip = new Tooltip();
  const band = document.createElement("div");
  band.className = "zoom-band";
  band.hidden = true;
  chart.node.append(band);
  let selected: Range | null = null;

  const pointOf = ({ clientX, clientY }: MouseEvent) => {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: clientX - left - LEFT, y: clientY - top - AXIS_HEIGHT };
  };
  const leave = () => {
    tooltip.hide();
    chart.hover(null);
  };
  const zoomTo = (range: Range | null, margin: number) => {
    if (!range) return;
    startHistoryEntry();
    viewport.show(range, margin);
    chart.changed();
  };

  attachNavigation(canvas, {
    viewport,
    pointOf,
    viewportChanged() {
      leave();
      chart.changed();
    },
    scrollRows: (pixels) => (chart.scroller.scrollTop += pixels),
    select(from, to) {
      const [left, right] = [
        Math.max(0, Math.min(from.x, to.x)),
        Math.min(viewport.width, Math.max(from.x, to.x)),
      ];
      selected = left < right ? { start: viewport.timeAt(left), end: viewport.timeAt(right) } : null;
      band.hidden = !selected;
      Object.assign(band.style, { left: `${LEFT + left}px`, width: `${right - left}px` });
    },
    click: (point) => click(chart, point),
  });
  canvas.addEventListener("lostpointercapture", () => {
    zoomTo(selected, 0);
    [selected, band.hidden] = [null, true];
  });
  // The two clicks of a double-click must not change the micro-batch.
  let kept: number | null = null;
  canvas.addEventListener("mousedown", ({ detail }) => {
    if (detail === 1) kept = chart.settings.microBatch;
  });
  canvas.addEventListener("dblclick", (event) => {
    chart.change({ microBatch: kept });
    const target = targetAt(chart.scene, pointOf(event));
    const range = target && onFirstAxis(chart.scene, target);
    if (!range) return;
    // With its neighbours, but never so many that nothing is zoomed.
    const fits = chart.layout.axes[0].extent / Math.max(1, range.end - range.start);
    zoomTo(range, Math.min(8, fits / 6));
  });
  canvas.addEventListener("pointermove", (event) => {
    const target = event.buttons ? null : targetAt(chart.scene, pointOf(event));
    if (!target) {
      leave();
      return;
    }
    tooltip.show(describe(target), event);
    chart.hover(microBatchOf(target));
  });
  canvas.addEventListener("pointerleave", leave);
  chart.scroller.addEventListener("scroll", leave);
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || isTaken(event)) return;
    chart.change(chart.settings.microBatch === null ? { marked: null } : { microBatch: null });
  });
}
