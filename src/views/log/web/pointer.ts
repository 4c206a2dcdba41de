// What is under the pointer, what the tooltip says of it, and what a click does.
import { clamp, largest } from "@report/collections";
import { type Content, element, isTaken } from "@report/dom";
import { percent, shortened } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import { attachNavigation, type Point } from "@report/navigation";
import { stageLabel } from "@report/table_parts";
import { withTheme } from "@report/theme";
import { type Tooltip, tooltipNote, tooltipTable, tooltipTitle } from "@report/tooltip";
import { LEFT } from "./axes";
import type { Bar } from "./bars";
import { type Chart, chosenMetric } from "./chart";
import type { Values } from "./columns";
import type { Flag, Layer, Run, Steps } from "./data";
import { timelineLink } from "./profiled";
import { withContext } from "./settings";
import { STEP } from "./state";
import { amount, figure, stepsName, time } from "./words";

const MOST_ROWS = 16;
const MOST_FLAGS = 4;

const overlap = (a: Steps, b: Steps) => a.first <= b.last && b.first <= a.last;

function barAt({ stack, state: { viewport } }: Chart, { x }: Point): Bar | undefined {
  if (!stack || x < 0 || x > viewport.width) return undefined;
  const index = Math.floor(viewport.timeAt(x) / STEP);
  // A clipped bar may be one pixel wide, and is what the reader is after.
  const isNear = ({ first, last }: Bar) => Math.abs(stack.x((first + last + 1) / 2) - x) < 2.5;
  const giant = largest([...stack.clipped].filter(isNear), ({ most }) => most);
  return giant ?? stack.bars.find(({ first, last }) => first <= index && index <= last);
}

function flagAt({ labels }: Chart, point: Point): Flag | undefined {
  return labels.find(
    ({ left, right, y }) => left <= point.x && point.x <= right && Math.abs(point.y - y) < 10,
  )?.flag;
}

function isProfiled(run: Run, bar: Bar): boolean {
  return bar.first === bar.last && run.flags.some((flag) => flag.kind === "profiled" && overlap(flag, bar));
}

function timerRows(layers: Layer[], bar: Bar): Content[][] {
  const least = Math.max(Number.MIN_VALUE, [...bar.parts].sort((a, b) => b - a).at(MOST_ROWS - 1) ?? 0);
  const rows = layers.flatMap(({ label, color }, i) =>
    bar.parts[i] < least
      ? []
      : [[stageLabel({ name: label, color }), time(bar.parts[i]), percent(bar.parts[i], bar.mean)]],
  );
  return rows.reverse(); // as they are stacked
}

function measureRow(name: string, values: Values, { first, last }: Steps): string[][] {
  const logged = values.subarray(first, last + 1).filter(Number.isFinite);
  return logged.length ? [[name, amount(logged.reduce((sum, value) => sum + value, 0) / logged.length)]] : [];
}

function metricRow({ samples, state }: Chart, bar: Bar): string[][] {
  const sample = samples.find((one) => overlap(one, bar));
  if (!sample) return [];
  const { count, mean, least, most } = sample;
  const spread =
    count > 1
      ? [[`in ${stepsName(state.run, sample).toLowerCase()}`, `${figure(least)} to ${figure(most)}`]]
      : [];
  return [[shortened(chosenMetric(state.settings), 50), figure(mean)], ...spread];
}

function barTooltip(chart: Chart, bar: Bar): Content[] {
  const { run } = chart.state;
  const layers = chart.stack?.layers ?? [];
  const isFolded = bar.last > bar.first;
  const total = `${time(bar.mean)}${isFolded ? " on average" : ""}`;
  const flags = run.flags.filter((flag) => overlap(flag, bar)).slice(0, MOST_FLAGS);
  const notes = [
    isFolded ? `The longest is step ${run.numbers[bar.longest]}, with ${time(bar.most)}.` : "",
    layers.length < run.layers.length ? "Only the timers that are drawn." : "",
    ...flags.map((flag) => `${stepsName(run, flag)}: ${flag.label}`),
    isProfiled(run, bar) ? "Click to open it in the timeline." : "",
  ];
  return [
    tooltipTitle(`${stepsName(run, bar)}: ${total}`),
    tooltipTable(timerRows(layers, bar)),
    tooltipTable([...measureRow("tokens", run.tokens, bar), ...metricRow(chart, bar)]),
    ...notes.filter(Boolean).map(tooltipNote),
  ];
}

function click(chart: Chart, point: Point): void {
  const { state } = chart;
  const [flag, bar] = [flagAt(chart, point), barAt(chart, point)];
  if (flag) {
    state.go({ marked: flag }, withContext(flag, state.run));
  } else if (bar && isProfiled(state.run, bar)) {
    location.href = withTheme(timelineLink(state.run, bar.first));
  } else if (bar && bar.last > bar.first) {
    const longest = { first: bar.longest, last: bar.longest };
    state.go({ marked: longest }, withContext(longest, state.run));
  }
}

/** Shift+drag shows a band, and zooms to it on release. */
function zoomBand({ node, state }: Chart): (from: Point, to: Point) => void {
  const band = element("div", { class: "zoom-band", hidden: "" });
  node.append(band);
  let edges: number[] = [];
  node.addEventListener("pointercancel", () => (band.hidden = true));
  node.addEventListener("pointerup", () => {
    if (band.hidden) return;
    band.hidden = true;
    startHistoryEntry();
    state.viewport.show({ start: state.viewport.timeAt(edges[0]), end: state.viewport.timeAt(edges[1]) });
    state.changed();
  });
  return (from, to) => {
    edges = [from.x, to.x].map((x) => clamp(x, 0, state.viewport.width)).sort((a, b) => a - b);
    band.hidden = false;
    band.style.left = `${LEFT + edges[0]}px`;
    band.style.width = `${edges[1] - edges[0]}px`;
  };
}

export function attachPointer(chart: Chart, tooltip: Tooltip): void {
  const { state, stackCanvas, curveCanvas } = chart;
  const pointOf = ({ clientX, clientY }: MouseEvent): Point => {
    const { left, top } = stackCanvas.getBoundingClientRect();
    return { x: clientX - left - LEFT, y: clientY - top - chart.top };
  };
  const navigable = {
    viewport: state.viewport,
    pointOf,
    viewportChanged: () => state.changed(),
    scrollRows: () => undefined,
    select: zoomBand(chart),
    click: (point: Point) => click(chart, point),
  };
  attachNavigation(stackCanvas, navigable, curveCanvas);
  const hover = (event: PointerEvent) => {
    const point = pointOf(event);
    const [flag, bar] = event.buttons ? [] : [flagAt(chart, point), barAt(chart, point)];
    stackCanvas.style.cursor = flag || (bar && isProfiled(state.run, bar)) ? "pointer" : "";
    if (flag)
      tooltip.show(
        [tooltipTitle(`${stepsName(state.run, flag)}: ${flag.label}`), tooltipNote("Click to zoom to it.")],
        event,
      );
    else if (bar) tooltip.show(barTooltip(chart, bar), event);
    else tooltip.hide();
  };
  for (const canvas of [stackCanvas, curveCanvas]) {
    canvas.addEventListener("pointermove", hover);
    canvas.addEventListener("pointerleave", () => tooltip.hide());
  }
  state.onChange(() => tooltip.hide());
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !isTaken(event)) state.change({ marked: null, timer: "" });
  });
}
