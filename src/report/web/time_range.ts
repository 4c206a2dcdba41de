// A stretch of time in the URL's fragment, and in words.
import { duration, MILLISECOND, moment } from "./format";
import type { Range } from "./viewport";

export function parseRange(text: string | null): Range | null {
  const [start, end] = (text ?? "").split(",").map((part) => parseFloat(part) * MILLISECOND);
  return Number.isFinite(end - start) && start < end ? { start, end } : null;
}

export function rangeText(range: Range | null): string[] {
  return range ? [[range.start, range.end].map((time) => Math.round(time) / MILLISECOND).join(",")] : [];
}

export function rangeWords({ start, end }: Range): string {
  const [from, to] = [start, end].map((time) => moment(time, (end - start) / 100));
  return `${duration(end - start)}, from ${from} to ${to}`;
}
