// What is said of a run in words.
import { button, element, sentence } from "@report/dom";
import { fold } from "@report/fold";
import { counted, fixed } from "@report/format";
import { titled } from "@report/table_parts";
import type { Run } from "./data";
import { amount } from "./words";

export function keyFigures(run: Run): HTMLElement[] {
  const item = (value: number | null, text: (value: number) => string, name: string) =>
    value === null ? [] : [element("span", {}, element("b", {}, text(value)), ` ${name}`)];
  return [
    ...item(run.tokensPerStep, amount, "tokens a step"),
    ...item(run.throughput, amount, "tokens/s/device"),
    ...item(run.mfu, (share) => `${fixed(100 * share, 0)}%`, "MFU"),
    ...(run.devices === null ? [] : [element("span", {}, counted(run.devices, "device"))]),
    ...(run.end ? [element("span", run.failed ? { class: "bad" } : {}, run.end)] : []),
  ];
}

function overridesBox(overrides: string): HTMLElement {
  const words = overrides.split(" ").flatMap((word, i) => [i ? " " : "", element("span", {}, word)]);
  const code = element("code", { "aria-label": "Overrides for verl" }, ...words);
  const write = async () => navigator.clipboard.writeText(overrides);
  const copy = button("Copy", () => {
    // Where the clipboard is closed to the page, the text is at least selected.
    getSelection()?.selectAllChildren(code);
    write().then(
      () => (copy.textContent = "Copied"),
      () => (copy.textContent = "Press Ctrl+C"),
    );
  });
  return element("div", { class: "overrides" }, code, copy);
}

/** Nothing where the log suggests no next step. */
export function nextSection({ answers, overrides }: Run): HTMLElement[] {
  const next = answers.find(({ topic }) => topic === "next");
  if (!next) return [];
  const words = element("p", { class: "next" }, ...sentence(next.message));
  return [titled("What next", "", words, ...(overrides ? [overridesBox(overrides)] : []))];
}

/** Each answer is one line that unfolds. */
export function answersSection({ answers }: Run): HTMLElement {
  const items = answers
    .filter(({ topic }) => topic !== "next")
    .map(({ topic, question, message }) =>
      element("li", {}, fold({ key: topic }, [element("b", {}, question), " ", ...sentence(message)])),
    );
  return titled("Answers", "click one to read all of it", element("ul", { class: "answers" }, ...items));
}
