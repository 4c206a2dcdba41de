import { type Context, prepareCanvas, textWidth } from "@report/canvas";
import { cssColor, textColorOn } from "@report/color";
import { button, element } from "@report/dom";
import type { Chart } from "./chart";
import { isSum } from "./run";
import { colorOf, type Scale, valueText } from "./scale";
import type { Scene } from "./scene";

export const COLOR_BAR = { width: 660, height: 24 };
const RAMP_WIDTH = 256;
const CAPTIONS = {
  ratio: "ratio to the mean",
  tokens: "tokens",
  change: "change of the ratio since the previous step",
};

/** Points out the colour of a balanced layer. */
function drawMeanTick(context: Context, scale: Scale, left: number, middle: number): void {
  const x = left + Math.round(RAMP_WIDTH / scale.high);
  const isNearEnd = x > left + RAMP_WIDTH - 24;
  context.fillStyle = textColorOn(colorOf(scale, 1));
  context.fillRect(x, middle - 6, 1, 12);
  context.fillText("1×", isNearEnd ? x - 21 : x + 3, middle + 1);
}

/** The ramp between its two ends' values, from (0, 0). */
export function drawColorBar(context: Context, { scale, theme }: Scene): void {
  const middle = COLOR_BAR.height / 2;
  const hasLowClip = scale.isClipped && scale.low < 0;
  const low = `${hasLowClip ? "≤ " : ""}${valueText(scale, scale.low)}`;
  const high = `${scale.isClipped ? "≥ " : ""}${valueText(scale, scale.high)}`;
  const lowStart = textWidth(context, CAPTIONS[scale.measure]) + 14;
  const left = Math.ceil(lowStart + textWidth(context, low) + 6);
  context.fillStyle = theme.muted;
  context.fillText(CAPTIONS[scale.measure], 0, middle + 1);
  context.fillStyle = theme.text;
  context.fillText(low, lowStart, middle + 1);
  context.fillText(high, left + RAMP_WIDTH + 6, middle + 1);
  context.fillStyle = theme.line;
  context.fillRect(left - 1, middle - 7, RAMP_WIDTH + 2, 14);
  scale.colors.forEach((color, level) => {
    const x = (RAMP_WIDTH * level) / scale.colors.length;
    context.fillStyle = cssColor(color);
    context.fillRect(left + x, middle - 6, RAMP_WIDTH - x, 12);
  });
  if (scale.measure === "ratio" && scale.high > 1) drawMeanTick(context, scale, left, middle);
}

export function caveat({ layout, pixelRatio }: Scene): string {
  if (layout.panels.some(({ band }) => isSum(band) && band.group.sumMixes)) {
    return "Each rank seems to number its own experts or layers, so a sum mixes several.";
  }
  const sharesPixels = Math.min(layout.rowHeight, layout.cellWidth) * pixelRatio < 1;
  return sharesPixels ? "Cells that share a pixel show the largest." : "";
}

export function legend(chart: Chart, save: () => void): HTMLElement {
  const canvas = element("canvas", { role: "img", "aria-label": "Colour bar" });
  canvas.style.height = `${COLOR_BAR.height}px`;
  const note = element("span", { class: "muted" });
  chart.onChange(() => {
    const { scene } = chart;
    drawColorBar(prepareCanvas(canvas, COLOR_BAR.width, COLOR_BAR.height, scene.pixelRatio), scene);
    note.textContent = caveat(scene);
  });
  return element("div", { class: "legend" }, canvas, note, button("Save PNG", save));
}
