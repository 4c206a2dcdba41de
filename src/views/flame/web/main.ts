import { startPage } from "@report/shell";
import "./flame.css";
import { element, isTaken } from "@report/dom";
import { pointersSection } from "@report/findings";
import { onFragmentChange } from "@report/fragment";
import { saveWithLegend } from "@report/picture";
import { bringIntoView } from "@report/place";
import { Chart } from "./chart";
import { readProfile } from "./data";
import { Explorer, SCOPE } from "./explorer";
import { functionTable } from "./function_table";
import { jump, NO_ZOOM, showHotSpot } from "./jumps";
import { isFiltered, pictureNotes, subtitle } from "./scope";
import { matchText, searchBar } from "./search_bar";
import { chartKey, colorKey, toolbar } from "./toolbar";

/** With a baseline, the largest changes come first. */
function hotSpots(explorer: Explorer, showGraph: () => void): HTMLElement[] {
  const { hotSpots: spots, hasBaseline, change } = explorer.profile;
  if (spots.length === 0 && !hasBaseline) return [];
  const evidenceOf = (index: number) => () => {
    showHotSpot(explorer, spots[index]);
    showGraph();
  };
  const pointers = spots.map((spot) => ({ ...spot, cost: null }));
  const section = pointersSection(hasBaseline ? "Changes and hot spots" : "Hot spots", pointers, {
    evidenceOf,
  });
  const unfiltered = element("span", { class: "muted" }, "of the whole profile, without the filters");
  explorer.follow(() => (unfiltered.hidden = !isFiltered(explorer)), SCOPE);
  const heading = section.querySelector("h2");
  heading?.append(unfiltered);
  if (hasBaseline) heading?.after(element("p", { class: "change" }, change));
  return [section];
}

function followKeys(explorer: Explorer): void {
  addEventListener("keydown", (event) => {
    if (isTaken(event)) return;
    if (event.key === "0") jump(explorer, NO_ZOOM);
    if (event.key === "Escape") jump(explorer, { ...NO_ZOOM, search: null, function: null });
  });
}

startPage(async (shell) => {
  const profile = await readProfile();
  const everything = profile.weights.run.self.reduce((sum, ticks) => sum + ticks, 0);
  const explorer = new Explorer(profile);
  explorer.follow(() => (shell.subtitle.textContent = subtitle(explorer, everything)), SCOPE);
  const chart = new Chart(explorer);
  const save = () => {
    const notes = pictureNotes(explorer, matchText(explorer));
    saveWithLegend(shell, chart.picture(), [colorKey(explorer)], "flame_view.png", notes);
  };
  const plot = element(
    "section",
    { "aria-label": "Chart" },
    toolbar(explorer, save),
    searchBar(explorer),
    chart.node,
    chartKey(explorer),
  );
  const showGraph = () => {
    bringIntoView(plot);
    chart.node.focus({ preventScroll: true });
  };
  shell.main.append(...hotSpots(explorer, showGraph), plot, functionTable(explorer, showGraph));
  chart.start();
  followKeys(explorer);
  onFragmentChange(
    (key) => key !== "theme",
    () => {
      explorer.restore();
      chart.restoreRow();
    },
  );
});
