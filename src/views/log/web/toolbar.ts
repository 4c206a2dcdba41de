// The controls of the chart, and its legend.
import { toggled } from "@report/collections";
import { settingChoice, withSearchKey, zoomButtons } from "@report/controls";
import { button, choice, element, swatch } from "@report/dom";
import { counted, integer, shortened } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import { PICTURE_SCALE, saveWithLegend } from "@report/picture";
import type { Shell } from "@report/shell";
import { type Chart, chosenMetric, metricsOf } from "./chart";
import type { Layer, Run } from "./data";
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

function drawingWords({ each, stack }: Chart): string {
  const alone = stack?.lit && stack.layers.length === 1 ? `Only ${shortened(stack.lit, 30)} is drawn. ` : "";
  return alone + (each > 1 ? `A bar is the mean of ${integer(each)} steps; the dot is their longest.` : "");
}

function drawingNote(chart: Chart): HTMLElement {
  const node = element("span", { class: "muted drawing" });
  chart.onDrawn(() => {
    const words = drawingWords(chart);
    if (node.textContent !== words) node.textContent = words;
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

/** The reader's choices that change the picture. */
function pictureNotes(chart: Chart): string[] {
  const { settings, zoom } = chart.state;
  const { run, marked, timer, hidden } = settings;
  const gone = run.layers.map(({ name }) => name).filter((name) => hidden.has(name));
  const notes = [
    zoom && `Zoomed to ${stepsName(run, zoom).toLowerCase()}.`,
    marked && `Marked: ${stepsName(run, marked).toLowerCase()}.`,
    timer && !hidden.has(timer) && `Highlighted: ${timer}.`,
    gone.length > 0 && `Hidden timers: ${gone.join(", ")}.`,
    drawingWords(chart),
  ].filter(Boolean);
  return notes.length ? [notes.join(" ")] : [];
}

function savePicture(shell: Shell, chart: Chart): void {
  const { run, log } = chart.state;
  const subtitle = log.runs.length > 1 ? element("span", {}, run.name) : shell.subtitle;
  saveWithLegend(
    { ...shell, subtitle },
    chart.picture(PICTURE_SCALE),
    [chart.stack?.layers ?? []],
    "log_view.png",
    pictureNotes(chart),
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

function matchingMetrics(run: Run, find: string): string[] {
  const words = find.toLowerCase().split(/\s+/);
  return metricsOf(run).filter((name) => words.every((word) => name.toLowerCase().includes(word)));
}

/** Typing narrows the list and shows its first metric, or the one of exactly that name. Enter shows the next. */
export function metricControls(chart: Chart): HTMLElement {
  const { state } = chart;
  const list = choice<string>("Metric", {}, (metric) => state.change({ metric }));
  const title = "Find a metric (/). Enter shows the next match.";
  const field = withSearchKey(element("input", { type: "search", "aria-label": "Find a metric", title }));
  const count = element("span", { class: "muted", role: "status" });
  field.addEventListener("input", () => {
    const [find, chosen] = [field.value, chosenMetric(state.settings)];
    const found = find.trim() ? matchingMetrics(state.run, find) : [];
    const exact = found.find((name) => name.toLowerCase() === find.trim().toLowerCase());
    const metric = exact ?? (found.includes(chosen) ? undefined : found.at(0));
    if (!state.settings.find && find) startHistoryEntry();
    state.change({ find, ...(metric && { metric }) });
  });
  field.addEventListener("keydown", ({ key, shiftKey }) => {
    const found = key === "Enter" ? matchingMetrics(state.run, field.value) : [];
    const next = found.indexOf(chosenMetric(state.settings)) + (shiftKey ? -1 : 1);
    if (found.length > 0) state.go({ metric: found.at(next % found.length) }, state.zoom);
  });
  state.onSettings(() => {
    const { run, find } = state.settings;
    const [found, chosen] = [matchingMetrics(run, find), chosenMetric(state.settings)];
    const names = found.includes(chosen) ? found : [chosen, ...found];
    const labels = names.map((name) => name || "Choose a metric");
    list.replaceChildren(...options(names, labels));
    list.value = chosen;
    if (field.value !== find) field.value = find;
    field.placeholder = `Find in ${counted(metricsOf(run).length, "metric")}`;
    field.setAttribute("aria-invalid", String(find !== "" && found.length === 0));
    const place = found.includes(chosen) ? `${integer(found.indexOf(chosen) + 1)} of ` : "";
    count.textContent = find.trim() ? place + counted(found.length, "matching metric") : "";
  });
  return element("div", { class: "toolbar metric" }, list, field, count, drawingNote(chart));
}
