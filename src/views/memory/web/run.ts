// Reads what ../outputs/overview_html.cpp writes.
import { readJson } from "@report/blocks";
import { groupBy, largest } from "@report/collections";
import type { CaptureFigures, Levels, PageFigures, Stage } from "./figures";

interface CaptureData extends CaptureFigures {
  largestHolder: { name: string; bytes: number } | null;
}

export interface Capture extends CaptureData {
  page: PageFigures;
}

/** A page's highest levels in a stage; or in its role, when it has no stages. */
export interface Peak extends Levels {
  name: string;
  capture: Capture;
}

/** One rank, over all its roles. */
export interface Worker {
  name: string;
  captures: Capture[];
  peaks: Map<string, Peak>;
}

/** One rule that one page breaks. */
export interface Fault {
  title: string;
  /** Indices into the pages, and into the findings. */
  page: number;
  finding: number;
  /** The finding describes the worst of each rule, and only counts the others. */
  isWorst: boolean;
}

export interface Run {
  stages: Stage[];
  pages: PageFigures[];
  /** By id. */
  captures: Capture[];
  highest: Capture;
  workers: Worker[];
  faults: Fault[];
  /** By worker's name, the titles of its faults. */
  tags: Map<string, string>;
}

interface RunData extends Pick<Run, "stages" | "faults"> {
  pages: (PageFigures & { captures: CaptureData[] })[];
  peakCapture: number;
}

function peaksOf(page: PageFigures, stages: Stage[], captures: Capture[]): Peak[] {
  const inStages = page.stagePeaks.map(({ stage, capture, allocated, reserved }) => ({
    name: stages[stage].name,
    capture: captures[capture],
    allocated,
    reserved,
  }));
  if (inStages.length > 0) return inStages;
  const capture = captures[page.peakCapture];
  const name = page.role || "whole capture";
  return [{ name, capture, allocated: capture.peak, reserved: capture.peakReserved ?? 0 }];
}

function workersOf({ pages, stages }: RunData, captures: Capture[]): Worker[] {
  const byRank = [...pages].sort(
    (a, b) => (a.replica ?? -1) - (b.replica ?? -1) || (a.rank ?? -1) - (b.rank ?? -1),
  );
  return [...groupBy(byRank, (page) => page.worker)].map(([name, own]) => {
    const peaks = own.flatMap((page) => peaksOf(page, stages, captures));
    peaks.sort((a, b) => a.allocated - b.allocated); // the highest of a name stays in the map
    return {
      name,
      captures: own.flatMap((page) => page.captures.map(({ id }) => captures[id])),
      peaks: new Map(peaks.map((peak) => [peak.name, peak])),
    };
  });
}

function tagsOf({ pages, faults }: RunData): Map<string, string> {
  const byWorker = [...groupBy(faults, ({ page }) => pages[page].worker)];
  return new Map(
    byWorker.map(([worker, own]) => [worker, [...new Set(own.map(({ title }) => title))].join(", ")]),
  );
}

export async function readRun(): Promise<Run> {
  const data = await readJson<RunData>("run");
  const captures: Capture[] = [];
  for (const page of data.pages)
    for (const capture of page.captures) captures[capture.id] = { ...capture, page };
  const [workers, tags] = [workersOf(data, captures), tagsOf(data)];
  return { ...data, captures, highest: captures[data.peakCapture], workers, tags };
}

/** Over all roles, steps and devices. */
export function highestPeak({ name, captures }: Worker): Peak {
  const capture = largest(captures, ({ peak }) => peak) ?? captures[0];
  const reserved = captures.reduce((most, { peakReserved }) => Math.max(most, peakReserved ?? 0), 0);
  return { name, capture, allocated: capture.peak, reserved };
}

/** The stages, then the roles that have none. */
export function peakNames({ stages, workers }: Run): string[] {
  const used = new Set(workers.flatMap(({ peaks }) => [...peaks.keys()]));
  return [...new Set([...stages.map(({ name }) => name).filter((name) => used.has(name)), ...used])];
}
