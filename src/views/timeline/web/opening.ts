// What the page opens on: what changed, the step's time with the plan and its proof, and the findings.
import "./opening.css";
import { readJson } from "@report/blocks";
import { button, type Content, element } from "@report/dom";
import { findingsSection } from "@report/findings";
import { idleFlameLinks } from "@report/flame_link";
import { fold } from "@report/fold";
import { counted } from "@report/format";
import { changeSection, type Lead, leadSection } from "@report/lead";
import type { Shell } from "@report/shell";
import { answerList, stageName } from "./answers";
import type { Chart } from "./chart";
import type { Diagnosis, Evidence } from "./diagnosis";
import { showDeviceWork, showEvidence } from "./evidence";
import type { LoggedRun } from "./log_link";
import { goToOperators, openOperators } from "./operator_tab";
import { TIME_LOST } from "./operator_table";
import { assumptionList, doubtWords } from "./path_words";
import type { Replay } from "./replay";
import { waterfall } from "./waterfall";

function openSlowShapes(chart: Chart, evidence: Evidence): void {
  openOperators({ stage: stageName(chart, evidence), by: "shape" }, { "sort.shapes": [`-${TIME_LOST}`] });
}

function slowShapesLink(chart: Chart, evidence: Evidence): HTMLElement {
  const go = () => void goToOperators(() => openSlowShapes(chart, evidence));
  return button("List the shapes by time lost", go, { class: "link", title: "In the Operators tab" });
}

/** What to say without findings. Without device work, most rules could not run, and the sentence says so. */
function calmLine({ run }: Chart): string {
  return run.spans.some((span) => span.hasDeviceData)
    ? "No findings: nothing in this timeline stands out."
    : "No findings. No device work was recorded, so only the stages' times were checked.";
}

function assumptions(replay: Replay): HTMLElement {
  const doubts = element("span", { class: "muted" }, doubtWords(replay.totals));
  return fold({ key: "assumptions" }, ["What this assumes. ", doubts], assumptionList(replay));
}

export async function opening(
  shell: Shell,
  chart: Chart,
  diagnosis: Diagnosis,
  log: LoggedRun,
): Promise<HTMLElement[]> {
  const lead = await readJson<Lead | null>("lead");
  const evidenceOf = (index: number) => {
    const { evidence } = diagnosis.findings[index];
    if (!evidence) return undefined;
    if (shell.findings[index].kind !== "slow_operator") return () => showEvidence(chart, evidence);
    return () => void showDeviceWork(chart, evidence).then(() => openSlowShapes(chart, evidence));
  };
  const linksOf = (index: number) => {
    const [{ evidence }, { kind }] = [diagnosis.findings[index], shell.findings[index]];
    if (evidence && kind === "slow_operator") return [slowShapesLink(chart, evidence)];
    return idleFlameLinks(shell.pages, shell.findings[index]);
  };
  const cautions = diagnosis.answers.filter(({ isCaution }) => isCaution);
  const answers = diagnosis.answers.filter(({ isCaution }) => !isCaution);
  const notes: Content[] = [
    ...(lead?.plan.length ? [assumptions(chart.run.replay)] : []),
    ...(cautions.length > 0 ? [answerList(chart, cautions, log)] : []),
  ];
  // With nothing to prove, the waterfall is the picture.
  const steps = lead ? waterfall(chart, diagnosis.steps) : undefined;
  const picture = lead?.finding === null && lead.plan.length + lead.changes.length === 0 ? steps : undefined;
  const folded = steps && !picture ? [steps] : [];
  const more = fold(
    { key: "answers", isOpen: shell.findings.length === 0 },
    [
      `${folded.length > 0 ? "Where the step goes, and " : ""}${counted(answers.length, "answer")} about the run`,
    ],
    element("div", { class: "beside" }, answerList(chart, answers, log), ...folded),
  );
  return [
    ...(lead
      ? [...changeSection(lead), leadSection(lead, evidenceOf, { notes, picture })]
      : [element("div", {}, ...notes)]),
    findingsSection(shell.findings, calmLine(chart), { evidenceOf, linksOf }),
    element("section", { class: "more", "aria-label": "Answers" }, more),
  ];
}
