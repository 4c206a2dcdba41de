import { startPage } from "../common/shell";
import "./precision.css";
import { readJson } from "../common/blocks";
import { gestureHints } from "../common/controls";
import { element } from "../common/dom";
import { findingsSection } from "../common/findings";
import { counted } from "../common/format";
import { onFragmentChange } from "../common/fragment";
import { Chart } from "./chart";
import type { Overview } from "./data";
import { Explorer } from "./explorer";
import { opPanel } from "./op_panel";
import { dumpTable, opTable } from "./tables";
import { chartKey, toolbar } from "./toolbar";

const HINTS = [
  ["Zoom to", "Shift+drag"],
  ["Statistics", "click an op"],
];

function subtitle({ dumps, baseline }: Overview): string {
  const ops = dumps.reduce((sum, dump) => sum + dump.ops, 0);
  const counts = `${counted(dumps.length, "dump")} · ${counted(ops, "op")}`;
  return baseline === null ? counts : `${counts} · against ${baseline}`;
}

function calmText({ baseline }: Overview): string {
  return baseline === null
    ? "Every op's output is finite. Give baseline.path to compare the ops with another run's."
    : "Every op's output is finite, and no compared op diverges from the baseline.";
}

startPage(async (shell) => {
  const overview = await readJson<Overview>("overview");
  shell.subtitle.textContent = subtitle(overview);
  const explorer = new Explorer(overview);
  const chart = new Chart(explorer);
  const plot = element(
    "section",
    { "aria-label": "Chart" },
    toolbar(explorer),
    chart.node,
    chartKey(explorer),
    gestureHints(HINTS),
  );
  const open = (dump: number, index?: number) => {
    void explorer.open(dump, index);
    plot.scrollIntoView({ block: "nearest" });
  };
  const evidenceOf = (finding: number) => () =>
    open(overview.evidence[finding].dump, overview.evidence[finding].index);
  shell.main.append(
    findingsSection(shell.findings, calmText(overview), evidenceOf),
    plot,
    element("div", { class: "panes" }, opTable(explorer), opPanel(explorer)),
    ...(overview.dumps.length > 1 ? [dumpTable(explorer, open)] : []),
  );
  await explorer.restore();
  chart.start();
  onFragmentChange(
    (key) => key !== "theme",
    () => void explorer.restore(),
  );
});
