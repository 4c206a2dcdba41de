// What the page says about the critical path.
import { type Content, element, swatch } from "@report/dom";
import { duration, integer, percent, shortened } from "@report/format";
import { currentTheme } from "@report/theme";
import { classColor } from "./operator_style";
import { type Leg, legSplit, type PathClass, type PathTotals, type Replay } from "./replay";
import { type Run, stageAt } from "./run";

/** For the classes that no operator has. */
const OWN_COLORS = new Map([
  ["host", "#8e5bc7"],
  ["launch", "#c9b3e6"],
  ["between_stages", "#b3a28c"],
  ["unknown", "#b4bac4"],
]);

export function pathClassColor({ name }: PathClass): string {
  return OWN_COLORS.get(name) ?? classColor(name === "transfer" ? "communication" : name, currentTheme());
}

/** The classes that have time, the largest first. */
export function classTimes({ classes }: Replay, times: number[]): (PathClass & { time: number })[] {
  const all = classes.map((one, i) => ({ ...one, time: times[i] }));
  return all.filter(({ time }) => time > 0).sort((left, right) => right.time - left.time);
}

export function doubtWords({ inferred, unprofiled, length }: PathTotals): string {
  const share = (time: number) => (time < length / 1000 ? "under 0.1%" : percent(time, length));
  const doubts = [
    ...(inferred > 0 ? [`${share(inferred)} is inferred or unknown`] : []),
    ...(unprofiled > 0 ? [`${share(unprofiled)} may be waiting for unprofiled ranks`] : []),
  ];
  return `Of the critical path, ${doubts.join(", and ") || "nothing is inferred or on unprofiled ranks"}.`;
}

/** The step that predictions start from. It is shorter than the chart's where clocks disagree. */
export function stepWords({ paths, stepTime }: Replay): string {
  const isAligned = paths.some(({ clockOffset }) => Math.abs(clockOffset) > stepTime / 100);
  return `the ${paths.length > 1 ? "mean " : ""}step of ${duration(stepTime)}${isAligned ? " on aligned clocks" : ""}`;
}

export function assumptionList({ assumptions }: Replay): HTMLElement {
  return element("ul", { class: "assumptions" }, ...assumptions.map((text) => element("li", {}, text)));
}

/** Without the spread of a folded leg whose clocks disagree. */
export function legLength({ replay }: Run, leg: Leg): number {
  return leg.count > 1 ? legSplit(replay, leg).reduce((sum, time) => sum + time, 0) : leg.end - leg.start;
}

function legPlace(run: Run, { path, before, count }: Leg): string {
  const which = count > 1 ? `legs ${integer(before + 1)}–${integer(before + count)}` : `leg ${integer(before + 1)}`;
  return `Step ${run.steps[path.step].number}, ${which} of ${integer(path.legCount)}`;
}

export function legCaveats({ isInferred, lacksRanks, count }: Leg): HTMLElement[] {
  const caveat = (text: string, title: string) =>
    element("span", { class: "caveat", title }, count > 1 ? `in part ${text}` : text);
  return [
    ...(isInferred ? [caveat("inferred", "A hand-over, or a transfer that only its timing matched")] : []),
    ...(lacksRanks ? [caveat("lacks ranks", "It may include waiting for ranks that were not profiled or matched")] : []),
  ];
}

export function legWords(run: Run, leg: Leg): Content[] {
  const stage = leg.stage === null || run.isPlain ? "" : ` in ${shortened(stageAt(run, leg.stage).name, 40)}`;
  const worker = `${leg.firstWorker < leg.lastWorker ? "mostly on" : "on"} ${run.workers[leg.worker].label}`;
  const classes = classTimes(run.replay, legSplit(run.replay, leg)).map((one) =>
    element("span", { class: "unbroken" }, swatch(pathClassColor(one)), `${one.words} ${duration(one.time)}`),
  );
  const parts = [
    element("span", { class: "muted" }, `${legPlace(run, leg)}:`),
    element("b", {}, `${duration(legLength(run, leg))} ${worker}${stage}`),
    ...legCaveats(leg),
    ...classes,
  ];
  return parts.flatMap((part) => [part, " "]);
}
