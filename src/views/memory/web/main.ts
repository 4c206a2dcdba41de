import { startPage } from "@report/shell";
import "./memory.css";
import { signedBytes } from "@report/bytes";
import { largest } from "@report/collections";
import { element } from "@report/dom";
import { findingsSection } from "@report/findings";
import { counted } from "@report/format";
import { remark } from "@report/table_parts";
import { tabs } from "@report/tabs";
import { captureLink, faultUrl, refusalLink } from "./links";
import { refusalTile, roomTiles, size, tile } from "./parts";
import { RankChart } from "./rank_chart";
import { type Capture, type Fault, readRun, type Run } from "./run";
import { fastestGrowing, growthTable, pageTable, reservedTable, stageTable } from "./tables";
import { NO_TOTALS } from "./words";

function subtitle({ workers, pages, captures }: Run): string {
  const steps = new Set(pages.flatMap((page) => page.steps.map(({ step }) => step))).size;
  const files = new Set(captures.map(({ file }) => file)).size;
  const parts = [
    counted(workers.length, "rank"),
    steps > 0 && counted(steps, "step"),
    counted(files, "capture"),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** One that ran out of memory comes before any that did not. */
function nearness({ refusals, capacity, room }: Capture): number {
  return (refusals.length > 0 ? 2 : 0) + (capacity && room !== null ? 1 - room / capacity : 0);
}

function tiles(run: Run): HTMLElement {
  const { highest, captures } = run;
  const node = element("div", { class: "tiles" });
  node.append(tile("Highest peak allocated", size(highest.peak), captureLink(highest)));
  const reserving = largest(captures, ({ peakReserved }) => peakReserved ?? 0);
  if (reserving?.peakReserved) {
    node.append(tile("Highest peak reserved", size(reserving.peakReserved), captureLink(reserving)));
  }
  const nearest = largest([highest, ...captures], nearness) ?? highest;
  node.append(...roomTiles(nearest).map((each) => withPlace(each, nearest)));
  const refused = captures.filter(({ page, refusals }) => page === nearest.page && refusals.length > 0);
  refused.sort((a, b) => (a.step ?? Infinity) - (b.step ?? Infinity) || a.id - b.id);
  const refusals = refused.flatMap((capture) => capture.refusals);
  if (refusals.length > 0) node.append(refusalTile(refusals, ": ", refusalLink(refused[0])));
  const growing = fastestGrowing(run);
  if (growing && growing.growth > 0) {
    const label = `Largest growth, over ${counted(growing.steps, "step")}`;
    node.append(tile(label, size(growing.growth, signedBytes), captureLink(growing.capture)));
  }
  return node;
}

function withPlace(node: HTMLElement, capture: Capture): HTMLElement {
  node.lastElementChild?.append(": ", captureLink(capture));
  return node;
}

/** A finding has several if one stage of one rank breaks several rules. */
function describedIn({ faults }: Run, index: number): Fault[] {
  return faults.filter(({ finding, isWorst }) => isWorst && finding === index);
}

startPage(async (shell) => {
  const run = await readRun();
  shell.subtitle.textContent = subtitle(run);
  const chart = new RankChart(run);
  const figures = [
    { key: "stages", title: "Peaks by stage", build: () => stageTable(run) },
    { key: "reserved", title: "Reserved against allocated", build: () => reservedTable(run) },
    { key: "growth", title: "Growth from step to step", build: () => growthTable(run) },
    { key: "pages", title: "Pages", build: () => pageTable(run) },
  ];
  const lacking = run.captures.filter(({ peakReserved }) => peakReserved === null).length;
  shell.main.append(
    findingsSection(shell.findings, "No finding about memory.", {
      evidenceOf: (index) => faultUrl(run, describedIn(run, index)[0]),
      linksOf: (index) =>
        describedIn(run, index)
          .slice(1)
          .map((fault) =>
            element("a", { href: faultUrl(run, fault) }, `Show the evidence for “${fault.title}”`),
          ),
    }),
    tiles(run),
    ...(lacking ? [remark(`In ${counted(lacking, "capture")}: ${NO_TOTALS}`)] : []),
    chart.node,
    tabs("Figures", figures, (key) => key.startsWith("sort.")),
  );
  chart.draw();
});
