// What stands around a chart.
import "./controls.css";
import { button, choice, element, isTaken } from "./dom";
import { ZOOM_STEP } from "./navigation";
import type { Viewport } from "./viewport";

export interface Zoomable {
  readonly viewport: Viewport;
  /** To call after moving the viewport. */
  changed(): void;
  onChange(listener: () => void): void;
}

export interface Adjustable<Settings> {
  readonly settings: Settings;
  change(patch: NoInfer<Partial<Settings>>): void;
  onChange(listener: () => void): void;
}

/** A drop-down list that shows and changes one setting. */
export function settingChoice<Key extends string, Settings extends Record<Key, string>>(
  chart: Adjustable<Settings>,
  key: Key,
  name: string,
  labels: Record<Settings[Key], string>,
): HTMLElement {
  const node = choice(name, labels, (value) => {
    const patch: Partial<Settings> = {};
    patch[key] = value;
    chart.change(patch);
  });
  chart.onChange(() => {
    if (node.value !== chart.settings[key]) node.value = chart.settings[key];
  });
  return node;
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

/** Lets the key "/" go to the field. Esc empties it, and gives the keyboard back to the page. */
export function withSearchKey(field: HTMLInputElement): HTMLInputElement {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    event.stopPropagation();
    if (field.value) {
      field.value = "";
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    field.blur();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isTaken(event)) return;
    event.preventDefault();
    field.focus();
    field.select();
  });
  return field;
}

export function hint([effect, gesture]: string[]): HTMLElement {
  return element("span", {}, element("b", {}, effect), ` ${gesture}`);
}

/** The gestures of `attachNavigation`, then the chart's own, each as an effect and how to get it. */
export function gestureHints(own: string[][]): HTMLElement {
  const all = [["Zoom", "wheel, W S"], ["Pan", "drag, A D"], ["Reset", "0"], ...own];
  return element("div", { class: "hints muted" }, ...all.map(hint));
}
