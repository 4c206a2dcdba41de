// The links come as markup, from src/report/index_html.cpp.
import { startPage } from "../shell";
import "./index.css";
import { readJson } from "../blocks";
import { findingsSection } from "../findings";
import { changeSection, type Lead, leadSection } from "../lead";
import { evidenceUrl } from "../trail";

interface OfView {
  view: string;
  /** Null if it was not written. */
  page: string | null;
}

/** What changed in every view that has a baseline, then the step of the view that knows most. */
async function leadSections(): Promise<HTMLElement[]> {
  const views = await readJson<(OfView & { block: string })[]>("leads");
  const leads = await Promise.all(views.map(({ block }) => readJson<Lead>(block)));
  if (leads.length === 0) return [];
  const { page } = views[0];
  return [
    ...leads.flatMap((lead, i) => changeSection(lead, `Change: ${views[i].view}`)),
    leadSection(leads[0], (index) => (page ? evidenceUrl(page, index) : undefined)),
  ];
}

startPage(async (shell) => {
  const places = await readJson<(OfView & { index: number })[]>("evidence");
  const evidenceOf = (finding: number) => {
    const { page, index } = places[finding];
    return page ? evidenceUrl(page, index) : undefined;
  };
  shell.main.append(
    ...(await leadSections()),
    findingsSection(shell.findings, "No findings.", { evidenceOf }),
    ...document.querySelectorAll("#links"),
  );
});
