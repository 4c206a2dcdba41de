// The mouse and the keyboard on the chart.
import { clamp } from "@report/collections";
import { type Content, isTaken } from "@report/dom";
import { integer, percent } from "@report/format";
import { Tooltip, tooltipNote, tooltipTable, tooltipTitle } from "@report/tooltip";
import type { Chart } from "./chart";
import { AXIS_HEIGHT, cellAt } from "./layout";
import { isSum, type Layer, previousLayer, ratioOf } from "./run";
import type { Cell } from "./settings";
import { blankText, changeText, figure, layerName, ratioText } from "./words";

const MOVES: Partial<Record<string, [number, number]>> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

function changeRows({ layer, expert }: Cell): string[][] {
  const before = previousLayer(layer);
  if (!before) return [];
  const [now, then] = [ratioOf(layer, expert), ratioOf(before, expert)];
  return [[`Since step ${before.band.step ?? ""}`, `${changeText(now - then)}, from ${ratioText(then)}`]];
}

function layerRows({ band, index, maxVio, hottest, dead, calls, firstCall }: Layer): string[][] {
  const rows = [["Layer's MaxVio", `${figure(maxVio)}${maxVio > 0 ? `, at expert ${hottest}` : ""}`]];
  if (dead > 0) rows.push(["Experts without a token", integer(dead)]);
  const imbalance = band.group.layerRankImbalance.at(index);
  if (isSum(band) && imbalance !== undefined) rows.push(["Imbalance between ranks", figure(imbalance)]);
  if (calls > 0) rows.push(["Grouped matmuls", `${calls}, from call ${firstCall}`]);
  return rows;
}

function cellTooltip(cell: Cell): Content[] {
  const { layer, expert } = cell;
  if (layer.isLost) return [tooltipTitle(layerName(layer)), tooltipNote(blankText(layer))];
  const load = layer.loads[expert];
  return [
    tooltipTitle(`Expert ${expert}`),
    tooltipNote(layerName(layer)),
    tooltipTable([
      ["Tokens", `${integer(load)} of ${integer(layer.tokens)} (${percent(load, layer.tokens)})`],
      ["Ratio to the mean", ratioText(ratioOf(layer, expert))],
      ...changeRows(cell),
      ...layerRows(layer),
    ]),
    ...(layer.band.source ? [tooltipNote(layer.band.source)] : []),
  ];
}

function movePin(chart: Chart, event: KeyboardEvent): void {
  const move = MOVES[event.key];
  const { pinned } = chart;
  if (!move || !pinned || isTaken(event)) return;
  event.preventDefault();
  const { layers } = chart.scene.layout;
  const layer = layers[clamp(layers.indexOf(pinned.layer) + move[0], 0, layers.length - 1)];
  chart.pin({ layer, expert: clamp(pinned.expert + move[1], 0, layer.loads.length - 1) });
}

/** `bars` shows the pinned layer, with its experts below the chart's. */
export function attachPointer(chart: Chart, bars: HTMLCanvasElement): void {
  const tooltip = new Tooltip();
  const show = (cell: Cell | undefined, event?: MouseEvent) => {
    chart.hover(cell);
    if (cell && event) tooltip.show(cellTooltip(cell), event);
    else tooltip.hide();
  };
  const cellUnder = (canvas: HTMLCanvasElement, event: MouseEvent) => {
    const { layout, scale, scroll } = chart.scene;
    const box = canvas.getBoundingClientRect();
    // A canvas is painted on whole pixels, wherever the text above it ends.
    const [left, top] = [Math.round(box.left), Math.round(box.top)];
    const [x, y] = [Math.floor(event.clientX - left), Math.floor(event.clientY - top) - AXIS_HEIGHT];
    if (canvas !== bars) return y < 0 ? undefined : cellAt(layout, scale, x, y + scroll);
    const onlyPinned = { ...layout, layers: chart.pinned ? [chart.pinned.layer] : [], tops: [0] };
    return cellAt(onlyPinned, { ...scale, measure: "tokens" }, x, 0);
  };
  for (const canvas of [chart.canvas, bars]) {
    canvas.addEventListener("mousemove", (event) => show(cellUnder(canvas, event), event));
    canvas.addEventListener("mouseleave", () => show(undefined));
    canvas.addEventListener("click", (event) => {
      const cell = cellUnder(canvas, event);
      if (cell) chart.pin(cell);
    });
  }
  addEventListener("scroll", () => show(undefined), { capture: true });
  chart.node.addEventListener("keydown", (event) => movePin(chart, event));
}
