import { startPage } from "@report/shell";
import "./memory_rank.css";
import { readJson } from "@report/blocks";
import { bytes } from "@report/bytes";
import { gestureHints } from "@report/controls";
import { button, element } from "@report/dom";
import { counted, duration } from "@report/format";
import { fragmentWriter, onFragmentChange, readFragment } from "@report/fragment";
import { remark } from "@report/table_parts";
import type { PageName } from "../figures";
import { refusalTile, roomTiles, size, tile } from "../parts";
import { captureName, NO_TOTALS, pageName } from "../words";
import { type Capture, type Fault, type Rank, readCapture } from "./capture";
import { Chart, summaryOf } from "./chart";
import { faultsSection } from "./evidence";
import { growthSection } from "./growth";
import { legend, savePicture } from "./legend";
import { refresher, sidePanels } from "./panels";
import { attachPointer, jumpToMoment } from "./pointer";
import { parseView, viewFragment } from "./settings";
import { figures } from "./tables";
import { filterBar, toolbar } from "./toolbar";
import { omissions, stagesText } from "./words";

const HINTS = [
  ["Moment", "click, P"],
  ["Filter by time", "Shift+drag"],
  ["Select", "click, ↑ ↓"],
  ["Fit a block", "double-click, Enter"],
  ["Scroll", "wheel over the names"],
];

function navigation({ previous, next, role }: Rank): HTMLElement {
  const name = (page: PageName) => (page.role === role ? page.worker : pageName(page));
  const link = (page: PageName | null, before: string, after: string) =>
    page ? [element("a", { href: encodeURIComponent(page.file) }, before + name(page) + after)] : [];
  const all = element("a", { href: "memory.html" }, "All ranks");
  return element("nav", { "aria-label": "Ranks" }, all, ...link(previous, "← ", ""), ...link(next, "", " →"));
}

function subtitle(capture: Capture): string {
  const time = `${duration(capture.length)} from ${capture.origin}`;
  return [captureName(capture), counted(capture.allocationCount, "allocation"), time].join(" · ");
}

function headline(chart: Chart): HTMLElement[] {
  const { capture } = chart;
  const { peak, peakTime, peakReserved, reservedAtPeak, heldBefore, heldAfter, neverFreed } = capture;
  const stages = stagesText(capture, peakTime);
  const peakLabel = capture.isPeakLowerBound ? "Peak allocated, at least" : "Peak allocated";
  const before = tile("Held before the capture", size(heldBefore), `${bytes(heldAfter)} held at its end`);
  const when = `at ${duration(peakTime)}${stages && `, in ${stages}`}`;
  const unused = `${bytes(reservedAtPeak - peak)} unused at the peak`;
  const showRefusal = () => jumpToMoment(chart, capture.refusals[0].time);
  const showLive = button("Show what was live then", showRefusal, { class: "link" });
  const tiles = [
    tile(peakLabel, size(peak), capture.isPeakUntimed ? "at an unknown time" : when),
    ...(peakReserved === null ? [] : [tile("Peak reserved", size(peakReserved), unused)]),
    ...roomTiles(capture),
    ...(capture.refusals.length > 0 ? [refusalTile(capture.refusals, ". ", showLive)] : []),
    ...(peakReserved === null ? [] : [before]),
    tile("Never freed", size(neverFreed.bytes), `in ${counted(neverFreed.blocks, "block")}`),
  ];
  const caveats = [
    ...(capture.isIncomplete ? ["Part of this capture was lost, so its true peak may be higher."] : []),
    ...(peakReserved === null ? [NO_TOTALS] : []),
    ...omissions(capture),
  ];
  return [
    element("div", { class: "tiles" }, ...tiles),
    ...(caveats.length ? [remark(caveats.join(" "))] : []),
  ];
}

function keepInUrl(chart: Chart): void {
  const fragment = () => viewFragment(chart.view);
  chart.onChange(fragmentWriter(fragment));
  onFragmentChange(
    (key) => key in fragment(),
    () => void chart.restore(parseView(readFragment())),
  );
}

startPage(async (shell) => {
  const rank = await readJson<Rank>("rank");
  const view = parseView(readFragment());
  const chart = new Chart(rank, await readCapture(summaryOf(rank, view.capture), rank.stages), view.settings);

  const top = element("section", { "aria-label": "Headline" });
  const capture = () => [chart.capture];
  chart.onChange(refresher(top, capture, () => headline(chart)));
  chart.onChange(refresher(shell.subtitle, capture, () => [subtitle(chart.capture)]));
  const controls = toolbar(chart, () => savePicture(shell, chart));
  const curves = element("div", { class: "curves" }, chart.curves);
  chart.node.append(controls, legend(chart), curves, filterBar(chart), chart.scroller, gestureHints(HINTS));
  shell.subtitle.parentElement?.after(navigation(rank));
  const leak = rank.faults.find(({ rule }) => rule === "leak");
  const growth = leak ? [growthSection(chart, leak)] : [];
  const workspace = element(
    "section",
    { class: "workspace", "aria-label": "Memory over time" },
    chart.node,
    sidePanels(chart),
  );
  const topOf = (fault: Fault) => (fault === leak ? growth[0] : leak ? workspace : top);
  const findings = shell.findings.length > 0 ? [faultsSection(chart, shell.findings, topOf)] : [];
  shell.main.append(...findings, top, ...growth, workspace);
  await chart.restore(view);
  shell.main.append(figures(chart));
  attachPointer(chart);
  keepInUrl(chart);
  chart.changed(); // turns a link's stage or step into a time
});
