// The links to and from log.html, where profiles lie beside the log of their run.
import { readJson } from "@report/blocks";
import { type Content, element } from "@report/dom";
import { readFragment, writeFragment } from "@report/fragment";
import { rangeText } from "@report/time_range";
import type { Run } from "./run";
import type { View } from "./settings";

/** It has no steps unless a log is of this run. */
export interface LoggedRun {
  run: string;
  steps: number[];
}

export function readLoggedRun(): Promise<LoggedRun> {
  return readJson("log");
}

export function logLink({ run, steps }: LoggedRun): Content[] {
  if (steps.length === 0) return [];
  const place = new URLSearchParams({
    run,
    mark: `${Math.min(...steps)},${Math.max(...steps)}`,
    steps: "mark",
  });
  return [" ", element("a", { href: `log.html#${place.toString()}` }, "Show them in the log")];
}

/** The key `step` becomes a time range, so that it does not outlast the reader's next zoom. */
export function atLinkedStep(view: View, { steps }: Run): View {
  const step = steps.find(({ number }) => String(number) === readFragment().get("step"));
  if (!step) return view;
  const time = { start: step.start, end: step.end };
  writeFragment({ step: [], time: rangeText(time) });
  return { ...view, time };
}
