import { bytes, signedBytes } from "@report/bytes";
import { groupBy, largest } from "@report/collections";
import { type Content, element } from "@report/dom";
import { percent, shortened } from "@report/format";
import { type Column, sortableTable } from "@report/table";
import { remark } from "@report/table_parts";
import type { StepPeak, Trend } from "./figures";
import { captureLink, faultUrl, refusalLink } from "./links";
import { growthColumn, levelBar, peakLevels, size, sizeColumn } from "./parts";
import { type Capture, highestPeak, type Peak, peakNames, type Run, type Worker } from "./run";
import { briefFrame, captureName, deviceName, pageName } from "./words";

const STEPS_SHOWN = 12;

/** Leaves out the columns that no row has a value for. */
function table<Row>(columns: Column<Row>[], rows: Row[], name: string, order?: string): HTMLElement {
  const filled = columns.filter((column) => rows.some((row) => column.value(row) !== null));
  return sortableTable(filled, rows, { name, order });
}

function heatCell(peak: Peak, highest: number, stage?: string): HTMLElement {
  const link = captureLink(peak.capture, bytes(peak.allocated), { stage });
  link.className = "heat";
  link.title = `${pageName(peak.capture.page)}, ${captureName(peak.capture)}`;
  if (peak.reserved) link.title += `: ${bytes(peak.reserved)} reserved`;
  link.style.background = `rgb(var(--allocated) / ${0.45 * (peak.allocated / Math.max(1, highest)) ** 3})`;
  return link;
}

/** Each of its faults leads to the evidence, on a page where it is worst if there is one. */
function workerCell(run: Run, { name }: Worker): Content {
  const own = run.faults.filter(({ page }) => run.pages[page].worker === name);
  const links = [...groupBy(own, ({ title }) => title)].flatMap(([title, faults]) => {
    const href = faultUrl(run, faults.find(({ isWorst }) => isWorst) ?? faults[0]);
    return [" ", element("a", { class: "culprit", href }, title)];
  });
  return element("span", {}, element("span", { class: "unbroken" }, name), ...links);
}

export function stageTable(run: Run): Content[] {
  const column = (title: string, peakOf: (worker: Worker) => Peak | undefined, stage?: string) => ({
    title,
    value: (worker: Worker) => peakOf(worker)?.allocated ?? null,
    cell(worker: Worker) {
      const peak = peakOf(worker);
      return peak ? heatCell(peak, run.highest.peak, stage) : "";
    },
    isNumber: true,
  });
  const columns: Column<Worker>[] = [
    { title: "Rank", value: ({ name }) => name, cell: (worker) => workerCell(run, worker) },
    column("Highest", highestPeak),
    ...peakNames(run).map((name) => column(shortened(name, 40), ({ peaks }) => peaks.get(name), name)),
  ];
  return [
    table(columns, run.workers, "stages", "-Highest"),
    remark("Peak allocated, over all steps and devices. A figure leads to its moment on the rank's page."),
  ];
}

function pageCell(capture: Capture): HTMLElement {
  const refusal = capture.refusals.length > 0 && refusalLink(capture, "out of memory");
  const flags = [refusal, capture.isIncomplete && "incomplete"];
  const badges = flags.flatMap((flag) => (flag ? [" ", element("span", { class: "badge" }, flag)] : []));
  return element("span", { class: "unbroken", title: capture.file }, captureLink(capture), ...badges);
}

function holderText({ largestHolder: holder, heldBeforeAtPeak, peak }: Capture): string | null {
  if (heldBeforeAtPeak > (holder?.bytes ?? 0))
    return `held before the capture (${percent(heldBeforeAtPeak, peak)})`;
  return (
    holder &&
    `${shortened(briefFrame(holder.name) || "unknown operator", 50)} (${percent(holder.bytes, peak)})`
  );
}

