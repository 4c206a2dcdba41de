// Leads from a claim to its place in the chart, and back again.
import { largest } from "@report/collections";
import { button, type Content } from "@report/dom";
import { writeFragment, startHistoryEntry } from "@report/fragment";
import { bringIntoView } from "@report/place";
import type { Range } from "@report/viewport";
import type { Chart } from "./chart";
import type { Evidence } from "./diagnosis";
import { markedRows } from "./marked_rows";
import { type Run, type Span, stageAt } from "./run";
import { viewFragment } from "./settings";

export const MOST_READABLE_ROWS = 16;
const MARGIN_AROUND_STAGE = 0.08;
const MARGIN_AROUND_GAP = 0.5; // wide enough to show the stages on either side

export function scrollToChart(chart: Chart): void {
  bringIntoView(chart.node.parentElement);
}

/** Zooms and scrolls to the evidence and marks it, as a new entry of the history. `query` is searched for. */
export function showEvidence(chart: Chart, evidence: Evidence, query = ""): void {
  const { run } = chart;
  const { start, end } = evidence.time;
  const stage = evidence.stage === null ? undefined : stageAt(run, evidence.stage);
  const worker = evidence.worker === null ? undefined : run.workers[evidence.worker];
  writeFragment(viewFragment(chart.view));
  startHistoryEntry();
  const blamed = [...new Set([...(worker ? [worker.index] : []), ...(evidence.culprits ?? [])])];
  const workers = blamed.map((index) => run.workers[index].label);
  const marked = { time: { start, end }, stage: stage?.name ?? null, workers };
  // Readable rows would hide most of the ranks, if this is about all or about some that lie far apart.
  const areClose = worker !== undefined && Math.max(...blamed) - Math.min(...blamed) < MOST_READABLE_ROWS;
  chart.change({
    marked,
    query,
    within: [],
    match: null,
    measured: null,
    ...(areClose ? {} : { size: "fit" }),
  });
  chart.focus(
    { time: marked.time, stage, worker: areClose ? worker : undefined },
    (stage ?? worker) ? MARGIN_AROUND_STAGE : MARGIN_AROUND_GAP,
  );
  const rows = blamed.length > 1 ? markedRows(chart.scene) : [];
  chart.scrollTo(rows.at(0), rows.at(-1));
  scrollToChart(chart);
  chart.node.focus({ preventScroll: true });
  writeFragment(viewFragment(chart.view));
}

/** The same for the kernels of one call: it opens their worker, and frames all of that worker's rows. */
export async function showDeviceWork(chart: Chart, { time, stage, worker }: Evidence): Promise<void> {
  showEvidence(chart, { time, stage: null, worker });
  if (stage === null || worker === null) return;
  await chart.revealWork(time, stageAt(chart.run, stage), chart.run.workers[worker]);
  scrollToChart(chart);
  writeFragment(viewFragment(chart.view));
}

/** `find` runs on the click, for it may walk all spans. */
export function evidenceLink(
  chart: Chart,
  label: Content,
  title: string,
  find: () => Evidence | undefined,
  query = "",
): HTMLElement {
  const show = () => {
    const evidence = find();
    if (evidence) showEvidence(chart, evidence, query);
  };
  return button(label, show, { class: "link", title });
}

/** The largest of the chosen spans. */
export function spanEvidence(
  run: Run,
  isChosen: (span: Span) => boolean,
  size = (span: Span) => span.length,
): Evidence | undefined {
  const span = largest(run.spans.filter(isChosen), size);
  return span && { time: span, stage: span.stage.index, worker: span.worker.index };
}

/** The longest part of `time` in which no stage runs. */
export function longestPause(run: Run, time: Range): Range {
  const pauses: Range[] = [];
  let reach = time.start;
  for (const span of run.spans) {
    if (span.stage === run.stepRange || span.start >= time.end) continue;
    if (span.start > reach) pauses.push({ start: reach, end: span.start });
    reach = Math.max(reach, span.end);
  }
  if (reach < time.end) pauses.push({ start: reach, end: time.end });
  return largest(pauses, ({ start, end }) => end - start) ?? time;
}
