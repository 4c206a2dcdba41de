// What the colours mean, on the page and in a saved picture.
import { prepareCanvas } from "@report/canvas";
import { element } from "@report/dom";
import { shortened } from "@report/format";
import { type KeyEntry, PICTURE_SCALE, saveWithLegend } from "@report/picture";
import type { Shell } from "@report/shell";
import { currentTheme, onThemeChange } from "@report/theme";
import { memoryColors } from "../colors";
import { keyItems } from "../parts";
import type { Chart } from "./chart";
import { drawCurves } from "./draw_curves";
import { drawRows } from "./draw_rows";
import { momentName, refresher } from "./panels";
import { blocksText, filterTexts } from "./words";

const GAP = 12;

function entries(): KeyEntry[] {
  const { allocated, reserved, neverFreed, before } = memoryColors(currentTheme());
  const colors = { allocated, reserved, "never freed": neverFreed, "from before": before };
  return Object.entries(colors).map(([label, color]) => ({ label, color }));
}

function stageEntries({ capture }: Chart): KeyEntry[] {
  const stages = new Set(capture.spans.map(({ stage }) => capture.stages[stage]));
  return [...stages].map(({ name, color }) => ({ label: shortened(name, 48), color }));
}

export function legend(chart: Chart): HTMLElement {
  const node = element("div", { class: "key legend", role: "group", "aria-label": "Legend" });
  const fill = refresher(
    node,
    () => [chart.capture, document.documentElement.dataset.theme],
    () => [...keyItems(entries()), element("hr"), ...keyItems(stageEntries(chart))],
  );
  chart.onChange(fill);
  onThemeChange(fill);
  return node;
}

function pictureNotes(chart: Chart): string[] {
  const { capture, settings, scene } = chart;
  const filters = filterTexts(capture, settings);
  return [
    ...(filters.length > 0
      ? [`Filtered to ${blocksText(capture, scene.lanes.order.length)}: ${filters.join("; ")}.`]
      : []),
    `The dotted line marks the chosen moment, ${momentName(chart)}.`,
  ];
}

export function savePicture(shell: Shell, chart: Chart): void {
  const scene = { ...chart.scene, scale: PICTURE_SCALE };
  const [width, height] = [scene.left + scene.viewport.width, scene.curvesHeight + GAP + scene.rowsHeight];
  const context = prepareCanvas(element("canvas"), width, height, PICTURE_SCALE);
  drawCurves(context, scene);
  context.translate(0, scene.curvesHeight + GAP);
  drawRows(context, scene);
  saveWithLegend(
    shell,
    context,
    [entries(), stageEntries(chart)],
    chart.rank.file.replace(/\.html$/, ".png"),
    pictureNotes(chart),
  );
}
