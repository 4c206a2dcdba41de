// The answers to the fixed questions about a run, each of which leads to its evidence.
import { button, element, sentence } from "@report/dom";
import type { Chart } from "./chart";
import type { Answer, Evidence } from "./diagnosis";
import { showEvidence } from "./evidence";
import { logLink, type LoggedRun } from "./log_link";
import { goToOperators, openOperators } from "./operator_tab";
import { goToPathTab } from "./path_tab";
import { stageAt } from "./run";

/** The answers whose evidence is in the Operators tab, and where. */
const OPERATOR_TOPICS = new Map([
  ["operators", ".tabs"],
  ["iterations", ".iterations"],
]);

const PATH_TOPICS = new Set(["path", "pace"]);

export function stageName({ run }: Chart, { stage }: Evidence): string {
  return stage === null ? "" : stageAt(run, stage).name;
}

function evidenceOf(chart: Chart, { topic, evidence }: Answer): (() => void) | undefined {
  if (PATH_TOPICS.has(topic) && chart.run.replay.paths.length > 0) return goToPathTab;
  if (!evidence) return undefined;
  const part = OPERATOR_TOPICS.get(topic);
  if (!part) return () => showEvidence(chart, evidence);
  return () => void goToOperators(() => openOperators({ stage: stageName(chart, evidence) }), part);
}

export function answerList(chart: Chart, answers: Answer[], log: LoggedRun): HTMLElement {
  const item = (answer: Answer) => {
    const { topic, question, message } = answer;
    const show = evidenceOf(chart, answer);
    const label = show
      ? button(question, show, { class: "link", title: "Show the evidence" })
      : element("b", {}, question);
    return element("li", {}, label, " ", ...sentence(message), ...(topic === "typical" ? logLink(log) : []));
  };
  return element("ul", { class: "answers" }, ...answers.map(item));
}
