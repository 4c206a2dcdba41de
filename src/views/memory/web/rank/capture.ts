// Reads what ../../outputs/rank_html.cpp writes.
import { ByteReader, readBlock, readJson } from "@report/blocks";
import type { Range } from "@report/viewport";
import type { CaptureFigures, Levels, PageFigures, PageName, Stage } from "../figures";
import { briefFrame, UNKNOWN_OPERATOR } from "../words";
import { Curve } from "./curve";

/** Blocks that have an operator, or an operator and a call stack, in common. */
export interface Holder {
  op: number;
  stack: number;
  blocks: number;
  bytes: number;
}

/** The totals cover all of a set of blocks; the lists have its largest groups, largest first. */
export interface Holders {
  blocks: number;
  bytes: number;
  byOp: Holder[];
  byStack: Holder[];
}

export interface Span extends Range, Levels {
  stage: number;
  step: number | null;
}

export interface CaptureSummary extends CaptureFigures {
  origin: string;
  blocksBefore: number;
  omittedBlocks: number;
  largestOmitted: number;
  foldedLevels: number;
  unlistedAtPeak: number;
  atPeak: Holders;
  neverFreed: Holders;
  spans: Span[];
  /** The blocks that the site of the page's leak keeps. */
  leaked: number[];
}

/** What a finding of this page is about, and the moment that shows it. */
export interface Fault {
  rule: "outOfMemory" | "nearlyFull" | "leak" | "unusedReserve" | "abovePeers";
  /** Its index on memory.html. */
  finding: number;
  capture: number;
  time: number;
  medianPeak: number | null;
  growingSteps: number[];
}

export interface Rank extends PageFigures {
  stages: Stage[];
  captures: CaptureSummary[];
  /** One for each of the shell's findings. */
  faults: Fault[];
  previous: PageName | null;
  next: PageName | null;
}

/** Columns, by start. A start is -Infinity before the capture, and an end is Infinity if it never came. */
export type Blocks = Record<"start" | "end" | "size" | "op" | "stack", Float64Array>;

export interface Capture extends CaptureSummary {
  stages: Stage[];
  /** When the level changed, for both curves. */
  times: Float64Array;
  allocated: Curve;
  reserved: Curve;
  blocks: Blocks;
  /** Operators and frames. The first is empty. */
  names: string[];
  /** A tree, in which a stack is its innermost frame. Node 0 is no stack. */
  stacks: Record<"parent" | "frame", Float64Array>;
}

async function readNumbers(name: string): Promise<Float64Array> {
  const reader = new ByteReader(await readBlock(name));
  const [count, areDifferences, unit] = [reader.number(), reader.number(), reader.number()];
  const values = new Float64Array(count);
  for (let i = 0, previous = 0; i < count; i++) {
    const coded = reader.number();
    const magnitude = Math.floor(coded / 2);
    values[i] = previous + unit * (coded === 2 * magnitude ? magnitude : -magnitude);
    if (areDifferences) previous = values[i];
  }
  return values;
}

const COLUMNS = "time allocated reserved start life kept size op stack parent frame".split(" ");

export async function readCapture(summary: CaptureSummary, stages: Stage[]): Promise<Capture> {
  const [names, [times, allocated, reserved, start, end, kept, size, op, stack, parent, frame]] =
    await Promise.all([
      readJson<string[]>(`${summary.id}.names`),
      Promise.all(COLUMNS.map((name) => readNumbers(`${summary.id}.${name}`))),
    ]);
  for (let i = 0; i < end.length; i++) end[i] = kept[i] ? Infinity : start[i] + end[i];
  start.fill(-Infinity, 0, summary.blocksBefore);
  return {
    ...summary,
    stages,
    times,
    allocated: new Curve(allocated),
    reserved: new Curve(reserved),
    blocks: { start, end, size, op, stack },
    names,
    stacks: { parent, frame },
  };
}

export function operatorName({ names }: Capture, op: number): string {
  return briefFrame(names[op]) || UNKNOWN_OPERATOR;
}

/** Without operator or stack, a block from before the capture is only part of what was held then. */
export function isAnonymous({ blocks, blocksBefore }: Capture, block: number): boolean {
  return block < blocksBefore && blocks.op[block] === 0 && blocks.stack[block] === 0;
}

export function blockName(capture: Capture, block: number): string {
  return isAnonymous(capture, block) ? "held before" : operatorName(capture, capture.blocks.op[block]);
}

/** Innermost first. */
export function framesOf({ names, stacks }: Capture, stack: number): string[] {
  const frames: string[] = [];
  for (let node = stack; node > 0; node = stacks.parent[node]) frames.push(names[stacks.frame[node]]);
  return frames;
}
