// From a finding to the capture, the moment and the blocks that ../../findings.cpp chose for it.
import { element } from "@report/dom";
import { type Finding, findingsSection } from "@report/findings";
import { bringIntoView } from "@report/place";
import type { Fault } from "./capture";
import { type Chart, summaryOf } from "./chart";
import { NO_FILTERS, type Settings } from "./settings";
import { stepRanges } from "./steps";

function settingsFor(chart: Chart, { rule, capture }: Fault): Partial<Settings> {
  // From zero, the curves show the distance to the device's size, to the reserve, and to the peers.
  if (rule !== "leak") return { lifetime: "moment", scale: "zero" };
  const hasSite = summaryOf(chart.rank, capture).leaked.length > 0;
  return { lifetime: hasSite ? "leaked" : "kept", scale: "auto", rows: "start" };
}

async function showFault(chart: Chart, fault: Fault, top: HTMLElement): Promise<void> {
  const summary = summaryOf(chart.rank, fault.capture);
  const steps = [...stepRanges(summary).values()];
  const step = steps.find(({ start, end }) => start <= fault.time && fault.time <= end);
  const moment = fault.time === summary.peakTime ? null : fault.time;
  await chart.restore({
    capture: fault.capture,
    settings: {
      ...chart.settings,
      ...NO_FILTERS,
      rows: "shared",
      block: null,
      moment,
      ...settingsFor(chart, fault),
    },
    time: fault.rule === "outOfMemory" && steps.length > 1 && step ? step : null,
  });
  if (fault.rule === "leak") chart.selectFirst();
  bringIntoView(top, "start");
}

/** `topOf` gives the part of the page where a fault's evidence begins. */
export function faultsSection(
  chart: Chart,
  findings: Finding[],
  topOf: (fault: Fault) => HTMLElement,
): HTMLElement {
  const { faults } = chart.rank;
  return findingsSection(findings, "", {
    evidenceOf: (index) => () => void showFault(chart, faults[index], topOf(faults[index])),
    linksOf: (index) => [
      element("a", { href: `memory.html#finding=${faults[index].finding + 1}` }, "Compare all ranks"),
    ],
  });
}
