// What the page opens on: findings, the waterfall and the answers to the fixed questions.
import "./opening.css";
import { clickable, element, sentence } from "@report/dom";
import { type Finding, findingsSection } from "@report/findings";
import { stepChange } from "./baseline_tables";
import type { Chart } from "./chart";
import type { Answer, Diagnosis } from "./diagnosis";
import { showEvidence } from "./evidence";
import { waterfall } from "./waterfall";

function answerItem(chart: Chart, { question, message, evidence }: Answer): HTMLElement {
  if (!evidence) return element("li", {}, element("b", {}, question), " ", ...sentence(message));
  const item = element(
    "li",
    {},
    element("button", { type: "button", class: "link" }, question),
    " ",
    ...sentence(message),
  );
  return clickable(item, "Show the evidence", () => showEvidence(chart, evidence));
}

/** What to say without findings. Without device work, most rules could not run, and the sentence says so. */
function calmLine({ run }: Chart): string {
  return run.spans.some((span) => span.hasDeviceData)
    ? "No findings: nothing in this timeline stands out."
    : "No findings. No device work was recorded, so only the stages' times were checked.";
}

export function opening(chart: Chart, findings: Finding[], diagnosis: Diagnosis): HTMLElement {
  const evidenceOf = (index: number) => {
    const { evidence } = diagnosis.findings[index];
    return evidence ? () => showEvidence(chart, evidence) : undefined;
  };
  const answers = element(
    "section",
    { class: "answers", "aria-label": "Answers" },
    element("ul", {}, ...diagnosis.answers.map((answer) => answerItem(chart, answer))),
  );
  const stepsAreKnown = diagnosis.answers.some(({ topic, evidence }) => topic === "steps" && evidence);
  const steps = waterfall(chart, stepsAreKnown ? diagnosis.steps : []);
  if (diagnosis.comparison) steps.append(element("p", {}, stepChange(diagnosis.comparison)));
  // Below few findings there is room for the answers.
  const style = findings.length > 1 ? "opening" : "opening few";
  return element(
    "div",
    { class: style },
    findingsSection(findings, calmLine(chart), evidenceOf),
    steps,
    answers,
  );
}
