// The controls of the chart, and its legend.
import { toggled } from "@report/collections";
import { settingChoice, withSearchKey, zoomButtons } from "@report/controls";
import { button, choice, element, swatch } from "@report/dom";
import { integer, shortened } from "@report/format";
import { PICTURE_SCALE, saveWithLegend } from "@report/picture";
import type { Shell } from "@report/shell";
import { type Chart, chosenMetric, metricsOf } from "./chart";
import type { Layer } from "./data";

import { HEIGHTS } from "./settings";
import type { State } from "./state";
import { stepsName } from "./words";

export function options(values: string[], labels = values): HTMLElement[] {
  return values.map((value, i) => element("option", { value }, shortened(labels[i], 80)));
}

function legendButton(state: State, { name, label, color }: Layer): HTMLElement {
  const node = element("button", {
    type: "button",
    title: "Click to hide or show; Shift+click to highlight",
  });
  node.append(swatch(color), shortened(label, 50));
  node.addEventListener("click", ({ shiftKey }) => {
    const { hidden, timer } = state.settings;
    state.change(shiftKey ? { timer: timer === name ? "" : name } : { hidden: toggled(hidden, name) });
  });
  return node;
}

function drawingNote(chart: Chart): HTMLElement {
  const node = element("span", { class: "muted" });
  chart.onDrawn(() => {
    const { each, stack } = chart;
    const alone =
      stack?.lit && stack.layers.length === 1 ? `Only ${shortened(stack.lit, 30)} is drawn. ` : "";
    const folded = each > 1 ? `A bar is the mean of ${integer(each)} steps; the dot is their longest.` : "";
    if (node.textContent !== alone + folded) node.textContent = alone + folded;
  });
  return node;
}

export function legend(state: State): HTMLElement {
  const node = element("div", { class: "legend", role: "group", "aria-label": "Legend" });
  state.onRun(() => node.replaceChildren(...state.run.layers.map((layer) => legendButton(state, layer))));
  state.onSettings(() => {
    const { run, hidden, timer } = state.settings;
    run.layers.forEach(({ name }, i) => {
      node.children[i].setAttribute("aria-pressed", String(!hidden.has(name)));
      node.children[i].classList.toggle("lit", name === timer);
    });
  });
  return node;
}

function markButton(state: State): HTMLElement {
  const node = button("", () => state.change({ marked: null, timer: "" }), {
    class: "marked",
    title: "Clear (Esc)",
  });
  state.onSettings(() => {
    const { run, marked, timer } = state.settings;
    const parts = [marked ? stepsName(run, marked) : "", shortened(timer, 30)].filter(Boolean);
    node.hidden = parts.length === 0;
    node.textContent = `${parts.join(", ")} ×`;
  });
  return node;
}

function savePicture(shell: Shell, chart: Chart): void {
  const { run, log } = chart.state;
  const subtitle = log.runs.length > 1 ? element("span", {}, run.name) : shell.subtitle;
  saveWithLegend(
    { ...shell, subtitle },
    chart.picture(PICTURE_SCALE),
    [chart.stack?.layers ?? []],
    "log_view.png",
  );
}

export function chartControls(shell: Shell, chart: Chart): HTMLElement {
  const { state } = chart;
  return element(
    "div",
    { class: "toolbar" },
    markButton(state),
    settingChoice(state, "height", "Height", HEIGHTS),
    zoomButtons(state, "run"),
    button("Save PNG", () => savePicture(shell, chart)),
  );
}

/** Typing narrows the list, and shows the first metric that is left. */
export function metricControls(chart: Chart): HTMLElement {
  const { state } = chart;
  const list = choice<string>("Metric", {}, (metric) => state.change({ metric }));
  const field = withSearchKey(
    element("input", { type: "search", "aria-label": "Find a metric", title: "Find a metric (/)" }),
  );
  const matches = () => {
    const words = field.value.toLowerCase().split(/\s+/);
    return metricsOf(state.run).filter((name) => words.every((word) => name.toLowerCase().includes(word)));
  };
  const refresh = () => {
    const [found, chosen] = [matches(), chosenMetric(state.settings)];
    const names = found.includes(chosen) ? found : [chosen, ...found];
    list.replaceChildren(
      ...options(
        names,
        names.map((name) => name || "Choose a metric"),
      ),
    );
    list.value = chosen;
    field.placeholder = `Find in ${integer(state.run.metrics.length)} metrics`;
    field.setAttribute("aria-invalid", String(field.value !== "" && found.length === 0));
  };
  field.addEventListener("input", () => {
    const found = matches();
    if (found.length === 0 || found.includes(chosenMetric(state.settings))) refresh();
    else state.change({ metric: found[0] });
  });
  state.onSettings(refresh);
  return element("div", { class: "toolbar metric" }, list, field, drawingNote(chart));
}
