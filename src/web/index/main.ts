// The links come as markup, from src/visualizers/index_html.cpp.
import { startPage } from "../common/shell";
import "./index.css";
import { findingsSection } from "../common/findings";

startPage((shell) => {
  shell.main.append(...document.querySelectorAll("#links"));
  if (shell.findings.length > 0) shell.main.append(findingsSection(shell.findings, ""));
  return Promise.resolve();
});
