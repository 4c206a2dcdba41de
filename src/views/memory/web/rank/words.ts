import { bytes, parseBytes } from "@report/bytes";
import { counted, duration, integer, moment, shortened } from "@report/format";
import { rangeWords } from "@report/time_range";
import { briefFrame } from "../words";
import { type Capture, type CaptureSummary, framesOf, type Holder, operatorName } from "./capture";
import type { Rest } from "./holders";
import { type Filters, LIFETIMES } from "./settings";

/** To the microsecond, which tells most allocations apart. */
export function timeText(time: number): string {
  return moment(time, 1000);
}

/** The innermost frames of the program's own code, because PyTorch's are much the same for every block. */
export function tellingFrames(capture: Capture, stack: number, most: number): string[] {
  const frames = framesOf(capture, stack);
  const own = frames.filter((frame) => frame.includes(".py(") && !/(^|\/)torch(_npu)?\//.test(frame));
  return (own.length > 0 ? own : frames).slice(0, most).map((frame) => shortened(briefFrame(frame), 90));
}

export function shareName(capture: Capture, share: Holder | Rest): string {
  return "label" in share ? share.label : operatorName(capture, share.op);
}

/** The stages that run at a time. */
export function stagesText({ spans, stages }: Capture, time: number): string {
  const running = spans.filter(({ start, end }) => start <= time && time <= end);
  return [...new Set(running.map(({ stage }) => shortened(stages[stage].name, 60)))].join(", ");
}

export function blockFacts({ blocks, length }: Capture, block: number): string[][] {
  const [start, end, size] = [blocks.start[block], blocks.end[block], blocks.size[block]];
  const seen = duration(Math.min(end, length) - Math.max(start, 0));
  return [
    ["Size", size < 1024 ? bytes(size) : `${bytes(size)} (${integer(size)} bytes)`],
    ["Allocated", start === -Infinity ? "before the capture" : timeText(start)],
    ["Freed", end === Infinity ? "not within the capture" : timeText(end)],
    ["Lifetime", Number.isFinite(end - start) ? seen : `at least ${seen}`],
  ];
}

export function blocksText({ blocks, omittedBlocks }: Capture, passing: number): string {
  const all = blocks.size.length;
  const omitted = omittedBlocks ? `, without the ${integer(omittedBlocks)} smallest` : "";
  return (passing < all ? `${integer(passing)} of ` : "") + counted(all, "block") + omitted;
}

export function timeFilterText({ allocatedIn }: Filters): string | null {
  return allocatedIn && `Allocated within ${rangeWords(allocatedIn)}`;
}

export function holderText(capture: Capture, { op, stack }: Filters): string | null {
  if (op === null) return stack === null ? null : "One call stack";
  return shortened(operatorName(capture, op), 40) + (stack === null ? "" : ", one call stack");
}

/** The search and each filter that is set. */
export function filterTexts(capture: Capture, filters: Filters): string[] {
  const [query, least, most] = [filters.query, filters.least, filters.most].map((text) => text.trim());
  const texts = [
    filters.lifetime !== "all" && LIFETIMES[filters.lifetime],
    query && `Search “${query}”`,
    parseBytes(least) >= 0 && `At least ${least}`,
    parseBytes(most) >= 0 && `At most ${most}`,
    timeFilterText(filters),
    holderText(capture, filters),
  ];
  return texts.flatMap((text) => text || []);
}

/** What the page leaves out of a capture. */
export function omissions({ omittedBlocks, largestOmitted, foldedLevels }: CaptureSummary): string[] {
  const blocks =
    `To keep this page small, it leaves out the ${counted(omittedBlocks, "smallest block")}, of up to ` +
    `${bytes(largestOmitted)}. The figures of the peak and of what is never freed count them.`;
  const levels = `${counted(foldedLevels, "level")} of the curves are folded into their lowest and highest neighbours.`;
  return [...(omittedBlocks ? [blocks] : []), ...(foldedLevels ? [levels] : [])];
}
