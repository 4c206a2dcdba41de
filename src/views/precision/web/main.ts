import { startPage } from "@report/shell";
import "./precision.css";
import { readJson } from "@report/blocks";
import { gestureHints } from "@report/controls";
import { element } from "@report/dom";
import { findingsSection } from "@report/findings";
import { counted } from "@report/format";
import { onFragmentChange } from "@report/fragment";
import { saveWithLegend } from "@report/picture";
import { bringIntoView } from "@report/place";
import { Chart } from "./chart";
import type { Dump, Overview } from "./data";
import { dumpTable } from "./dump_table";
import { Explorer, KEYS } from "./explorer";
import { opPanel } from "./op_panel";
import { opTable } from "./op_table";
import { chartKey, pictureNotes, statusesShown, toolbar } from "./toolbar";
import { MEASURES, STATUSES } from "./words";

const HINTS = [
  ["Zoom to", "Shift+drag"],
  ["Statistics", "click an op"],
  ["Search", "/, then Enter"],
];

function subtitle({ dumps, baseline }: Overview): string {
  const ops = dumps.reduce((sum, dump) => sum + dump.ops, 0);
  const counts = `${counted(dumps.length, "dump")} · ${counted(ops, "op")}`;
  return baseline === null ? counts : `${counts} · against ${baseline}`;
}

/** Dumps of two runs in one folder have the same step, stage and rank. Their first folders differ. */
function tellApart(dumps: Dump[]): void {
  if (new Set(dumps.map(({ label }) => label)).size === dumps.length) return;
  const folders = dumps.map(({ file }) => file.split("/"));
  const fork = folders[0].findIndex((name, depth) => folders.some((other) => other[depth] !== name));
  dumps.forEach((dump, i) => (dump.label = `${folders[i].at(fork) ?? ""}: ${dump.label}`));
}

function calmText({ baseline, gaps }: Overview): string {
  if (gaps.length > 0) return `No finding in what could be checked, but ${gaps.join("; ")}.`;
  return baseline === null
    ? "Every op's output is finite. Give baseline.path to compare the ops with another run's."
    : "Every op's output is finite, and no compared op diverges from the baseline.";
}

startPage(async (shell) => {
  const overview = await readJson<Overview>("overview");
  tellApart(overview.dumps);
  shell.subtitle.textContent = subtitle(overview);
  const explorer = new Explorer(overview);
  const chart = new Chart(explorer);
  const save = () => {
    const { dump, measure } = explorer.plot;
    const legend = statusesShown(explorer).map((status) => STATUSES[status]);
    const caption = element("span", {}, `${dump.label} · ${MEASURES[measure]}`);
    saveWithLegend(
      { ...shell, subtitle: caption },
      chart.picture(),
      [legend],
      "precision_view.png",
      pictureNotes(explorer),
    );
  };
  const plot = element(
    "section",
    { "aria-label": "Chart" },
    toolbar(explorer, save),
    chart.node,
    chartKey(explorer),
    gestureHints(HINTS),
  );
  const ops = opTable(explorer);
  const open = (dump: number, index?: number) => {
    void explorer.open(dump, index);
    // The op's values stand below the chart, and are part of the evidence.
    bringIntoView(plot, "start");
  };
  const evidenceOf = (finding: number) => () =>
    open(overview.evidence[finding].dump, overview.evidence[finding].index);
  shell.main.append(
    findingsSection(shell.findings, calmText(overview), { evidenceOf }),
    plot,
    element("div", { class: "panes" }, ops.node, opPanel(explorer)),
    ...(overview.dumps.length > 1 ? [dumpTable(explorer, open)] : []),
  );
  const restore = () => explorer.restore().then(ops.restoreRow);
  await restore();
  chart.start();
  onFragmentChange(
    (key) => [...KEYS, "row", "sort.ops"].includes(key),
    () => void restore(),
  );
});
