import { gestureHints, settingChoice, zoomButtons } from "@report/controls";
import { button, element } from "@report/dom";
import { shortened } from "@report/format";
import { rangeWords } from "@report/time_range";
import type { Chart } from "./chart";
import { callLine } from "./chosen_call";
import { markedCall } from "./draw_call";
import { markedLeg } from "./draw_path";
import { memberWords } from "./member_words";
import { legLine, pathControls } from "./path_walk";
import { HOVER_MODES, type Marked, ROW_ORDERS, ROW_SIZES } from "./settings";

function gapsSwitch(chart: Chart): HTMLElement {
  const box = element("input", { type: "checkbox" });
  box.addEventListener("change", () => chart.change({ foldGaps: box.checked }));
  chart.onChange(() => (box.checked = chart.settings.foldGaps));
  const node = element("label", { class: "cluster" }, box, "Fold long gaps");
  node.hidden = chart.run.longGaps.length === 0;
  return node;
}

export function toolbar(chart: Chart, searchField: HTMLElement, save: () => void): HTMLElement {
  return element(
    "div",
    { class: "toolbar" },
    settingChoice(chart, "rows", "Rows", ROW_ORDERS),
    settingChoice(chart, "size", "Row height", ROW_SIZES),
    settingChoice(chart, "hover", "Hover", HOVER_MODES),
    gapsSwitch(chart),
    ...pathControls(chart),
    zoomButtons(chart, "run"),
    button("Save PNG", save),
    searchField,
  );
}

const HINTS = [
  ["Fit a bar", "double-click"],
  ["Measure", "Shift+drag"],
  ["Kernels", "click a rank, or ↑↓ Enter"],
  ["All ranks", "hover the axis"],
];

export function markedWords({ time, stage, workers }: Marked): string {
  const what = [stage && shortened(stage, 60), workers.at(0)].filter(Boolean).join(" on ");
  const others = workers.length > 1 ? `; also framed: ${memberWords(workers.slice(1))}` : "";
  return `Marked${what && ` ${what}`}: ${rangeWords(time)}${others}`;
}

function markedLine(chart: Chart): HTMLElement {
  const readout = element("output", { "aria-label": "Marked evidence" });
  const clear = button("Clear (Esc)", () => chart.change({ marked: null }), { class: "link" });
  const line = element("div", { class: "hints" }, readout, clear);
  chart.onChange(() => {
    const { marked, measured } = chart.settings;
    const withOwnLine = markedCall(chart.run, chart.settings) ?? markedLeg(chart.run, chart.settings);
    line.hidden = !marked || measured !== null || withOwnLine !== undefined;
    if (marked) readout.textContent = markedWords(marked);
  });
  return line;
}

/** How to use the chart; or the measured range or the marked evidence, while there is one. */
export function footer(chart: Chart): HTMLElement {
  const hints = gestureHints(chart.run.replay.legs.length > 0 ? [...HINTS, ["Walk the path", "N P"]] : HINTS);
  const readout = element("output", { "aria-label": "Measured range" });
  const zoom = () => chart.focus({ time: chart.settings.measured ?? undefined });
  const clear = () => chart.change({ measured: null });
  const links = [
    button("Zoom to it", zoom, { class: "link" }),
    button("Clear (Esc)", clear, { class: "link" }),
  ];
  const measured = element("div", { class: "hints" }, readout, ...links);
  chart.onChange(() => {
    const range = chart.settings.measured;
    // All lie in one grid cell, so that swapping them does not resize the chart in mid-drag.
    hints.style.visibility = (range ?? chart.settings.marked) ? "hidden" : "";
    measured.hidden = !range;
    if (range) readout.textContent = `Measured ${rangeWords(range)}`;
  });
  return element(
    "div",
    { class: "footer" },
    hints,
    measured,
    markedLine(chart),
    callLine(chart),
    legLine(chart),
  );
}
