// Pieces that the tables below a chart share.
import "./table_parts.css";
import { type Content, element, swatch } from "./dom";
import { shortened } from "./format";

export function stageLabel({ name, color }: { name: string; color: string }): HTMLElement {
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
