// The controls above the chart, and its legend.
import { AXIS_HEIGHT } from "@report/axis";
import { prepareCanvas } from "@report/canvas";
import { clamp } from "@report/collections";
import { settingChoice, withSearchKey, zoomButtons } from "@report/controls";
import { button, choice, element, isTaken, swatch } from "@report/dom";
import { counted, shortened } from "@report/format";
import { PICTURE_SCALE, saveWithLegend } from "@report/picture";
import type { Shell } from "@report/shell";
import { currentTheme } from "@report/theme";
import type { Chart } from "./chart";
import { legendEntries } from "./colors";
import { drawChart } from "./draw_chart";
import { markedLine, markedWords } from "./marked";
import { LEFT, RIGHT, type Scene } from "./scene";
import { COLORINGS, iterationNumbers, parseCount, ROW_SIZES } from "./settings";

function iterationChoice(chart: Chart): HTMLElement[] {
  const numbers = iterationNumbers(chart.schedule.runs);
  if (numbers.length === 0) return [];
  const node = choice<string>("Iteration", { typical: "Typical iteration", all: "All iterations" }, (value) =>
    chart.change({ iterations: value === "typical" || value === "all" ? value : [Number(value)] }),
  );
  const several = element("option", { value: "several", hidden: "" });
  node.append(several);
  for (const number of numbers)
    node.append(element("option", { value: String(number) }, `Iteration ${number}`));
  chart.onSettings(() => {
    const { iterations } = chart.settings;
    const count = typeof iterations === "string" ? 1 : iterations.length;
    several.textContent = counted(count, "iteration");
    node.value = count > 1 ? "several" : String(iterations);
  });
  const step = (by: number) => () => {
    const shown = chart.layout.panels.find(({ run }) => run.iterations.length > 1)?.iteration.number;
    const { iterations } = chart.settings;
    const place = numbers.indexOf(typeof iterations === "string" ? (shown ?? -1) : iterations[0]);
    chart.change({ iterations: [numbers[clamp(place + by, 0, numbers.length - 1)]] });
  };
  addEventListener("keydown", (event) => {
    if (!isTaken(event) && (event.key === "[" || event.key === "]")) step(event.key === "[" ? -1 : 1)();
  });
  const previous = button("‹", step(-1), {
    "aria-label": "Previous iteration",
    title: "Previous iteration ([)",
  });
  const next = button("›", step(1), { "aria-label": "Next iteration", title: "Next iteration (])" });
  return [element("span", { class: "cluster" }, previous, node, next)];
}

function microBatchField(chart: Chart): HTMLElement {
  const count = Math.max(...chart.schedule.runs.map((run) => run.microBatches));
  const node = element("input", {
    type: "search",
    inputmode: "numeric",
    placeholder: "Micro-batch",
    "aria-label": "Micro-batch",
    title: `Lights up a micro-batch, from 0 to ${count - 1} (/)`,
  });
  const judge = () => {
    const isValid = node.value.trim() === "" || (chart.settings.microBatch ?? count) < count;
    node.setAttribute("aria-invalid", String(!isValid));
  };
  node.addEventListener("input", () => chart.change({ microBatch: parseCount(node.value.trim()) }));
  chart.onSettings(() => {
    const { microBatch } = chart.settings;
    if (parseCount(node.value.trim()) !== microBatch) node.value = String(microBatch ?? "");
    judge();
  });
  return withSearchKey(node);
}

function legend(chart: Chart): HTMLElement {
  const node = element("div", { class: "legend", role: "group", "aria-label": "Legend" });
  const hasChunks = chart.schedule.runs.some((run) => run.chunks > 1);
  chart.onSettings(() => {
    const entries = legendEntries(chart.schedule, chart.settings, currentTheme());
    node.replaceChildren(...entries.map(({ label, color }) => element("span", {}, swatch(color), label)));
    if (hasChunks && chart.settings.coloring === "ops")
      node.append(element("i", { class: "muted" }, "later chunks are darker"));
  });
  return node;
}

/** The reader's choices that the chart itself does not name. */
function pictureNotes({ layout, settings: { marked, microBatch, hidden } }: Scene): string[] {
  return [
    ...(marked ? [`Marked: ${markedWords(layout, marked)}.`] : []),
    ...(microBatch === null ? [] : [`Micro-batch ${microBatch} is highlighted.`]),
    ...(hidden.size ? [`Hidden runs: ${shortened([...hidden].join(", "), 300)}.`] : []),
  ];
}

function savePicture(shell: Shell, chart: Chart): void {
  const scene = { ...chart.scene, lit: chart.settings.microBatch, scale: PICTURE_SCALE };
  const [width, height] = [LEFT + scene.viewport.width + RIGHT, AXIS_HEIGHT + scene.height];
  const context = prepareCanvas(element("canvas"), width, height, PICTURE_SCALE);
  drawChart(context, scene);
  saveWithLegend(
    shell,
    context,
    [legendEntries(scene.schedule, scene.settings, scene.theme)],
    "schedule_view.png",
    pictureNotes(scene),
  );
}

export function toolbar(shell: Shell, chart: Chart): HTMLElement {
  return element(
    "div",
    { class: "toolbar" },
    ...iterationChoice(chart),
    settingChoice(chart, "coloring", "Colour", COLORINGS),
    settingChoice(chart, "rows", "Rows", ROW_SIZES),
    microBatchField(chart),
    zoomButtons(chart, "iteration"),
    button("Save PNG", () => savePicture(shell, chart)),
    element("div", { class: "key" }, markedLine(chart), legend(chart)),
  );
}
