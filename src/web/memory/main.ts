import { startPage } from "../common/shell";
import { readJson } from "../common/blocks";
import { element } from "../common/dom";
import type { PageFigures } from "./figures";

startPage(async (shell) => {
  const { pages } = await readJson<{ pages: PageFigures[] }>("run");
  const link = ({ file, role, worker }: PageFigures) => element("a", { href: file }, `${role}, ${worker}`);
  shell.main.append(...pages.map((page) => element("p", {}, link(page))));
});
