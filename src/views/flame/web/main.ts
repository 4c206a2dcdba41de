import { startPage } from "@report/shell";
import "./flame.css";
import { element } from "@report/dom";
import { pointersSection } from "@report/findings";
import { counted, percent } from "@report/format";
import { onFragmentChange } from "@report/fragment";
import { saveWithLegend } from "@report/picture";
import { Chart } from "./chart";
import { readProfile } from "./data";
import { Explorer, FILTERS } from "./explorer";
import { functionTable } from "./function_table";
import { chartKey, colorKey, toolbar } from "./toolbar";
import { amount } from "./words";

function subtitle({ profile, whole, isCompared }: Explorer, everything: number): string {
  const part = `${amount(profile, whole.run)} of ${amount(profile, everything)} (${percent(whole.run, everything)})`;
  const baseline = isCompared
    ? `against a baseline of ${amount(profile, whole.baseline)}`
    : "not compared: the baseline has nothing under these filters";
  return [
    counted(profile.files, "file"),
    whole.run === everything ? amount(profile, everything) : part,
    ...(profile.isIdleOnly ? ["only while the device was idle"] : []),
    ...(profile.hasBaseline ? [baseline] : []),
  ].join(" · ");
}

/** They are of the whole input, so their evidence is shown without filters. */
function hotSpots(explorer: Explorer, showGraph: () => void): HTMLElement[] {
  const spots = explorer.profile.hotSpots.map((spot) => ({ ...spot, cost: null }));
  const evidenceOf = (index: number) => () => {
    const { kind, fn } = spots[index];
    const everything = { stage: null, rank: null, thread: null, search: null, zoom: null };
    explorer.set({
      ...everything,
      idle: kind === "idle_device" ? "only" : null,
      view: kind === "hot_path" ? null : "bottom-up",
      function: String(fn),
    });
    showGraph();
  };
  return spots.length > 0 ? [pointersSection("Hot spots", spots, { evidenceOf })] : [];
}

startPage(async (shell) => {
  const profile = await readProfile();
  const everything = profile.weights.run.self.reduce((sum, ticks) => sum + ticks, 0);
  const explorer = new Explorer(profile);
  explorer.follow(() => (shell.subtitle.textContent = subtitle(explorer, everything)), [...FILTERS, "idle"]);
  const chart = new Chart(explorer);
  const plot = element(
    "section",
    { "aria-label": "Chart" },
    toolbar(explorer, () => saveWithLegend(shell, chart.picture(), [colorKey(explorer)], "flame_view.png")),
    chart.node,
    chartKey(explorer),
  );
  const showGraph = () => plot.scrollIntoView({ block: "nearest" });
  shell.main.append(...hotSpots(explorer, showGraph), plot, functionTable(explorer, showGraph));
  chart.start();
  onFragmentChange(
    (key) => key !== "theme",
    () => explorer.restore(),
  );
});
