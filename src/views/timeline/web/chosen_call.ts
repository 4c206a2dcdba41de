// Leads the chart to one collective, and says below it what it shows.
import { button, type Content, element, swatch } from "@report/dom";
import { counted, duration, shortened } from "@report/format";
import { writeFragment, startHistoryEntry } from "@report/fragment";
import type { Chart } from "./chart";
import type { Call } from "./communication";
import { CALL_COLORS, markedCall, partRows } from "./draw_call";
import { MOST_READABLE_ROWS, scrollToChart } from "./evidence";
import { type Run, stageAt } from "./run";
import { viewFragment } from "./settings";

const MARGIN_AROUND_CALL = 0.25;

function zoomToCall(chart: Chart, call: Call): void {
  const { run } = chart;
  const time = { start: call.start, end: Math.max(call.end, call.start + 1) };
  const [first, last] = [call.parts[0].worker, call.parts[call.parts.length - 1].worker];
  chart.change({ marked: { time, stage: null, workers: [], call: call.index }, query: "", size: "fit" });
  chart.viewport.include(time);
  const stage = call.row.stage === null ? undefined : stageAt(run, call.row.stage);
  // A few neighbours get rows that can be read. Members that lie far apart are seen together only if all fit.
  const worker = last - first < MOST_READABLE_ROWS ? run.workers[first] : undefined;
  chart.focus({ time, stage, worker }, MARGIN_AROUND_CALL);
  const row = partRows(chart.scene, call).at(0)?.[1];
  if (row) chart.node.scrollTop = row.top - row.height;
}

/** As a new entry of the history. */
export function showCall(chart: Chart, call: Call): void {
  writeFragment(viewFragment(chart.view));
  startHistoryEntry();
  zoomToCall(chart, call);
  scrollToChart(chart);
  chart.node.focus({ preventScroll: true });
  writeFragment(viewFragment(chart.view));
}

function callWords(run: Run, call: Call): Content[] {
  const { row, step, last, parts } = call;
  const stage = row.stage === null || run.isPlain ? "" : ` in ${shortened(stageAt(run, row.stage).name, 40)}`;
  const name = `${row.kind}${stage}${step === null ? "" : `, step ${step}`}`;
  if (!row.isMatched) {
    const rank = run.workers[parts[0].worker].label;
    return [`${name}, unmatched, on ${rank}: ${duration(call.transfer)}, with any waiting`];
  }
  const waiting = [
    swatch(CALL_COLORS.wait),
    last === null
      ? "no waiting; "
      : `up to ${duration(call.longestWait)} of waiting for ${run.workers[last].label}; `,
  ];
  const caveat = row.isWhole ? "" : ", with any waiting for ranks that were not profiled";
  return [
    `${name}, on ${counted(parts.length, "rank")}: `,
    ...waiting,
    swatch(CALL_COLORS.transfer),
    `${duration(call.transfer)} of transfer${caveat}`,
  ];
}

/** Hidden unless a call is marked. It steps through the other calls of that one's row. */
export function callLine(chart: Chart): HTMLElement {
  const readout = element("output", { "aria-label": "Marked collective" });
  const place = element("span");
  let shown: Call | undefined;
  const stepper = (label: string, by: number) => {
    const step = () => {
      const calls = shown?.row.shown ?? [];
      if (shown) zoomToCall(chart, calls[(calls.indexOf(shown) + by + calls.length) % calls.length]);
    };
    return button(label, step, { class: "link" });
  };
  const steps = element("span", { class: "call-steps" }, stepper("Previous", -1), stepper("Next", 1), place);
  const clear = button("Clear (Esc)", () => chart.change({ marked: null }), { class: "link" });
  const line = element("div", { class: "hints call" }, steps, readout, clear);
  chart.onChange(() => {
    const call = markedCall(chart.run, chart.settings);
    line.hidden = !call || chart.settings.measured !== null;
    if (!call || call === shown) return;
    shown = call;
    const calls = call.row.shown;
    steps.hidden = calls.length < 2;
    const order = call.row.isMatched ? "with the most waiting" : "longest";
    const which = calls.length < call.row.calls ? `the ${calls.length} ${order}` : calls.length;
    place.textContent = `${calls.indexOf(call) + 1} of ${which}`;
    readout.replaceChildren(...callWords(chart.run, call));
  });
  return line;
}
