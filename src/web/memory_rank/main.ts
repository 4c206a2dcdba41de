import { startPage } from "../common/shell";
import { readJson } from "../common/blocks";
import { element } from "../common/dom";
import { integer } from "../common/format";
import type { CaptureFigures } from "../memory/figures";

startPage(async (shell) => {
  const { captures } = await readJson<{ captures: CaptureFigures[] }>("rank");
  shell.main.append(...captures.map(({ file, peak }) => element("p", {}, `${file}: ${integer(peak)} bytes`)));
});
