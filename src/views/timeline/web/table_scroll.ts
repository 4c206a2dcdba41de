// Keeps how far the tables of the open tab are scrolled. `table.scroll=1,40` says that the second table shows its
// row 40, counted from 0, at the top.
import { firstIndex } from "@report/collections";
import { fragmentWriter, readFragment } from "@report/fragment";

const KEY = "table.scroll";

const framesIn = (tabs: HTMLElement) => [...tabs.querySelectorAll<HTMLElement>(".table")];
const rowsIn = (frame: HTMLElement) => frame.querySelectorAll<HTMLElement>("tbody > tr");

function firstRowShown(frame: HTMLElement): number {
  const rows = rowsIn(frame);
  const isShown = (i: number) =>
    rows[i].offsetTop - rows[0].offsetTop + rows[i].offsetHeight / 2 > frame.scrollTop;
  return frame.scrollTop < 1 ? 0 : firstIndex(0, rows.length, isShown);
}

function scrollToRow(frame: HTMLElement, row: number): void {
  const rows = rowsIn(frame);
  if (row < rows.length) frame.scrollTop = rows[row].offsetTop - rows[0].offsetTop;
}

/** Returns what scrolls the tables to the URL's places, to call once the tab is filled. */
export function keepTableScroll(tabs: HTMLElement): () => void {
  const write = fragmentWriter(() => ({
    [KEY]: framesIn(tabs)
      .map((frame, i) => [i, firstRowShown(frame)])
      .flatMap((place) => (place[1] > 0 ? [place.join(",")] : [])),
  }));
  tabs.addEventListener("scroll", write, { capture: true });
  // A table that is built anew starts at its top, and no event says so.
  new MutationObserver(write).observe(tabs, { childList: true, subtree: true });
  return () => {
    const frames = framesIn(tabs);
    for (const place of readFragment().getAll(KEY)) {
      const [, table, row] = /^(\d+),(\d+)$/.exec(place) ?? [];
      const frame = row ? frames.at(Number(table)) : undefined;
      if (frame) scrollToRow(frame, Number(row));
    }
  };
}
