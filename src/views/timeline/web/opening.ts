// What the page opens on: the plan, findings, the waterfall and the answers to the fixed questions.
import "./opening.css";
import { button, clickable, element, sentence } from "@report/dom";
import { type Finding, findingsSection } from "@report/findings";
import { stepChange } from "./baseline_tables";
import type { Chart } from "./chart";
import type { Answer, Diagnosis, Evidence } from "./diagnosis";
import { showDeviceWork, showEvidence } from "./evidence";
import { logLink, type LoggedRun } from "./log_link";
import { goToOperators, openOperators } from "./operator_tab";
import { TIME_LOST } from "./operator_table";
import { goToPathTab } from "./path_tab";
import { planSection } from "./plan";
import { stageAt } from "./run";
import { waterfall } from "./waterfall";

/** The answers whose evidence is in the Operators tab, and where. */
const OPERATOR_TOPICS = new Map([
  ["operators", ".tabs"],
  ["iterations", ".iterations"],
]);

const PATH_TOPICS = new Set(["path", "pace"]);

function stageName({ run }: Chart, { stage }: Evidence): string {
  return stage === null ? "" : stageAt(run, stage).name;
}

function openSlowShapes(chart: Chart, evidence: Evidence): void {
  openOperators({ stage: stageName(chart, evidence), by: "shape" }, { "sort.shapes": [`-${TIME_LOST}`] });
}

function slowShapesLink(chart: Chart, evidence: Evidence): HTMLElement {
  const go = () => void goToOperators(() => openSlowShapes(chart, evidence));
  const link = button("List the shapes by time lost", go, { class: "link", title: "In the Operators tab" });
  link.addEventListener("click", (event) => event.stopPropagation());
  return link;
}

function answerItem(
  chart: Chart,
  { topic, question, message, evidence }: Answer,
  log: LoggedRun,
): HTMLElement {
  const isAboutPath = PATH_TOPICS.has(topic) && chart.run.replay.paths.length > 0;
  const link = topic === "typical" ? logLink(log) : [];
  if (!evidence && !isAboutPath)
    return element("li", {}, element("b", {}, question), " ", ...sentence(message), ...link);
  const item = element(
    "li",
    {},
    element("button", { type: "button", class: "link" }, question),
    " ",
    ...sentence(message),
  );
  const part = OPERATOR_TOPICS.get(topic);
  return clickable(item, "Show the evidence", () => {
    if (isAboutPath || !evidence) goToPathTab();
    else if (part) void goToOperators(() => openOperators({ stage: stageName(chart, evidence) }), part);
    else showEvidence(chart, evidence);
  });
}

/** What to say without findings. Without device work, most rules could not run, and the sentence says so. */
function calmLine({ run }: Chart): string {
  return run.spans.some((span) => span.hasDeviceData)
    ? "No findings: nothing in this timeline stands out."
    : "No findings. No device work was recorded, so only the stages' times were checked.";
}

export function opening(
  chart: Chart,
  findings: Finding[],
  diagnosis: Diagnosis,
  log: LoggedRun,
): HTMLElement {
  const isAboutShapes = (index: number) => findings[index].kind === "slow_operator";
  const evidenceOf = (index: number) => {
    const { evidence } = diagnosis.findings[index];
    if (!evidence) return undefined;
    if (!isAboutShapes(index)) return () => showEvidence(chart, evidence);
    return () => void showDeviceWork(chart, evidence).then(() => openSlowShapes(chart, evidence));
  };
  const linksOf = (index: number) => {
    const { evidence } = diagnosis.findings[index];
    return evidence && isAboutShapes(index) ? [slowShapesLink(chart, evidence)] : [];
  };
  const answers = element(
    "section",
    { class: "answers", "aria-label": "Answers" },
    element("ul", {}, ...diagnosis.answers.map((answer) => answerItem(chart, answer, log))),
  );
  const stepsAreKnown = diagnosis.answers.some(({ topic, evidence }) => topic === "steps" && evidence);
  const steps = waterfall(chart, stepsAreKnown ? diagnosis.steps : []);
  if (diagnosis.comparison) steps.append(element("p", {}, stepChange(diagnosis.comparison)));
  const listed = findingsSection(findings, calmLine(chart), { evidenceOf, linksOf });
  // Below few findings there is room for the answers.
  const style = findings.length > 1 ? "opening" : "opening few";
  return element(
    "div",
    { class: style },
    element("div", { class: "verdict" }, ...planSection(chart.run.replay), listed),
    steps,
    answers,
  );
}
