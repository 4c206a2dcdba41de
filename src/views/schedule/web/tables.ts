import { toggled } from "@report/collections";
import { button, element, swatch } from "@report/dom";
import { duration, percent, shortened, signedPercent } from "@report/format";
import { type Column, countColumn, sortableTable, timeColumn } from "@report/table";
import { titled } from "@report/table_parts";
import type { Chart } from "./chart";
import { PHASE_COLORS } from "./colors";
import { type Bubbled, type Iteration, KINDS, PHASES, type Rank, type Run, typicalOf } from "./data";
import { capitalized, memoryText, pct, precise, shapeText } from "./words";

interface Figures {
  run: Run;
  iteration: Iteration;
  of: Bubbled;
}

function bubbleColumns<Row extends Figures>(): Column<Row>[] {
  const phase = (name: string, i: number): Column<Row> => ({
    title: capitalized(name),
    value: ({ of, iteration }) => of.bubble[i] / Math.max(1, iteration.time),
    cell: ({ of, iteration }) =>
      element(
        "span",
        { class: "phase", title: duration(of.bubble[i]) },
        percent(of.bubble[i], iteration.time),
        swatch(PHASE_COLORS[i]),
      ),
    isNumber: true,
  });
  return [
    { title: "Bubble", value: ({ of }) => of.bubblePct, cell: ({ of }) => pct(of.bubblePct), isNumber: true },
    ...PHASES.map(phase),
    {
      title: "Memory",
      value: ({ of }) => of.memory,
      cell: ({ of, run }) => memoryText(of.memory, run),
      isNumber: true,
    },
  ];
}

function runName(chart: Chart, run: Run): HTMLElement {
  const { name, source } = run;
  const show = button(shortened(name, 60), () => chart.goTo({ run: name, rank: null }), {
    class: "link",
    title: `${source}: ${shapeText(run)}`,
  });
  const label = element("span", { class: "run-name" }, show);
  if (chart.schedule.runs.length === 1) return label;
  const box = element("input", { type: "checkbox", "aria-label": `Show ${name}`, value: name });
  box.checked = !chart.settings.hidden.has(name);
  box.addEventListener("change", () => chart.change({ hidden: toggled(chart.settings.hidden, name) }));
  label.prepend(box);
  return label;
}

function hasBusiestRank({ run, iteration }: Figures): boolean {
  return (
    run.isJudged && !(run.busiestExcessPct === 0 && iteration.isEvenlyBusy && iteration.ranks.length > 1)
  );
}

function busiestText(figures: Figures): string {
  const { run } = figures;
  if (!hasBusiestRank(figures)) return run.isJudged ? "all equal" : "–";
  return `rank ${run.busiestRank}, ${signedPercent(run.busiestExcessPct, 100)}`;
}

export function runTable(chart: Chart): HTMLElement {
  const { runs, fastest } = chart.schedule;
  const against: Column<Figures> = {
    title: "Against fastest",
    value: ({ run }) => run.relativeTime,
    cell: ({ run }) =>
      run === runs[fastest] ? element("b", {}, "fastest") : signedPercent((run.relativeTime ?? 1) - 1, 1),
    isNumber: true,
  };
  const columns: Column<Figures>[] = [
    { title: "Run", value: ({ run }) => run.name, cell: ({ run }) => runName(chart, run) },
    {
      title: "Schedule",
      value: ({ run }) =>
        [run.schedule, run.isMeasured ? "measured" : "simulated"].filter(Boolean).join(", "),
    },
    {
      title: "Size",
      value: ({ run }) =>
        `pp ${run.stages}${run.chunks > 1 ? `, vpp ${run.chunks}` : ""}, ${run.microBatches} mb`,
    },
    {
      ...timeColumn("Time", ({ iteration }) => iteration.time),
      cell: ({ iteration }) => precise(iteration.time),
    },
    ...(runs.length > 1 ? [against] : []),
    ...bubbleColumns(),
    {
      title: "Busiest stage",
      value: busiestText,
      cell(row) {
        const { name, busiestRank } = row.run;
        const show = () => chart.goTo({ run: name, rank: busiestRank });
        return hasBusiestRank(row) ? button(busiestText(row), show, { class: "link" }) : busiestText(row);
      },
    },
  ];
  const rows = runs.map((run) => ({ run, iteration: typicalOf(run), of: typicalOf(run) }));
  const table = sortableTable(columns, rows, { name: "runs" });
  table.classList.add("runs");
  chart.onSettings(() => {
    for (const box of table.querySelectorAll("input")) box.checked = !chart.settings.hidden.has(box.value);
  });
  const typical = runs.some((run) => run.iterations.length > 1)
    ? "each by its iteration of median time; "
    : "";
  return titled("Runs", `${typical}bubbles are means over the ranks shown`, table);
}

/** Follows the chart: the ranks of the iterations that it shows. */
export function rankTable(chart: Chart): HTMLElement {
  type Row = Figures & { of: Rank };
  const { runs } = chart.schedule;
  const kinds = runs.some((run) => run.splitsBackward) ? KINDS : KINDS.slice(0, -1);
  const columns: Column<Row>[] = [
    { title: "Run", value: ({ run }) => shortened(run.name, 60) },
    ...(runs.some((run) => run.isMeasured)
      ? [countColumn<Row>("Iteration", ({ iteration }) => iteration.number)]
      : []),
    {
      ...countColumn<Row>("Rank", ({ of }) => of.rank),
      cell: ({ run, iteration, of: { rank } }) =>
        button(`rank ${rank}`, () => chart.goTo({ run: run.name, rank }, {}, iteration), { class: "link" }),
    },
    ...kinds.map((kind, i) => timeColumn<Row>(capitalized(kind), ({ of }) => of.work[i] || null)),
    timeColumn("Busy", ({ of }) => of.busy),
    ...bubbleColumns(),
  ];
  const node = element("div", { class: "ranks" });
  let known = "";
  chart.onSettings(() => {
    const { panels } = chart.layout;
    const { marked } = chart.settings;
    const key = JSON.stringify([marked, panels.map(({ iteration }) => iteration.block)]);
    if (key === known) return;
    known = key;
    const rows = panels.flatMap(({ run, iteration }) =>
      iteration.ranks.map((of) => ({ run, iteration, of })),
    );
    const selected = rows.find(({ run, of }) => run.name === marked?.run && of.rank === marked.rank);
    node.replaceChildren(sortableTable(columns, rows, { name: "ranks", selected }));
  });
  return titled("Ranks", "in the iterations that the chart shows; ops that overlap count once as busy", node);
}
