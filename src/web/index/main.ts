// The links come as markup, from src/visualizers/index_html.cpp.
import { startPage } from "../common/shell";
import "./index.css";
import { readJson } from "../common/blocks";
import { findingsSection } from "../common/findings";
import { withTheme } from "../common/theme";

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
