// Pieces that the tables below the chart share.
import { type Content, element, swatch } from "../common/dom";
import { shortened } from "../common/format";
import type { Stage, Worker } from "./run";

export const POOL_NAMES: Record<Worker["pool"], string> = {
  trainer: "Training",
  rollout: "Rollout",
  driver: "Driver",
};

export function stageLabel({ name, color }: Stage): HTMLElement {
  return element("span", { class: "stage-name", title: name }, swatch(color), shortened(name, 60));
}

export function titled(title: string, note: string, ...content: Content[]): HTMLElement {
  const heading = element("h2", {}, title, element("span", { class: "muted" }, note));
  return element("section", { "aria-label": title }, heading, ...content);
}

export function sideBySide(...sections: HTMLElement[]): HTMLElement {
  return element("div", { class: "side-by-side" }, ...sections);
}

export function remark(text: string): HTMLElement {
  return element("p", { class: "muted" }, text);
}
