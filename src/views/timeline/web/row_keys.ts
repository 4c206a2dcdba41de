// Chooses and opens a row by keyboard, while the chart has the focus.
import { clamp } from "@report/collections";
import { element, isTaken } from "@report/dom";
import type { Chart } from "./chart";
import type { Group } from "./groups";
import { anchorRow, isInView } from "./row_place";

const PAGE = 10;
const MOVES = new Map([
  ["ArrowUp", -1],
  ["ArrowDown", 1],
  ["PageUp", -PAGE],
  ["PageDown", PAGE],
  ["Home", -Infinity],
  ["End", Infinity],
]);

/** Returns the element that tells a screen reader which row is chosen. */
export function attachRowKeys(chart: Chart): HTMLElement {
  const spoken = element("output", { class: "spoken", "aria-label": "Chosen row" });
  let cursor: Group | undefined;
  const choose = (group: Group | undefined) => {
    cursor = group;
    chart.mark({ cursor });
    spoken.textContent = group
      ? `${group.label}, ${chart.settings.open.has(group.key) ? "open" : "closed"}`
      : "";
  };
  chart.node.addEventListener("keydown", (event) => {
    const move = MOVES.get(event.key);
    if (isTaken(event) || (move === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    const { scene } = chart;
    const { heads } = scene.layout;
    // The first key only shows where the cursor starts: on the marked row, or the first in view.
    const isShown = scene.layout.rows.some((row) => row.group === cursor && isInView(scene, row));
    const from = isShown ? cursor : anchorRow(scene)?.group;
    const by = move !== undefined && (isShown || Math.abs(move) > 1) ? move : 0;
    const group = heads.at(
      clamp(heads.findIndex((head) => head.group === from) + by, 0, heads.length - 1),
    )?.group;
    if (!group) return;
    if (move === undefined) void chart.toggle(group);
    else chart.showGroup(group);
    choose(group);
  });
  for (const type of ["blur", "pointerdown"]) chart.node.addEventListener(type, () => choose(undefined));
  return spoken;
}
