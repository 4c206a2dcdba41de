// The controls above the curves, and the filters above the rows.
import { bytes, parseBytes } from "@report/bytes";
import { settingChoice, withSearchKey, zoomButtons } from "@report/controls";
import { button, element } from "@report/dom";
import { counted, integer, shortened } from "@report/format";
import { rangeWords } from "@report/time_range";
import { captureName } from "../words";
import { operatorName } from "./capture";
import type { Chart } from "./chart";
import { type Filters, LIFETIMES, NO_FILTERS, ROW_KINDS, SCALES } from "./settings";

function captureChoice(chart: Chart): HTMLElement {
  const { captures } = chart.rank;
  const options = captures.map((capture, i) =>
    element(
      "option",
      { title: capture.file },
      `Capture ${i + 1}: ${captureName(capture)}, ${bytes(capture.peak)}`,
    ),
  );
  const node = element("select", { "aria-label": "Capture", title: "Capture" }, ...options);
  node.hidden = captures.length < 2;
  node.addEventListener("change", () => void chart.open(captures[node.selectedIndex].id));
  chart.onChange(() => (node.selectedIndex = captures.findIndex(({ id }) => id === chart.capture.id)));
  return node;
}

export function toolbar(chart: Chart, save: () => void): HTMLElement {
  return element(
    "div",
    { class: "toolbar" },
    captureChoice(chart),
    settingChoice(chart, "scale", "Scale", SCALES),
    zoomButtons(chart, "capture"),
    button("Go to the peak", () => chart.chooseMoment(null), { title: "Choose the moment of the peak (P)" }),
    button("Save PNG", save),
  );
}

function field(chart: Chart, key: "query" | "least" | "most", name: string): HTMLInputElement {
  const node = element("input", {
    type: "search",
    placeholder: name,
    "aria-label": name,
    spellcheck: "false",
  });
  node.addEventListener("input", () => chart.change({ [key]: node.value }));
  chart.onChange(() => {
    if (node.value !== chart.settings[key]) node.value = chart.settings[key];
  });
  return node;
}

function sizeField(chart: Chart, key: "least" | "most", name: string): HTMLElement {
  const node = field(chart, key, name);
  node.className = "size";
  node.title = "A size such as 512, 64k or 1.5 GiB";
  chart.onChange(() => {
    const text = chart.settings[key].trim();
    node.setAttribute("aria-invalid", String(text !== "" && Number.isNaN(parseBytes(text))));
  });
  return node;
}

/** Shows a filter that has no control of its own, while it is set. */
function chip(chart: Chart, text: () => string | null, cleared: Partial<Filters>): HTMLElement {
  const node = button("", () => chart.change(cleared), { class: "chip", title: "Remove this filter" });
  chart.onChange(() => {
    node.hidden = text() === null;
    node.textContent = `${text() ?? ""} ×`;
  });
  return node;
}

function holderText({ capture, settings: { op, stack } }: Chart): string | null {
  if (op === null) return stack === null ? null : "One call stack";
  return shortened(operatorName(capture, op), 40) + (stack === null ? "" : ", one call stack");
}

export function filterBar(chart: Chart): HTMLElement {
  const clear = button("Clear filters", () => chart.change(NO_FILTERS), { class: "link" });
  const count = element("output", { class: "muted", "aria-label": "Blocks shown" });
  chart.onDraw(() => {
    const [passing, all] = [chart.scene.lanes.order.length, chart.capture.blocks.size.length];
    const text = (passing < all ? `${integer(passing)} of ` : "") + counted(all, "block");
    if (count.textContent !== text) count.textContent = text;
    clear.hidden = Object.entries(NO_FILTERS).every(
      ([key, value]) => chart.settings[key as keyof Filters] === value,
    );
  });
  const timeText = () =>
    chart.settings.allocatedIn && `Allocated within ${rangeWords(chart.settings.allocatedIn)}`;
  return element(
    "div",
    { class: "toolbar filters" },
    settingChoice(chart, "lifetime", "Blocks", LIFETIMES),
    withSearchKey(field(chart, "query", "Operator or frame")),
    element(
      "span",
      { class: "cluster" },
      sizeField(chart, "least", "Min size"),
      sizeField(chart, "most", "Max size"),
    ),
    settingChoice(chart, "rows", "Rows", ROW_KINDS),
    count,
    chip(chart, timeText, { allocatedIn: null }),
    chip(chart, () => holderText(chart), { op: null, stack: null }),
    clear,
  );
}
