// Pieces of both memory pages.
import "./parts.css";
import { bytes, signedBytes } from "@report/bytes";
import { type Content, element, swatch } from "@report/dom";
import { counted, integer, percent } from "@report/format";
import type { KeyEntry } from "@report/picture";
import type { Column } from "@report/table";
import type { CaptureFigures, Levels } from "./figures";

/** The exact count is the title. */
export function size(value: number, format = bytes): HTMLElement {
  return element("span", { title: `${integer(value)} bytes` }, format(value));
}

export function sizeColumn<Row>(title: string, value: (row: Row) => number | null): Column<Row> {
  return { title, value, cell: (row) => size(value(row) ?? 0), isNumber: true };
}

export function growthColumn<Row>(title: string, value: (row: Row) => number | null): Column<Row> {
  const cell = (row: Row) => {
    const node = size(value(row) ?? 0, signedBytes);
    node.classList.toggle("grows", (value(row) ?? 0) > 0);
    return node;
  };
  return { title, value, cell, isNumber: true };
}

/** Allocated in front of reserved, where `whole` fills the bar. */
export function levelBar({ allocated, reserved }: Levels, whole: number): HTMLElement {
  const part = (name: string, value: number) => {
    const node = element("span", { class: name });
    node.style.width = `${Math.min(100, (100 * value) / Math.max(1, whole))}%`;
    return node;
  };
  return element("span", { class: "level-bar" }, part("reserved", reserved), part("allocated", allocated));
}

export function peakLevels({ peak, peakReserved }: CaptureFigures): Levels {
  return { allocated: peak, reserved: peakReserved ?? 0 };
}

export function tile(label: string, value: Content, ...note: Content[]): HTMLElement {
  return element(
    "div",
    { class: "tile", role: "group", "aria-label": label },
    element("div", { class: "muted" }, label),
    element("strong", {}, value),
    element("div", { class: "muted" }, ...note),
  );
}

/** How near a capture came to the end of its device's memory. */
export function roomTiles({ capacity, room, isPeakLowerBound }: CaptureFigures): HTMLElement[] {
  if (capacity === null) return [];
  const label = "Left on the device";
  if (room === null) return [tile(label, "unknown", `totals count memory outside its ${bytes(capacity)}`)];
  const taken = `${percent(capacity - room, capacity)} of ${bytes(capacity)} taken`;
  return [tile(isPeakLowerBound ? `${label}, at most` : label, size(room), taken)];
}

/** `refusals` must not be empty. */
export function refusalTile(refusals: CaptureFigures["refusals"], ...note: Content[]): HTMLElement {
  const [{ requested }] = refusals;
  const isOnly = refusals.length === 1;
  const refused = `${isOnly ? "" : "first "}${requested === null ? "a request" : bytes(requested)} was refused`;
  const node = tile("Out of memory", isOnly ? "once" : counted(refusals.length, "time"), refused, ...note);
  node.classList.add("alarm");
  return node;
}

export function keyItems(entries: KeyEntry[]): HTMLElement[] {
  return entries.map(({ label, color }) => element("span", {}, swatch(color), label));
}
