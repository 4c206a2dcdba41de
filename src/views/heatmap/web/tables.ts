import { button, type Content, element } from "@report/dom";
import { counted, integer, shortened } from "@report/format";
import { type Column, countColumn, sortableTable } from "@report/table";
import type { Chart } from "./chart";
import { showGroup, showLayer, showPlace } from "./evidence";
import { type Band, type Group, type Layer, type Place, rankRatio } from "./run";
import { hasSums } from "./settings";
import { figure, ratioText } from "./words";

export function note(text: string): HTMLElement {
  return element("p", { class: "muted" }, text);
}

export function numberColumn<Row>(
  title: string,
  value: (row: Row) => number | null,
  text: (value: number) => string = String,
): Column<Row> {
  return { title, value, cell: (row) => text(value(row) ?? 0), isNumber: true };
}

/** The role, as the way into the chart. */
export function roleColumn<Row>(role: (row: Row) => string, show: (row: Row) => void): Column<Row> {
  const cell = (row: Row) =>
    button(shortened(role(row), 60) || "(none)", () => show(row), {
      class: "link",
      title: "Show in the heatmap",
    });
  return { title: "Role", value: role, cell };
}

/** Leaves out the columns in which no row has a value. */
export function table<Row>(name: string, columns: Column<Row>[], rows: Row[], order?: string): HTMLElement {
  const filled = columns.filter((column) => rows.some((row) => column.value(row) !== null));
  return sortableTable(filled, rows, { name, order });
}

export function groupTable(chart: Chart): Content[] {
  const { run } = chart;
  const ifRanks = (group: Group, value: number) => (group.busiestRank === null ? null : value);
  const columns = [
    numberColumn("Step", (group: Group) => group.sum.step),
    roleColumn(
      (group: Group) => group.sum.role,
      (group) => showGroup(chart, group),
    ),
    countColumn("Dumps", (group: Group) => group.bands.length),
    countColumn("Layers", (group: Group) => group.sum.layers.filter(({ isAbsent }) => !isAbsent).length),
    countColumn("Tokens", (group: Group) => group.sum.tokens),
    numberColumn("Mean MaxVio", (group: Group) => group.meanMaxVio, figure),
    numberColumn("Worst MaxVio", (group: Group) => group.sum.maxVio, figure),
    numberColumn("Imbalance between ranks", (group: Group) => ifRanks(group, group.rankImbalance), figure),
    numberColumn("Busiest rank", (group: Group) => (group.rankImbalance > 0 ? group.busiestRank : null)),
  ];
  const ranks =
    " Here the loads are summed over ranks, and the imbalance is the same figure for the ranks' tokens.";
  return [
    table("groups", columns, run.groups),
    note(`MaxVio is max / mean − 1 of a layer's loads.${hasSums(run) ? ranks : ""}`),
  ];
}

export function rankTable(chart: Chart): Content[] {
  const worstOf = (band: Band) => band.layers.reduce((a, b) => (b.maxVio > a.maxVio ? b : a));
  const columns = [
    numberColumn("Step", (band: Band) => band.step),
    roleColumn(
      (band: Band) => band.role,
      (band) => showLayer(chart, worstOf(band)),
    ),
    numberColumn("Rank", (band: Band) => band.rank),
    countColumn("Tokens", (band: Band) => band.tokens),
    numberColumn("Ratio to the mean rank", rankRatio, ratioText),
    numberColumn("Worst MaxVio", (band: Band) => band.maxVio, figure),
    { title: "Source", value: (band: Band) => band.source || null },
  ];
  return [table("ranks", columns, chart.run.bands)];
}

export function layerTable(chart: Chart): Content[] {
  const columns = [
    numberColumn("Step", (layer: Layer) => layer.band.step),
    roleColumn(
      (layer: Layer) => layer.band.role,
      (layer) => showLayer(chart, layer),
    ),
    numberColumn("Rank", (layer: Layer) => layer.band.rank),
    numberColumn("Layer", (layer: Layer) => layer.index),
    numberColumn("MaxVio", (layer: Layer) => layer.maxVio, figure),
    numberColumn("Hottest expert", (layer: Layer) => layer.hottest),
    countColumn("Its tokens", (layer: Layer) => layer.loads[layer.hottest]),
    countColumn("All tokens", (layer: Layer) => layer.tokens),
    countColumn("Experts without a token", (layer: Layer) => layer.dead),
  ];
  return [
    table(
      "layers",
      columns,
      chart.run.bands.flatMap((band) => band.layers.filter((layer) => !layer.isLost)),
      "-MaxVio",
    ),
  ];
}

function placeColumns(chart: Chart): Column<Place>[] {
  return [
    roleColumn(
      (place: Place) => place.role,
      (place) => showPlace(chart, place),
    ),
    numberColumn("Rank", (place: Place) => place.rank),
    numberColumn("Layer", (place: Place) => place.layer),
    numberColumn("Expert", (place: Place) => place.expert),
  ];
}

export function hottestTable(chart: Chart): Content[] {
  if (chart.run.hottest.length === 0) return [note("No expert stands out.")];
  const columns = [
    ...placeColumns(chart),
    countColumn("Tokens", (place: Place) => place.tokens),
    numberColumn("Ratio to the mean", (place: Place) => place.ratio, ratioText),
  ];
  return [
    table("hottest", columns, chart.run.hottest),
    note("Tokens are summed over all steps, and over ranks unless each has its own experts."),
  ];
}

export function deadTable(chart: Chart): Content[] {
  const { dead, deadExperts, deadUnknown } = chart.run;
  const doubt = "Where loads are missing or the layers are a guess, no expert is called dead.";
  if (deadExperts === 0) return [note(deadUnknown ? doubt : "Every expert got a token.")];
  const cut = deadExperts > dead.length ? ` These are the first ${integer(dead.length)}.` : "";
  return [
    table("dead", placeColumns(chart), dead),
    note(`${counted(deadExperts, "expert")} never got a token, counted once per role.${cut}`),
    ...(deadUnknown ? [note(doubt)] : []),
  ];
}
