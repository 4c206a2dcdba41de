// The schedules that a measured run could have used, by their predicted time.
import { element } from "@report/dom";
import { fold } from "@report/fold";
import { counted, duration, fixed, shortened, signedPercent } from "@report/format";
import { type Column, countColumn, sortableTable } from "@report/table";
import { remark, sideBySide, titled } from "@report/table_parts";
import type { Candidate, Run, WhatIf } from "./data";
import { pct, rounded } from "./words";

function withBar(text: string, share: number): HTMLElement {
  const bar = element("span");
  bar.style.width = `${100 * share}%`;
  return element("span", {}, text, element("span", { class: "amount" }, bar));
}

function nameCell({ title, schedule, measured }: Candidate): HTMLElement {
  const name = element(measured ? "b" : "span", { title: schedule, class: "unbroken" }, title);
  if (measured) name.append(" (as run)");
  return name;
}

const MEMORY: Column<Candidate> = {
  title: "Memory",
  value: ({ memoryGib }) => memoryGib,
  cell: ({ memoryGib }) => `${fixed(memoryGib ?? 0, 1)} GiB`,
  isNumber: true,
};

function ranking(run: Run, candidates: Candidate[]): HTMLElement {
  const [slowest, fullest] = (["time", "memory"] as const).map((key) =>
    Math.max(...candidates.map((each) => each[key])),
  );
  const number = (
    title: string,
    key: "time" | "changePct" | "bubblePct" | "memory",
    cell: Column<Candidate>["cell"],
  ): Column<Candidate> => ({ title, value: (row) => row[key], cell, isNumber: true });
  const columns: Column<Candidate>[] = [
    { title: "Schedule", value: ({ title }) => title, cell: nameCell },
    countColumn("Chunks", ({ chunks }) => chunks),
    number("Time", "time", ({ time }) => withBar(duration(time), time / slowest)),
    number("Change", "changePct", ({ changePct }) => signedPercent(changePct, 100)),
    number("Bubble", "bubblePct", ({ bubblePct }) => pct(bubblePct)),
    number("Held", "memory", ({ memory, bestForMemory }) =>
      withBar((bestForMemory ? "★ " : "") + rounded(memory), memory / fullest),
    ),
    ...(candidates.some(({ memoryGib }) => memoryGib !== null) ? [MEMORY] : []),
    { title: "Ties with", value: ({ tiesWith }) => (tiesWith === "-" ? "" : tiesWith) },
    { title: "Checked", value: ({ checked }) => (checked ? "yes" : "no") },
  ];
  return sortableTable(columns, candidates, { name: `what-if.${run.name}`, order: "Time" });
}

function folded(key: string, summary: string, items: string[]): HTMLElement[] {
  const list = element("ul", {}, ...items.map((item) => element("li", {}, item)));
  return items.length ? [fold({ key }, [summary], list)] : [];
}

function section(run: Run, whatIf: WhatIf): HTMLElement {
  const title = `What if: ${shortened(run.name, 60)}`;
  if (whatIf.refusal) return titled(title, "no prediction", remark(whatIf.refusal));
  const { candidates, assumptions, simulatedTime, measuredTime, errorPct, iterations } = whatIf;
  const refused = candidates.filter(({ refusal }) => refusal).map((each) => `${each.title}: ${each.refusal}`);
  const check = `Simulating the schedule as run gives ${duration(simulatedTime)} against ${duration(measuredTime)} measured, an error of `;
  const node = titled(
    title,
    "predicted from its op times",
    element(
      "p",
      { title: `From iterations ${iterations}` },
      check,
      element("b", {}, signedPercent(errorPct, 100)),
      ".",
    ),
    ranking(
      run,
      candidates.filter(({ refusal }) => !refusal),
    ),
    remark("Held is the most micro-batches whose activations a rank keeps. ★ None is faster with as little."),
    remark(whatIf.certainty),
    ...folded(`assumptions.${run.name}`, counted(assumptions.length, "assumption"), assumptions),
    ...folded(
      `refused.${run.name}`,
      `${counted(refused.length, "schedule")} that cannot run at this size`,
      refused,
    ),
  );
  node.className = "what-if";
  return node;
}

export function whatIfSections(runs: Run[]): HTMLElement {
  return sideBySide(...runs.flatMap((run) => (run.whatIf ? [section(run, run.whatIf)] : [])));
}
