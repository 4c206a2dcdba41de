import { bytes } from "@report/bytes";
import { counted, duration, integer, moment, shortened } from "@report/format";
import type { Stage } from "../figures";
import { briefFrame } from "../words";
import { type Capture, type CaptureSummary, framesOf, type Holder, operatorName } from "./capture";
import type { Rest } from "./holders";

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
export function stagesText({ spans }: CaptureSummary, stages: Stage[], time: number): string {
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

/** What the page leaves out of a capture. */
export function omissions({ omittedBlocks, largestOmitted, foldedLevels }: CaptureSummary): string[] {
  const blocks =
    `To keep this page small, it leaves out the ${counted(omittedBlocks, "smallest block")}, of up to ` +
    `${bytes(largestOmitted)}. The figures of the peak and of what is never freed count them.`;
  const levels = `${counted(foldedLevels, "level")} of the curves are folded into their lowest and highest neighbours.`;
  return [...(omittedBlocks ? [blocks] : []), ...(foldedLevels ? [levels] : [])];
}