export function reservedTable({ captures }: Run): Content[] {
  const taken = ({ peak, peakReserved }: Capture) => Math.max(peak, peakReserved ?? 0);
  const whole = captures.reduce((most, capture) => Math.max(most, taken(capture), capture.capacity ?? 0), 0);
  const columns: Column<Capture>[] = [
    { title: "Page", value: ({ page }) => pageName(page), cell: pageCell },
    { title: "Step", value: ({ step }) => step, isNumber: true },
    {
      title: "Device",
      value: deviceName,
      cell: (row) => element("span", { class: "unbroken" }, deviceName(row)),
    },
    { title: "Peaks", value: (row) => -taken(row), cell: (row) => levelBar(peakLevels(row), whole) },
    sizeColumn("Allocated", ({ peak }) => peak),
    sizeColumn("Reserved", ({ peakReserved }) => peakReserved),
    sizeColumn("Unused", (row) => (row.peakReserved === null ? null : row.reservedAtPeak - row.peak)),
    sizeColumn("Left on the device", ({ room }) => room),
    sizeColumn("Held before", ({ heldBefore, peakReserved }) => (peakReserved === null ? null : heldBefore)),
    sizeColumn("Never freed", ({ neverFreedBytes }) => neverFreedBytes),
    { title: "Largest holder at the peak", value: holderText },
  ];
  return [
    table(columns, captures, "reserved", "-Allocated"),
    remark(
      "One row per capture and device. Unused is what was reserved but not allocated when allocation peaked.",
    ),
  ];
}

/** The steps of one device of a page. */
interface Series {
  capture: Capture;
  steps: StepPeak[];
  /** None if no two steps in a row end with the same stage. */
  trend?: Trend;
}

function stepSeries({ pages, captures }: Run): Series[] {
  return pages.flatMap(({ steps: all, trends }) =>
    [...groupBy(all, ({ device }) => device)]
      .filter(([, steps]) => steps.length > 1)
      .map(([device, steps]) => ({
        capture: captures[steps[0].capture],
        steps,
        trend: trends.find((trend) => trend.device === device),
      })),
  );
}

export function fastestGrowing(run: Run): (Trend & { capture: Capture }) | undefined {
  const trends = stepSeries(run).flatMap(({ capture, trend }) => (trend ? [{ ...trend, capture }] : []));
  return largest(trends, ({ growth }) => growth);
}

function stepColumn(run: Run, number: number): Column<Series> {
  const stepOf = ({ steps }: Series) => steps.find(({ step }) => step === number);
  const cell = (series: Series) => {
    const step = stepOf(series);
    if (!step) return "";
    const link = captureLink(run.captures[step.lastCapture], size(step.heldAfter), { step: number });
    if (step.growth === null) return link;
    const change = element("small", { class: step.growth > 0 ? "grows" : "muted" }, signedBytes(step.growth));
    return element("span", {}, link, " ", change);
  };
  return {
    title: `After step ${number}`,
    value: (row) => stepOf(row)?.heldAfter ?? null,
    cell,
    isNumber: true,
  };
}

export function growthTable(run: Run): Content[] {
  const series = stepSeries(run);
  if (series.length === 0) return [remark("Growth needs two or more steps of the same role and rank.")];
  const numbers = [...new Set(series.flatMap(({ steps }) => steps.map(({ step }) => step)))].sort(
    (a, b) => a - b,
  );
  const shown = numbers.filter((_, i) => i === 0 || i > numbers.length - STEPS_SHOWN);
  const columns: Column<Series>[] = [
    {
      title: "Page",
      value: ({ capture }) => pageName(capture.page),
      cell: ({ capture }) => pageCell(capture),
    },
    { title: "Device", value: ({ capture }) => deviceName(capture) },
    growthColumn("Growth", ({ trend }) => trend?.growth ?? null),
    growthColumn("Growth of the peak", ({ trend }) => trend?.peakGrowth ?? null),
    ...shown.map((number) => stepColumn(run, number)),
  ];
  const cut =
    shown.length < numbers.length ? " Each rank's page lists the steps that are left out here." : "";
  return [
    table(columns, series, "growth", "-Growth"),
    remark(
      "What is still allocated when a step ends. A step is compared with the one before it if both end with " +
        `the same stage, and Growth adds up those changes.${cut}`,
    ),
  ];
}

export function pageTable(run: Run): Content[] {
  const highest = run.pages.map(({ peakCapture }) => run.captures[peakCapture]);
  const columns: Column<Capture>[] = [
    { title: "Page", value: ({ page }) => pageName(page), cell: pageCell },
    sizeColumn("Peak allocated", ({ peak }) => peak),
    { title: "Reached in", value: ({ file }) => file },
  ];
  return [table(columns, highest, "pages")];
}
