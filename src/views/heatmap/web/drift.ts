// How balance and routing move from step to step.
import { prepareCanvas, textWidth } from "@report/canvas";
import { groupBy } from "@report/collections";
import { type Content, element } from "@report/dom";
import { percent, shortened } from "@report/format";
import { currentTheme } from "@report/theme";
import { niceStep } from "@report/ticks";
import type { Chart } from "./chart";
import { mostDrifted, showLayer } from "./evidence";
import type { Group } from "./run";
import { note, numberColumn, roleColumn, table } from "./tables";
import { figure } from "./words";

const [WIDTH, HEIGHT] = [320, 130];
const PLOT = { left: 48, right: WIDTH - 18, top: 8, bottom: HEIGHT - 22 };

interface Trend {
  title: string;
  value: (group: Group) => number | undefined;
  text: (value: number) => string;
}

const shareText = (share: number) => percent(share, 1);
const TRENDS: Trend[] = [
  { title: "mean MaxVio", value: (group) => group.meanMaxVio, text: figure },
  { title: "mean drift", value: (group) => group.drift?.mean, text: shareText },
];

/** `groups` are one role's, in order of step. `most` is the same for all roles, so that they compare. */
function trendCanvas(groups: Group[], trend: Trend, most: number): HTMLCanvasElement {
  const theme = currentTheme();
  const canvas = element("canvas", { role: "img", "aria-label": `${trend.title} by step` });
  const context = prepareCanvas(canvas, WIDTH, HEIGHT, devicePixelRatio);
  const stepOf = (group: Group) => group.sum.step ?? 0;
  const [first, last] = [stepOf(groups[0]), stepOf(groups[groups.length - 1])];
  const tick = niceStep(Math.max(most, 0.03) / 3);
  const ticks = Math.max(1, Math.ceil(most / tick));
  const x = (step: number) =>
    PLOT.left + 8 + ((PLOT.right - PLOT.left - 8) * (step - first)) / (last - first);
  const y = (value: number) => PLOT.bottom - ((PLOT.bottom - PLOT.top) * value) / (ticks * tick);

  context.textAlign = "right";
  for (let i = 0; i <= ticks; i++) {
    context.fillStyle = i ? theme.grid : theme.line;
    context.fillRect(PLOT.left, Math.round(y(i * tick)), WIDTH - PLOT.left, 1);
    context.fillStyle = theme.muted;
    context.fillText(trend.text(i * tick), PLOT.left - 6, y(i * tick) + 1);
  }
  context.textAlign = "center";
  let taken = -Infinity;
  for (const step of groups.map(stepOf)) {
    const half = textWidth(context, String(step)) / 2 + 6;
    if (x(step) - half < taken) continue;
    context.fillText(String(step), x(step), HEIGHT - 9);
    taken = x(step) + half;
  }

  context.fillStyle = context.strokeStyle = theme.accent;
  context.lineWidth = 1.5;
  for (const group of groups) {
    const value = trend.value(group);
    if (value === undefined) continue;
    context.lineTo(x(stepOf(group)), y(value));
    context.fillRect(x(stepOf(group)) - 2, y(value) - 2, 4, 4);
  }
  context.stroke();
  return canvas;
}

function trendFigures(groups: Group[]): HTMLElement[] {
  const roles = [...groupBy(groups, (group) => group.sum.role)].filter(([, own]) =>
    own.some(({ drift }) => drift),
  );
  return TRENDS.flatMap((trend) => {
    const most = groups.reduce((largest, group) => Math.max(largest, trend.value(group) ?? 0), 0);
    return roles.map(([role, own]) => {
      const caption = element(
        "figcaption",
        {},
        element("strong", {}, trend.title),
        ` of ${shortened(role, 28)}`,
      );
      return element("figure", {}, caption, trendCanvas(own, trend, most));
    });
  });
}

export function driftPanel(chart: Chart): Content[] {
  const { run } = chart;
  const show = (group: Group) => showLayer(chart, mostDrifted(run, group), { measure: "change" });
  const columns = [
    roleColumn((group: Group) => group.sum.role, show),
    numberColumn("From step", (group: Group) => group.drift?.from.sum.step ?? null),
    numberColumn("To step", (group: Group) => group.sum.step),
    numberColumn("Mean drift", (group: Group) => group.drift?.mean ?? null, shareText),
    numberColumn("Largest drift", (group: Group) => group.drift?.max ?? null, shareText),
    numberColumn("In layer", (group: Group) => mostDrifted(run, group)?.index ?? null),
  ];
  return [
    element(
      "div",
      { class: "trends" },
      ...trendFigures(run.groups.filter((group) => group.sum.step !== null)),
    ),
    note(
      "By step. A layer's drift is the share of its tokens that would have to change expert to match the previous step.",
    ),
    table(
      "drift",
      columns,
      run.groups.filter((group) => group.drift),
    ),
  ];
}
