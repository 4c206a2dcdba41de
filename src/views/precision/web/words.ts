// How statuses and figures look, in the chart and the tables alike.
import { element, swatch } from "@report/dom";
import type { Column } from "@report/table";
import type { Measure, Status } from "./data";

/** In rising order of gravity. Colours are from Okabe and Ito's palette, and show on both themes. */
export const STATUSES: Record<Status, { label: string; color: string }> = {
  fine: { label: "not flagged", color: "#4f93cf" },
  exempt: { label: "exempt", color: "#8b93a0" },
  baseline_only: { label: "only in baseline", color: "#8b93a0" },
  run_only: { label: "only in run", color: "#009e73" },
  warning: { label: "warning", color: "#e69f00" },
  error: { label: "error", color: "#e0451b" },
  non_finite: { label: "not finite", color: "#c04fb0" },
};

export const MEASURES: Record<Measure, string> = {
  error: "Relative error of the output's Norm",
  magnitude: "Largest magnitude in the output",
};

export const FLOAT16_MAX = 65504;

export const gravity = (status: Status) => Object.keys(STATUSES).indexOf(status);
export const isFlagged = (status: Status) => gravity(status) >= gravity("warning");
export const isOneSided = (status: Status) => status === "run_only" || status === "baseline_only";

export function statusLabel(status: Status): HTMLElement {
  return element("span", { class: "status" }, swatch(STATUSES[status].color), STATUSES[status].label);
}

/** An op's name, which wraps at its dots. */
export function opName(name: string): HTMLElement {
  return element("span", {}, ...name.split(/(?<=\.)/).flatMap((part) => [part, element("wbr")]));
}

/** Three digits, with an exponent when that is shorter: "0.0123", "65500", "1.2e-7". */
export function figure(value: number): string {
  const rounded = Number(value.toPrecision(3));
  return value !== 0 && (value < 1e-3 || value >= 1e6)
    ? rounded.toExponential().replace("+", "")
    : String(rounded);
}

export function errorText(error: number): string {
  return error === 0 ? "0" : `${figure(100 * error)}%`;
}

export const measureText = (measure: Measure, value: number) =>
  (measure === "error" ? errorText : figure)(value);

export function figureColumn<Row>(
  title: string,
  value: (row: Row) => number | null,
  text = errorText,
): Column<Row> {
  return { title, value, cell: (row) => text(value(row) ?? 0), isNumber: true };
}
