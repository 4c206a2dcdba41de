// A step's time cut into parts that add up to it.
import { groupBy } from "@report/collections";
import { counted } from "@report/format";
import type { Range } from "@report/viewport";
import type { StepShares } from "./diagnosis";
import { type Run, stageAt, type Step } from "./run";

export interface Part {
  /** A stage's index, or what else the time went to. */
  what: number | "phase" | "other stages" | "other steps" | "outside work" | "no stage" | "rest" | "edges" | "stagger";
  label: string;
  color: string;
  /** Its share of the step. */
  time: number;
  /** Further time that it ran, while the step waited for another stage. */
  overlap: number;
  /** Where it is in the run; for a mean, where it is largest. */
  step: Step;
  extent: Range;
}

export interface Breakdown {
  step: Step;
  parts: Part[];
}

const MOST_STAGES = 7;
const NEUTRAL = "var(--muted)";

export const lengthOf = ({ start, end }: Range) => end - start;
export const wallOf = ({ time, overlap }: Part) => time + overlap;
const sum = (parts: Part[], value: (part: Part) => number) =>
  parts.reduce((all, part) => all + value(part), 0);

/** A plain job's step, by its own annotations. */
function phasesOf(run: Run, step: Step, { phases, inSpans, ownTime }: StepShares): Breakdown {
  const whole = { overlap: 0, step, extent: step };
  if (phases.length === 0) {
    const { color } = stageAt(run, 0);
    return { step, parts: [{ ...whole, what: "rest", label: "whole step", color, time: lengthOf(step) }] };
  }
  const parts = phases.map(({ name, ...phase }): Part => ({ ...whole, ...phase, what: "phase", label: name }));
  const unmarked = ownTime - sum(parts, (part) => part.time);
  const remainders: Part[] = [
    { ...whole, what: "rest", label: "no annotation", color: "var(--line)", time: unmarked },
    { ...whole, what: "edges", label: "capture's start and end", color: NEUTRAL, time: inSpans - ownTime },
    { ...whole, what: "stagger", label: "ranks out of step", color: NEUTRAL, time: lengthOf(step) - inSpans },
  ];
  return { step, parts: [...parts, ...remainders.filter((part) => part.time > 0)] };
}

function breakdownOf(run: Run, step: Step, shares: StepShares): Breakdown {
  const stages = shares.stages.map(({ stage, wall, attributed, extent }): Part => {
    const { name, color } = stageAt(run, stage);
    return { what: stage, label: name, color, time: attributed, overlap: wall - attributed, step, extent };
  });
  const rest = { overlap: 0, step, extent: step };
  const remainders: Part[] = [
    { ...rest, what: "other steps", label: "stages of other steps", color: NEUTRAL, time: shares.otherSteps },
    { ...rest, what: "outside work", label: "work outside stages", color: NEUTRAL, time: shares.outsideWork },
    { ...rest, what: "no stage", label: "no stage", color: "var(--line)", time: shares.unattributed - shares.outsideWork },
  ];
  return { step, parts: [...stages, ...remainders.filter((part) => part.time > 0)] };
}

export function breakdowns(run: Run, steps: StepShares[]): Breakdown[] {
  return steps.map((shares, i) => (run.isPlain ? phasesOf : breakdownOf)(run, run.steps[i], shares));
}

/** The parts as one, at the place of the largest. */
function merged(parts: Part[], divisor: number): Part {
  const widest = parts.reduce((best, part) => (wallOf(part) > wallOf(best) ? part : best));
  return {
    ...widest,
    time: sum(parts, (part) => part.time) / divisor,
    overlap: sum(parts, (part) => part.overlap) / divisor,
  };
}

/** In order of the stages' first start. Past a few stages, the smallest become one part. */
export function meanParts(all: Breakdown[]): Part[] {
  const groups = groupBy(
    all.flatMap(({ parts }) => parts),
    (part) => (part.what === "phase" ? `phase ${part.label}` : part.what),
  );
  const means = [...groups.values()].map((parts) => merged(parts, all.length));
  const phases = means.filter((part) => part.what === "phase");
  const stages = phases.length
    ? phases
    : means.filter((part) => typeof part.what === "number").sort((a, b) => Number(a.what) - Number(b.what));
  const remainders = means.filter((part) => !stages.includes(part)).sort((a, b) => b.label.localeCompare(a.label));
  if (stages.length <= MOST_STAGES) return [...stages, ...remainders];
  const small = new Set([...stages].sort((a, b) => b.time - a.time).slice(MOST_STAGES - 1));
  const label = counted(small.size, phases.length ? "other annotation" : "other stage");
  const others: Part = { ...merged([...small], 1), what: "other stages", label, color: NEUTRAL, overlap: 0 };
  return [...stages.filter((part) => !small.has(part)), others, ...remainders];
}
