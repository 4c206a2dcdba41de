// The links come as markup, from src/report/index_html.cpp.
import { startPage } from "../shell";
import "./index.css";
import { readJson } from "../blocks";
import { element, sentence } from "../dom";
import { findingsSection } from "../findings";
import { idleFlameLinks } from "../flame_link";
import { changeSection, type Lead, leadSection } from "../lead";
import { evidenceUrl } from "../trail";

interface OfView {
  view: string;
  /** Null if it was not written. */
  page: string | null;
}

interface TextSection extends OfView {
  title: string;
  sentences: string[];
}

function textSection({ view, page, title, sentences }: TextSection): HTMLElement {
  return element(
    "section",
    { class: "text-section", "aria-label": `${view}: ${title}` },
    element("div", {}, element("h2", {}, page ? element("a", { href: `./${page}` }, title) : title)),
    element("div", {}, ...sentences.map((text) => element("div", { class: "sentence" }, ...sentence(text)))),
  );
}

/** What changed in every view that has a baseline, then the step of the view that knows most. */
async function leadSections(): Promise<HTMLElement[]> {
  const views = await readJson<(OfView & { block: string })[]>("leads");
  const leads = await Promise.all(views.map(({ block }) => readJson<Lead>(block)));
  const page = views.at(0)?.page;
  return [
    ...leads.flatMap((lead, i) => changeSection(lead, leads.length > 1 ? views[i].view : "")),
    ...(await readJson<TextSection[]>("changes")).map(textSection),
    ...leads
      .slice(0, 1)
      .map((lead) => leadSection(lead, (index) => (page ? evidenceUrl(page, index) : undefined))),
  ];
}

startPage(async (shell) => {
  const places = await readJson<(Pick<OfView, "page"> & { index: number })[]>("evidence");
  const evidenceOf = (finding: number) => {
    const { page, index } = places[finding];
    return page ? evidenceUrl(page, index) : undefined;
  };
  const linksOf = (finding: number) => idleFlameLinks(shell.pages, shell.findings[finding]);
  shell.main.append(
    ...(await leadSections()),
    findingsSection(shell.findings, "No findings.", { evidenceOf, linksOf }),
    ...(await readJson<TextSection[]>("pointers")).map(textSection),
    ...document.querySelectorAll("#links"),
  );
});
