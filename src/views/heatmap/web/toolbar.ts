import "@report/controls.css";
import { button, choice, element } from "@report/dom";
import { shortened } from "@report/format";
import type { Chart } from "./chart";
import { hasSums, layerNumbers, MEASURES, NO_FILTERS, RANGES, ROW_KINDS, ROW_SIZES } from "./settings";
import type { Settings } from "./settings";

type Filter = keyof typeof NO_FILTERS;

/** Choosing a rank switches to rows per rank, and choosing the sum clears the rank. */
function withConsequences(changes: Partial<Settings>): Partial<Settings> {
  if (changes.rows === "sum") return { ...changes, rank: null };
  return typeof changes.rank === "number" ? { ...changes, rows: "rank" } : changes;
}

function filter(chart: Chart, key: Filter, name: string, values: (number | string)[]): HTMLElement {
  const label = (value: number | string) =>
    key === "role" ? shortened(String(value) || "(none)", 40) : `${name} ${value}`;
  const options = [`All ${key}s`, ...values.map(label)].map((text) => element("option", {}, text));
  const node = element("select", { "aria-label": name, title: name }, ...options);
  node.hidden = values.length < 2;
  node.addEventListener("change", () => {
    chart.change(withConsequences({ [key]: node.selectedIndex ? values[node.selectedIndex - 1] : null }));
  });
  chart.onChange(() => (node.selectedIndex = 1 + values.findIndex((value) => value === chart.settings[key])));
  return node;
}

function setting(
  chart: Chart,
  key: "rows" | "measure" | "range" | "size",
  name: string,
  labels: Record<string, string>,
): HTMLElement {
  const node = choice(name, labels, (value) => chart.change(withConsequences({ [key]: value })));
  chart.onChange(() => (node.value = chart.settings[key]));
  return node;
}

export function toolbar(chart: Chart): HTMLElement {
  const { run } = chart;
  const hasDrift = run.groups.some((group) => group.drift);
  const clear = button("Clear filters", () => chart.change(NO_FILTERS));
  chart.onChange(() => {
    clear.disabled = Object.keys(NO_FILTERS).every((key) => chart.settings[key as Filter] === null);
  });
  const cluster = (...nodes: HTMLElement[]) => element("div", { class: "cluster" }, ...nodes);
  return element(
    "div",
    { class: "toolbar" },
    cluster(
      filter(chart, "step", "Step", run.steps),
      filter(chart, "role", "Role", run.roles),
      filter(chart, "rank", "Rank", run.ranks),
      filter(chart, "layer", "Layer", layerNumbers(run)),
      clear,
    ),
    cluster(
      ...(hasSums(run) ? [setting(chart, "rows", "Rows", ROW_KINDS)] : []),
      setting(
        chart,
        "measure",
        "Colour",
        hasDrift ? MEASURES : { ratio: MEASURES.ratio, tokens: MEASURES.tokens },
      ),
      setting(chart, "range", "Colour range", RANGES),
      setting(chart, "size", "Row size", ROW_SIZES),
    ),
  );
}
