// The tables of one run.
import { button, type Content, element } from "@report/dom";
import { percent, shortened, signedPercent } from "@report/format";
import { type Column, countColumn, sortableTable, withValues } from "@report/table";
import { remark, stageLabel, titled } from "@report/table_parts";
import { metricOf, type Run, type Share, type StageChange, type StageMean, type Timer } from "./data";
import { amount, time } from "./words";

/** Shows the timer at an index in the chart. */
type ShowTimer = (timer: number) => void;

export function secondsColumn<Row>(
  title: string,
  value: (row: Row) => number | null,
  hint?: string,
): Column<Row> {
  return { title, value, cell: (row) => time(value(row) ?? 0), isNumber: true, hint };
}

function shareBar(share: number, color: string): HTMLElement {
  const bar = element("span");
  bar.style.width = `${100 * share}%`;
  bar.style.background = color;
  return element("span", { class: "amount" }, bar);
}

export function hoursSection(run: Run, show: ShowTimer): HTMLElement[] {
  if (!(run.whole > 0)) return [];
  const layerOf = ({ timer }: Share) => (timer === null ? undefined : run.layers.at(timer));
  // A stage's mean says nothing of one of its several timers.
  const meanOf = (share: Share) => {
    const layer = layerOf(share);
    const isAlone = run.layers.filter(({ stage }) => stage === layer?.stage).length === 1;
    return isAlone ? run.stages.find(({ stage }) => stage === layer?.stage) : undefined;
  };
  const perToken = (share: Share) => {
    const seconds = meanOf(share)?.perToken ?? 0;
    return seconds >= 1e-9 ? seconds : null;
  };
  const name = (share: Share): Content => {
    const [layer, { timer }] = [layerOf(share), share];
    if (!layer || timer === null) return stageLabel({ name: share.name, color: "transparent" });
    return button(stageLabel({ name: layer.label, color: layer.color }), () => show(timer), {
      class: "link",
    });
  };
  const shareCell = (share: Share) => {
    const bar = shareBar(share.seconds / run.shares[0].seconds, layerOf(share)?.color ?? "var(--muted)");
    return element("span", {}, percent(share.seconds, run.whole), bar);
  };
  const columns: Column<Share>[] = [
    { title: "Timer", value: (share) => share.name, cell: name },
    secondsColumn("Total", ({ seconds }) => seconds),
    { title: "Share", value: ({ seconds }) => seconds, cell: shareCell, isNumber: true },
    secondsColumn("Per step", (share) => meanOf(share)?.perStep ?? null, "The mean, without warm-up"),
    secondsColumn("Per token", perToken),
  ];
  const table = sortableTable(withValues(columns, run.shares), run.shares, { name: "hours" });
  return [titled("Where the hours went", `${time(run.whole)} in all`, table)];
}

function placeOf({ use, parent }: Timer): string {
  if (use === "nested") return `inside ${parent}`;
  return use === "beside" ? "beside the others" : "a sum of others";
}

export function otherTimersSection(run: Run, show: ShowTimer): HTMLElement[] {
  const others = run.timers.slice(run.layers.length);
  if (others.length === 0) return [];
  const name = (timer: Timer): Content => {
    const label = shortened(timer.label, 60);
    const plot = () => show(run.timers.indexOf(timer));
    return metricOf(run, timer) ? button(label, plot, { class: "link", title: "Plot it" }) : label;
  };
  const columns: Column<Timer>[] = [
    { title: "Timer", value: (timer) => timer.name, cell: name },
    { title: "Lies", value: placeOf },
    countColumn("Steps", ({ count }) => count),
    secondsColumn("Total", ({ total }) => total),
    secondsColumn("Mean", ({ total, count }) => (count ? total / count : null)),
  ];
  const table = sortableTable(columns, others, { name: "timers", order: "-Total" });
  return [titled("Other timers", "not in the bars, where they would count twice", table)];
}

function changeColumn(title: string, figure: (mean: StageMean) => number | null): Column<StageChange> {
  const value = ({ baseline, current }: StageChange) => {
    const [was, now] = [baseline && figure(baseline), current && figure(current)];
    return was && now !== null ? now / was - 1 : null;
  };
  return { title, value, cell: (change) => signedPercent(value(change) ?? 0, 1), isNumber: true };
}

/** `lit` is the name of the highlighted timer, whose stage gets its row marked. */
export function comparisonSection(run: Run, lit: string, show: ShowTimer): HTMLElement[] {
  const { comparison, tokensPerStep, layers } = run;
  if (!comparison) return [];
  const { name, step, stages, baselineTokens } = comparison;
  const rows = [step, ...stages];
  const verdict = ({ regressed }: StageChange) => (regressed ? "regressed" : "");
  const columns: Column<StageChange>[] = [
    {
      title: "Stage",
      value: ({ stage }) => stage,
      cell(row) {
        if (row === step) return element("b", {}, row.stage);
        const timer = layers.findIndex(({ stage }) => stage === row.stage);
        return timer < 0 ? row.stage : button(row.stage, () => show(timer), { class: "link" });
      },
    },
    secondsColumn("Baseline", ({ baseline }) => baseline?.perStep ?? null),
    secondsColumn("This run", ({ current }) => current?.perStep ?? null),
    changeColumn("Per step", ({ perStep }) => perStep),
    changeColumn("Per token", ({ perToken }) => perToken),
  ];
  if (rows.some(verdict))
    columns.push({
      title: "Verdict",
      value: verdict,
      cell: (row) => element("b", { class: "bad" }, verdict(row)),
    });
  const tokens =
    baselineTokens && tokensPerStep
      ? [remark(`A step has ${amount(tokensPerStep)} tokens, and had ${amount(baselineTokens)}.`)]
      : [];
  const selected = stages.find(({ stage }) => stage === layers.find((layer) => layer.name === lit)?.stage);
  const table = sortableTable(withValues(columns, rows), rows, { name: "baseline", selected });
  return [titled("Against the baseline", name, table, ...tokens)];
}
