// The selected op: every value's statistics, with the baseline's below them.
import { button, type Content, element } from "@report/dom";
import { counted, integer } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import type { Figure, Op, Side, Value } from "./data";
import type { Explorer } from "./explorer";
import { errorText, statusLabel } from "./words";

const STATISTICS = ["Max", "Min", "Mean", "Norm"];
const NEIGHBOURS = 15;

const numberCell = (content: Content) => element("td", { class: "number" }, content);

function statistic(text: Figure | undefined): Content {
  if (!text) return "";
  return Number.isFinite(Number(text))
    ? text
    : element("b", { class: "not-finite" }, text.replace(/-?nan/, "NaN"));
}

function sideCells([text, ...statistics]: NonNullable<Side>): HTMLElement[] {
  return [element("td", {}, text), ...STATISTICS.map((_, i) => numberCell(statistic(statistics[i])))];
}

/** The errors of Max, Min and Mean, relative to the baseline's largest magnitude. Norm's has its own column. */
function errorRow([, ...run]: NonNullable<Side>, [, ...baseline]: NonNullable<Side>): HTMLElement {
  const number = (text: Figure | undefined) => (text ? Number(text) : NaN);
  const magnitude = Math.max(Math.abs(number(baseline[0])), Math.abs(number(baseline[1])));
  const cells = STATISTICS.map((name, i) => {
    if (name === "Norm") return numberCell("");
    const error = Math.abs(number(run[i]) - number(baseline[i])) / (magnitude === 0 ? 1 : magnitude);
    return numberCell(Number.isFinite(error) ? errorText(error) : "");
  });
  return element(
    "tr",
    { class: "muted" },
    element("td"),
    element("td", {}, "error"),
    ...cells,
    numberCell(""),
  );
}

function valueRows([name, run, baseline, error, isGarbage, isCulprit]: Value): HTMLElement {
  const body = element("tbody", { class: isCulprit ? "culprit" : isGarbage ? "muted" : "" });
  const own = run ?? baseline;
  const verdict = isGarbage ? "ignored" : error === null ? "" : errorText(Number(error));
  if (own) body.append(element("tr", {}, element("td", {}, name), ...sideCells(own), numberCell(verdict)));
  if (isGarbage) body.title = "Uninitialised memory, or a buffer that the op overwrites";
  if (run && baseline && String(run) !== String(baseline)) {
    body.append(
      element(
        "tr",
        { class: "baseline" },
        element("td", {}, "baseline"),
        ...sideCells(baseline),
        numberCell(""),
      ),
    );
    if (error !== null) body.append(errorRow(run, baseline));
  }
  return body;
}

function describeOp(explorer: Explorer, op: Op): HTMLElement[] {
  const zoom = () => {
    startHistoryEntry();
    explorer.plot.show(op.index - NEIGHBOURS, op.index + NEIGHBOURS);
    explorer.change({ filter: "all", search: "" });
  };
  const titles = [...STATISTICS, explorer.plot.dump.isCompared ? "Error" : ""];
  const heading = element(
    "tr",
    {},
    ...["Value", "Type"].map((title) => element("th", {}, title)),
    ...titles.map((title) => element("th", { class: "number" }, title)),
  );
  const notes = [
    op.reason && `${op.reason}.`,
    op.baselineName && `The baseline calls it ${op.baselineName}.`,
    op.valuesLeftOut > 0 && `Checked, but not shown: ${counted(op.valuesLeftOut, "more value")}.`,
  ].filter(Boolean);
  const place = ` · op ${integer(op.index)} · `;
  return [
    element("h3", {}, op.name),
    element("div", {}, statusLabel(op.status), place, button("Show its neighbours", zoom, { class: "link" })),
    element("p", {}, notes.join(" ")),
    element(
      "div",
      { class: "table" },
      element("table", {}, element("thead", {}, heading), ...op.values.map(valueRows)),
    ),
  ];
}

export function opPanel(explorer: Explorer): HTMLElement {
  const steps = [button("Previous op", () => explorer.step(-1)), button("Next op", () => explorer.step(1))];
  const content = element("div");
  explorer.onChange((change) => {
    if (change === "view") return;
    const { selected } = explorer;
    const hint = element("p", { class: "muted" }, "Click an op in the chart or the table to see its values.");
    content.replaceChildren(...(selected ? describeOp(explorer, selected) : [hint]));
    for (const step of steps) step.disabled = !selected;
  });
  return element(
    "section",
    { class: "op", "aria-label": "Selected op" },
    element("div", { class: "toolbar" }, ...steps),
    content,
  );
}
