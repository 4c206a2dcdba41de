// What the pointer and the keys do on the chart.
import { clamp } from "@report/collections";
import { isTaken } from "@report/dom";
import { attachNavigation, type Point } from "@report/navigation";
import { Tooltip, tooltipNote, tooltipTitle } from "@report/tooltip";
import type { Chart } from "./chart";
import { groupAt } from "./draw_labels";
import type { Marks } from "./draw_marks";
import { snappedTime, targetAt, targetRange } from "./targets";
import { momentTooltip, targetTooltip } from "./tooltips";

function pointOf(chart: Chart, event: MouseEvent): Point {
  const box = chart.canvas.getBoundingClientRect();
  const { left, top, scale } = chart.scene;
  // The browser paints the canvas at the nearest whole pixel, which matters where a pixel holds several rows.
  const painted = (edge: number) => Math.round(edge * scale) / scale;
  return { x: event.clientX - painted(box.left) - left, y: event.clientY - painted(box.top) - top };
}

function describe(chart: Chart, tooltip: Tooltip, event: MouseEvent): Marks {
  const { scene } = chart;
  const point = pointOf(chart, event);
  chart.canvas.style.cursor = point.x < 0 ? "pointer" : point.y < 0 || event.shiftKey ? "col-resize" : "";
  if (point.x < 0) {
    const group = groupAt(scene, point.y);
    if (!group) return {};
    const verb = scene.settings.open.has(group.key) ? "hide" : "show";
    tooltip.show(
      [tooltipTitle(group.label), tooltipNote(`Click to ${verb} its kernels and annotations.`)],
      event,
    );
    return {};
  }
  if (point.y < 0 || scene.settings.hover === "all") {
    const moment = scene.viewport.timeAt(point.x);
    tooltip.show(momentTooltip(scene, moment), event);
    return { moment };
  }
  const hit = targetAt(scene, point);
  if (hit) tooltip.show(targetTooltip(scene, hit.target, hit.others), event);
  return { hovered: hit?.target };
}

function followHover(chart: Chart): void {
  const tooltip = new Tooltip();
  let pointer: MouseEvent | null = null;
  const refresh = () => {
    tooltip.hide();
    chart.mark({ moment: undefined, hovered: undefined, ...(pointer && describe(chart, tooltip, pointer)) });
  };
  for (const type of ["pointermove", "pointerup", "pointerleave"] as const) {
    chart.canvas.addEventListener(type, (event) => {
      pointer = type === "pointerleave" || event.buttons !== 0 ? null : event;
      refresh();
    });
  }
  chart.onDraw(refresh);
}

function measure(chart: Chart, from: Point, to: Point): void {
  const { scene } = chart;
  const times = [from, to].map(({ x, y }) => snappedTime(scene, { x: clamp(x, 0, scene.viewport.width), y }));
  const [start, end] = [Math.min(...times), Math.max(...times)];
  chart.change({ measured: start < end ? { start, end } : null });
}

export function attachPointer(chart: Chart): void {
  attachNavigation(chart.canvas, {
    viewport: chart.viewport,
    pointOf: (event) => pointOf(chart, event),
    viewportChanged() {
      chart.changed();
    },
    scrollRows(pixels) {
      chart.node.scrollTop += pixels;
    },
    select(from, to) {
      measure(chart, from, to);
    },
    click(point) {
      const group = point.x < 0 && groupAt(chart.scene, point.y);
      if (group) void chart.toggle(group);
    },
  });
  chart.canvas.addEventListener("dblclick", (event) => {
    const target = targetAt(chart.scene, pointOf(chart, event))?.target;
    if (target) chart.focus({ time: targetRange(target) });
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !isTaken(event)) chart.change({ measured: null, marked: null });
  });
  followHover(chart);
}
