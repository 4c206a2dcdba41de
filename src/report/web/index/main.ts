// The links come as markup, from src/report/index_html.cpp.
import { startPage } from "../shell";
import "./index.css";
import { readJson } from "../blocks";
import { findingsSection } from "../findings";
import { withTheme } from "../theme";

startPage(async (shell) => {
  const pages = await readJson<(string | null)[]>("pages");
  const evidenceOf = (index: number) => {
    const page = pages[index];
    return page ? () => location.assign(withTheme(`./${page}`)) : undefined;
  };
  shell.main.append(
    findingsSection(shell.findings, "No findings.", evidenceOf),
    ...document.querySelectorAll("#links"),
  );
});
