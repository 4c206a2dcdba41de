// Reads what ../outputs/overview_html.cpp writes.
import { readJson } from "@report/blocks";
import { groupBy, largest } from "@report/collections";
import { type Finding, findingTitle } from "@report/findings";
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

export interface Run {
  stages: Stage[];
  pages: PageFigures[];
  /** By id. */
  captures: Capture[];
  highest: Capture;
  workers: Worker[];
  /** For each finding, the indices of the pages that it is about. */
  subjects: number[][];
  /** By worker's name, the titles of the findings that name it. */
  tags: Map<string, string>;
}

interface RunData extends Pick<Run, "stages" | "subjects"> {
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

function tagsOf({ pages, subjects }: RunData, findings: Finding[]): Map<string, string> {
  const named = findings.flatMap((finding, i) =>
    subjects[i].slice(0, 1).map((page) => ({ worker: pages[page].worker, finding })),
  );
  const byWorker = [...groupBy(named, ({ worker }) => worker)];
  return new Map(
    byWorker.map(([worker, own]) => [worker, own.map(({ finding }) => findingTitle(finding)).join(", ")]),
  );
}

export async function readRun(findings: Finding[]): Promise<Run> {
  const data = await readJson<RunData>("run");
  const captures: Capture[] = [];
  for (const page of data.pages)
    for (const capture of page.captures) captures[capture.id] = { ...capture, page };
  const [workers, tags] = [workersOf(data, captures), tagsOf(data, findings)];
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
