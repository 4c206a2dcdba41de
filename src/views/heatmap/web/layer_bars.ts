// The pinned layer as bars, each below its expert's column: length is easier to compare than colour.
import { type Context, prepareCanvas } from "@report/canvas";
import { button, element } from "@report/dom";
import { integer } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import type { Chart } from "./chart";
import { drawExpertNumbers } from "./draw_chart";
import { AXIS_HEIGHT } from "./layout";
import type { Scene } from "./scene";
import type { Cell } from "./settings";
import { cellText, layerName } from "./words";

const TOP = 8;
const TALLEST = 64;
const BASE = TOP + TALLEST;

function drawBars(context: Context, scene: Scene, { layer, expert }: Cell): void {
  const { theme } = scene;
  const { left, right, cellWidth } = scene.layout;
  const most = layer.loads[layer.hottest];
  const lengthOf = (load: number) => (load > 0 ? Math.max(1, (TALLEST * load) / most) : 0);
  const drawBar = (index: number) => {
    const [from, to] = [index, index + 1].map((edge) => Math.floor(left + edge * cellWidth));
    const width = Math.max(1, to - from - (cellWidth >= 4 ? 1 : 0));
    context.fillRect(from, BASE, width, -lengthOf(layer.loads[index]));
  };
  context.fillStyle = theme.muted;
  context.globalAlpha = 0.5;
  layer.loads.forEach((_, index) => drawBar(index));
  context.fillRect(left, BASE, right - left, 1);
  context.globalAlpha = 1;
  context.fillStyle = theme.accent;
  drawBar(expert);

  const meanY = Math.round(BASE - lengthOf(layer.mean));
  context.fillStyle = theme.text;
  for (let x = left; x < right; x += 8) context.fillRect(x, meanY, Math.min(4, right - x), 1);
  drawExpertNumbers(context, scene, BASE + AXIS_HEIGHT / 2);
  context.textAlign = "right";
  const mean = layer.mean < 100 ? String(Number(layer.mean.toFixed(1))) : integer(Math.round(layer.mean));
  context.fillText(`mean ${mean}`, left - 6, meanY);
  if (meanY - TOP > 13) context.fillText(`max ${integer(most)}`, left - 6, TOP);
}

function caption(cell: Cell): HTMLElement[] {
  return [element("strong", {}, layerName(cell.layer)), element("span", {}, cellText(cell))];
}

export function layerBars(chart: Chart): { node: HTMLElement; canvas: HTMLCanvasElement } {
  const canvas = element("canvas", { role: "img", "aria-label": "Loads of the chosen layer" });
  canvas.style.height = `${BASE + AXIS_HEIGHT}px`;
  const words = element("span", { role: "status" });
  const follow = button(
    "Follow this layer",
    () => {
      startHistoryEntry();
      const { pinned } = chart;
      if (pinned)
        chart.change({ step: null, role: pinned.layer.band.role, layer: pinned.layer.index, pinned });
    },
    { class: "link", title: "Show only this layer, in every step" },
  );
  chart.onChange(() => {
    const { scene, pinned } = chart;
    const context = prepareCanvas(canvas, scene.layout.width, BASE + AXIS_HEIGHT, scene.pixelRatio);
    if (pinned && !pinned.layer.isLost) drawBars(context, scene, pinned);
    words.replaceChildren(...(pinned ? caption(pinned) : ["No layer passes these filters."]));
    follow.hidden = !pinned || chart.settings.layer !== null || chart.run.bands.length === 1;
  });
  const node = element(
    "div",
    { class: "layer-bars" },
    element("div", { class: "caption" }, words, follow),
    canvas,
  );
  return { node, canvas };
}
