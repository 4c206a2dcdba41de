import { startPage } from "../common/shell";
import "./flame.css";
import { element } from "../common/dom";
import { counted, percent } from "../common/format";
import { onFragmentChange } from "../common/fragment";
import { Chart } from "./chart";
import { readProfile } from "./data";
import { Explorer, FILTERS } from "./explorer";
import { functionTable } from "./function_table";
import { chartKey, toolbar } from "./toolbar";
import { amount } from "./words";

function subtitle({ profile, whole }: Explorer, everything: number): string {
  const part = `${amount(profile, whole.run)} of ${amount(profile, everything)} (${percent(whole.run, everything)})`;
  return [
    counted(profile.files, "file"),
    whole.run === everything ? amount(profile, everything) : part,
    ...(profile.isIdleOnly ? ["only while the device was idle"] : []),
    ...(profile.hasBaseline ? [`against a baseline of ${amount(profile, whole.baseline)}`] : []),
  ].join(" · ");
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
    toolbar(explorer),
    chart.node,
    chartKey(explorer),
  );
  shell.main.append(
    plot,
    functionTable(explorer, () => plot.scrollIntoView({ block: "nearest" })),
  );
  chart.start();
  onFragmentChange(
    (key) => key !== "theme",
    () => explorer.restore(),
  );
});
