// Zoom, pan and range selection by wheel, pointer and keys, for any chart with a time axis.
import { isTaken } from "./dom";
import type { Viewport } from "./viewport";

/** CSS pixels from the plot's top left corner: x is negative over the labels, and y over the axis. */
export interface Point {
  x: number;
  y: number;
}

export interface Navigable {
  viewport: Viewport;
  pointOf(event: MouseEvent): Point;
  viewportChanged(): void;
  scrollRows(pixels: number): void;
  select(from: Point, to: Point): void;
  click(point: Point): void;
}

export const ZOOM_STEP = 1.5;
const PAN_STEP = 0.15; // of the plot's width
const CLICK_SLACK = 3;
const WHEEL_LINE = 30;
const GESTURE_PAUSE_MS = 300;

/**
 * The wheel zooms, but must not trap a reader who scrolls past the chart. So a gesture that began as scrolling
 * stays that, and one that could only zoom out of the whole run scrolls too.
 */
function followWheel(surface: HTMLElement, chart: Navigable): void {
  let latest: WheelEvent | undefined;
  addEventListener("wheel", (event) => (latest = event), { passive: true });
  const scrolls = (event: WheelEvent) => {
    if (event.ctrlKey || event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return false;
    if (latest && event.timeStamp - latest.timeStamp < GESTURE_PAUSE_MS) return !latest.defaultPrevented;
    return event.deltaY > 0 && !chart.viewport.isZoomed;
  };
  const turn = (event: WheelEvent) => {
    const { x } = chart.pointOf(event);
    if (x < 0 || scrolls(event)) return; // over the labels, the wheel scrolls as it does anywhere
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    if (Math.abs(across) > Math.abs(down)) chart.viewport.pan(across);
    else if (event.shiftKey) chart.viewport.pan(down);
    // A pinch on a touchpad arrives as small turns with Ctrl held.
    else chart.viewport.zoom(Math.exp(-down * (event.ctrlKey && Math.abs(down) < 50 ? 0.012 : 0.003)), x);
    chart.viewportChanged();
  };
  surface.addEventListener("wheel", turn, { passive: false });
}

function followDrag(surface: HTMLElement, chart: Navigable): void {
  let drag: { first: Point; last: Point; selects: boolean; hasMoved: boolean } | null = null;
  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const first = chart.pointOf(event);
    drag = { first, last: first, selects: first.x >= 0 && (event.shiftKey || first.y < 0), hasMoved: false };
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    if (!drag) return;
    const point = chart.pointOf(event);
    drag.hasMoved ||= Math.hypot(point.x - drag.first.x, point.y - drag.first.y) > CLICK_SLACK;
    if (!drag.hasMoved) return;
    if (drag.selects) {
      chart.select(drag.first, point);
    } else {
      chart.viewport.pan(drag.last.x - point.x);
      chart.scrollRows(drag.last.y - point.y);
      chart.viewportChanged();
    }
    drag.last = point;
  });
  surface.addEventListener("pointerup", () => {
    if (drag && !drag.hasMoved) chart.click(drag.first);
    drag = null;
  });
  surface.addEventListener("pointercancel", () => (drag = null));
}

function followKeys(surfaces: HTMLElement[], chart: Navigable): void {
  let pointerX: number | undefined;
  for (const surface of surfaces) {
    surface.addEventListener("pointermove", (event) => (pointerX = Math.max(0, chart.pointOf(event).x)));
    surface.addEventListener("pointerleave", () => (pointerX = undefined));
  }
  addEventListener("keydown", (event) => {
    if (isTaken(event)) return;
    const { viewport } = chart;
    const isOneOf = (...keys: string[]) => keys.includes(event.key.toLowerCase());
    if (isOneOf("w", "+", "=")) viewport.zoom(ZOOM_STEP, pointerX);
    else if (isOneOf("s", "-")) viewport.zoom(1 / ZOOM_STEP, pointerX);
    else if (isOneOf("a", "arrowleft")) viewport.pan(-PAN_STEP * viewport.width);
    else if (isOneOf("d", "arrowright")) viewport.pan(PAN_STEP * viewport.width);
    else if (isOneOf("0")) viewport.reset();
    else return;
    event.preventDefault();
    chart.viewportChanged();
  });
}

/** `others` are further surfaces on the same time axis. */
export function attachNavigation(surface: HTMLElement, chart: Navigable, ...others: HTMLElement[]): void {
  const surfaces = [surface, ...others];
  for (const each of surfaces) {
    followWheel(each, chart);
    followDrag(each, chart);
  }
  followKeys(surfaces, chart);
}
