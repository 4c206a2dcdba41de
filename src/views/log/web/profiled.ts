// The way from profiled steps to the timeline.
import { element } from "@report/dom";
import type { Run } from "./data";

export function timelineLink({ numbers }: Run, index: number): string {
  return `rl_timeline.html#step=${numbers[index]}`;
}

export function profiledLinks(run: Run): HTMLElement[] {
  const flags = run.flags.filter(({ kind }) => kind === "profiled");
  const indexes = flags.flatMap(({ first, last }) =>
    Array.from({ length: last - first + 1 }, (_, i) => first + i),
  );
  const links = indexes.flatMap((index) => [
    " ",
    element("a", { href: timelineLink(run, index) }, `step ${run.numbers[index]}`),
  ]);
  return links.length
    ? [element("p", { class: "profiled" }, "Profiled, and in the timeline:", ...links)]
    : [];
}
