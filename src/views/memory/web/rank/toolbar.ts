// The controls above the curves, and the filters above the rows.
import { bytes, parseBytes } from "@report/bytes";
import { settingChoice, withSearchKey, zoomButtons } from "@report/controls";
import { button, element } from "@report/dom";
import { integer } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import { captureName } from "../words";
import type { Chart } from "./chart";
import { passingBlocks } from "./filters";
import { jumpToMoment } from "./pointer";
import { type Filters, LIFETIMES, NO_FILTERS, ROW_KINDS, SCALES } from "./settings";
import { blocksText, holderText, timeFilterText } from "./words";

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
  node.addEventListener("change", () => {
    startHistoryEntry();
    void chart.open(captures[node.selectedIndex].id);
  });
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
    button("Go to the peak", () => jumpToMoment(chart, null), { title: "Choose the moment of the peak (P)" }),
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

/** Offers the matches of the search that the other filters hide. */
function hiddenMatches(chart: Chart): HTMLElement {
  const onlySearch = () => ({ ...NO_FILTERS, query: chart.settings.query });
  const node = button("", () => chart.change(onlySearch()), { class: "link", hidden: "" });
  let counting: unknown;
  chart.onDraw(() => {
    const { lanes, capture, settings } = chart.scene;
    if (lanes === counting) return;
    counting = lanes;
    const matches = settings.query.trim() ? passingBlocks(capture, { ...settings, ...onlySearch() }) : [];
    let hidden = -lanes.order.length;
    for (const passes of matches) hidden += passes;
    node.hidden = hidden <= 0;
    node.textContent = `Show ${integer(hidden)} more that other filters hide`;
  });
  return node;
}

/** Only a page with a leak has a growing holder. */
function lifetimeChoice(chart: Chart): HTMLElement {
  const node = settingChoice(chart, "lifetime", "Blocks", LIFETIMES);
  if (chart.rank.captures.every(({ leaked }) => leaked.length === 0))
    node.querySelector('[value="leaked"]')?.remove();
  return node;
}

export function filterBar(chart: Chart): HTMLElement {
  const search = field(chart, "query", "Search blocks");
  search.title = "An operator, a frame of the call stack, a stage, or a size as the page writes it";
  const clear = button("Clear filters", () => chart.change(NO_FILTERS), { class: "link" });
  const count = element("output", { class: "muted", "aria-label": "Blocks shown" });
  chart.onDraw(() => {
    const text = blocksText(chart.capture, chart.scene.lanes.order.length);
    if (count.textContent !== text) count.textContent = text;
    clear.hidden = Object.entries(NO_FILTERS).every(
      ([key, value]) => chart.settings[key as keyof Filters] === value,
    );
  });
  return element(
    "div",
    { class: "toolbar filters" },
    lifetimeChoice(chart),
    withSearchKey(search),
    element(
      "span",
      { class: "cluster" },
      sizeField(chart, "least", "Min size"),
      sizeField(chart, "most", "Max size"),
    ),
    settingChoice(chart, "rows", "Rows", ROW_KINDS),
    count,
    hiddenMatches(chart),
    chip(chart, () => timeFilterText(chart.settings), { allocatedIn: null }),
    chip(chart, () => holderText(chart.capture, chart.settings), { op: null, stack: null }),
    clear,
  );
}
