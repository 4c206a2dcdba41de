import { groupBy } from "@report/collections";
import type { Range } from "@report/viewport";
import type { CaptureSummary } from "./capture";

/** By step, from the start of its first stage in this capture to the end of its last. */
export function stepRanges({ spans }: Pick<CaptureSummary, "spans">): Map<number, Range> {
  const steps = [...groupBy(spans, ({ step }) => step ?? 0)];
  return new Map(
    steps.map(([step, own]) => [
      step,
      { start: own[0].start, end: own.reduce((last, { end }) => Math.max(last, end), 0) },
    ]),
  );
}
