import { toggled } from "@report/collections";
import { cssColor } from "@report/color";
import { button, element, swatch } from "@report/dom";
import { shortened } from "@report/format";
import type { KeyEntry } from "@report/picture";
import { currentTheme, onThemeChange, type Theme } from "@report/theme";
import type { Chart } from "./chart";
import { barColors } from "./colors";
import type { Run, Stage } from "./run";

/** What the colours inside a bar mean, shown in the colour of the run's first stage. */
export function activityKey(run: Run, theme: Theme): KeyEntry[] {
  const example = run.spans.find((span) => span.hasDeviceData)?.stage ?? run.stages.at(0) ?? run.stepRange;
  const { compute, comm, copy, idle, stripe } = barColors(run, example.color, theme);
  const measured = Object.entries({
    "compute (stage colour)": compute,
    "exposed comm": comm,
    copy,
    idle,
  });
  return [
    ...(run.spans.some((span) => span.hasDeviceData)
      ? measured.map(([label, color]) => ({ label, color: cssColor(color) }))
      : []),
    ...(run.spans.some((span) => !span.hasDeviceData || span.unrecordedHead + span.unrecordedTail > span.length / 100)
      ? [{ label: "no device data", color: cssColor(compute), stripe: cssColor(stripe) }]
      : []),
    ...(run.workers.some((worker) => worker.outsideWork.length > 0)
      ? [{ label: "work outside stages", color: run.activityStyle.outside }]
      : []),
  ];
}

export function pathKey({ replay: { legs, color } }: Run): KeyEntry[] {
  const inferred = legs.some((leg) => leg.isInferred) ? [{ label: "inferred", color, stripe: "#ffffff" }] : [];
  return legs.length > 0 ? [{ label: "critical path", color }, ...inferred] : [];
}

function pathKeyItem({ label, color, stripe }: KeyEntry): HTMLElement {
  const line = swatch(stripe ? `repeating-linear-gradient(90deg, ${color} 0 5px, transparent 5px 8px)` : color);
  line.classList.add("line");
  return element("span", {}, line, label);
}

function keyItem({ label, color, stripe }: KeyEntry): HTMLElement {
  const fill = stripe ? `repeating-linear-gradient(135deg, ${color} 0 2px, ${stripe} 2px 4px)` : color;
  return element("span", {}, swatch(fill), label);
}

function stageButton(chart: Chart, stage: Stage): HTMLElement {
  const title = `${stage.name}\nClick to hide or show it, Shift+click to show it alone.`;
  const node = element("button", { type: "button", title }, swatch(stage.color), shortened(stage.name, 48));
  node.addEventListener("click", (event) => {
    const others = chart.run.stages.filter((other) => other !== stage).map((other) => other.name);
    chart.change({ hidden: event.shiftKey ? new Set(others) : toggled(chart.settings.hidden, stage.name) });
  });
  chart.onChange(() => node.setAttribute("aria-pressed", String(!chart.settings.hidden.has(stage.name))));
  return node;
}

export function legend(chart: Chart): HTMLElement {
  const showAll = button("Show all", () => chart.change({ hidden: new Set() }), { class: "link" });
  chart.onChange(() => (showAll.hidden = chart.settings.hidden.size === 0));
  const stages = element(
    "div",
    { class: "stages" },
    ...chart.run.stages.map((stage) => stageButton(chart, stage)),
    showAll,
  );
  const key = element("div", { class: "key muted" });
  const ofPath = pathKey(chart.run).map(pathKeyItem);
  chart.onChange(() => ofPath.forEach((item) => (item.hidden = !chart.settings.showsPath)));
  const fillKey = () =>
    key.replaceChildren(...ofPath, "Inside a bar:", ...activityKey(chart.run, currentTheme()).map(keyItem));
  fillKey();
  onThemeChange(fillKey);
  return element("div", { class: "legend", role: "group", "aria-label": "Legend" }, stages, key);
}
