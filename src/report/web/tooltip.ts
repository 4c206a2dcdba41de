import { clamp } from "./collections";
import { type Content, element } from "./dom";

const OFFSET = 14;
const MARGIN = 8;

/** Beside the pointer, on the side that has room. */
function place(pointer: number, size: number, room: number): number {
  const after = pointer + OFFSET;
  return clamp(after + size + MARGIN <= room ? after : pointer - OFFSET - size, MARGIN, room - size - MARGIN);
}

export class Tooltip {
  private readonly node = element("div", { class: "tooltip", role: "tooltip", hidden: "" });

  constructor() {
    document.body.append(this.node);
  }

  show(content: Content[], pointer: { clientX: number; clientY: number }): void {
    this.node.replaceChildren(...content);
    this.node.hidden = false;
    const x = place(pointer.clientX, this.node.offsetWidth, document.documentElement.clientWidth);
    const y = place(pointer.clientY, this.node.offsetHeight, innerHeight);
    this.node.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
  }

  hide(): void {
    this.node.hidden = true;
  }
}

export function tooltipTitle(...content: Content[]): HTMLElement {
  return element("div", {}, element("strong", {}, ...content));
}

export function tooltipNote(text: string): HTMLElement {
  return element("div", { class: "muted" }, text);
}

export function tooltipTable(rows: Content[][]): HTMLElement {
  return element(
    "table",
    {},
    ...rows.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell)))),
  );
}
