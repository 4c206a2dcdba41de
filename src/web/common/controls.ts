// What stands around any chart with a time axis.
import "./controls.css";
import { button, element } from "./dom";
import { ZOOM_STEP } from "./navigation";
import type { Viewport } from "./viewport";

export interface Zoomable {
  readonly viewport: Viewport;
  /** To call after moving the viewport. */
  changed(): void;
  onChange(listener: () => void): void;
}

/** `whole` names what the chart shows when it is not zoomed. */
export function zoomButtons(chart: Zoomable, whole: string): HTMLElement {
  const zoomBy = (factor: number) => () => {
    chart.viewport.zoom(factor);
    chart.changed();
  };
  const zoomOut = button("−", zoomBy(1 / ZOOM_STEP), { "aria-label": "Zoom out", title: "Zoom out (S)" });
  const zoomIn = button("+", zoomBy(ZOOM_STEP), { "aria-label": "Zoom in", title: "Zoom in (W)" });
  const reset = button("Reset zoom", zoomBy(0), { title: `Show the whole ${whole} (0)` });
  chart.onChange(() => (reset.disabled = zoomOut.disabled = !chart.viewport.isZoomed));
  return element("span", { class: "cluster" }, zoomOut, zoomIn, reset);
}

/** The gestures of `attachNavigation`, then the chart's own, each as an effect and how to get it. */
export function gestureHints(own: string[][]): HTMLElement {
  const all = [["Zoom", "wheel, W S"], ["Pan", "drag, A D"], ["Reset", "0"], ...own];
  const hint = ([effect, gesture]: string[]) => element("span", {}, element("b", {}, effect), ` ${gesture}`);
  return element("div", { class: "hints muted" }, ...all.map(hint));
}
