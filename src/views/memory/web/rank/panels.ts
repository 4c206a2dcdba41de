// Beside the chart: who holds the memory at the chosen moment, and all about the selected block.
import { bytes } from "@report/bytes";
import { button, type Content, element } from "@report/dom";
import { counted, percent } from "@report/format";
import { remark } from "@report/table_parts";
import { tooltipTable } from "@report/tooltip";
import { size } from "../parts";
import { briefFrame } from "../words";
import { blockName, framesOf } from "./capture";
import type { Chart } from "./chart";
import { largestLive, shares } from "./holders";
import { jumpToMoment, zoomToBlock } from "./pointer";
import { blockFacts, shareName, stagesText, timeText } from "./words";

const HOLDERS_SHOWN = 8;

/** A function that fills `node` anew, unless the values of `dependsOn` are what they were. */
export function refresher(node: HTMLElement, dependsOn: () => unknown[], build: () => Content[]): () => void {
  let built: unknown[] | undefined;
  return () => {
    const values = dependsOn();
    if (built?.every((value, i) => value === values[i])) return;
    built = values;
    node.replaceChildren(...build());
  };
}

export function momentName({ settings }: Chart): string {
  return settings.moment === null ? "the peak" : timeText(settings.moment);
}

function shareRow(label: Content, held: number, whole: number): HTMLElement {
  const row = element("li", {}, label, size(held), element("span", { class: "muted" }, percent(held, whole)));
  row.style.backgroundSize = `${(100 * held) / Math.max(1, whole)}% 100%`;
  return row;
}

function refusalNotes({ capture, live }: Chart): HTMLElement[] {
  const refusal = capture.refusals.find(({ time }) => time === live.time);
  if (!refusal) return [];
  const request = refusal.requested === null ? "A request" : `A request for ${bytes(refusal.requested)}`;
  return [element("p", { class: "refusal" }, `${request} was refused at this moment.`)];
}

function momentContent(chart: Chart): Content[] {
  const { live, capture } = chart;
  const rows = shares(live, HOLDERS_SHOWN).map((share) => {
    const name = shareName(capture, share);
    const label =
      "op" in share
        ? button(name, () => chart.reveal({ op: share.op, lifetime: "moment" }), {
            class: "link",
            title: name,
          })
        : element("span", {}, name);
    return shareRow(label, share.bytes, live.allocated);
  });
  const stages = stagesText(capture, live.time);
  return [
    element("h2", {}, `Live at ${momentName(chart)}: `, size(live.allocated)),
    remark([counted(live.blocks, "listed block"), stages].filter(Boolean).join(" · ")),
    ...refusalNotes(chart),
    element("ol", { class: "shares" }, ...rows),
  ];
}

export function frameList(frames: string[]): HTMLElement {
  return element(
    "ol",
    { class: "frames" },
    ...frames.map((frame) => element("li", { title: frame }, briefFrame(frame))),
  );
}

function blockContent(chart: Chart): Content[] {
  const { capture } = chart;
  const block = chart.settings.block ?? largestLive(capture, chart.live.time);
  if (block === null) return [remark("Click a bar to see a block's size, times and call stack.")];
  const [op, stack, start] = [
    capture.blocks.op[block],
    capture.blocks.stack[block],
    capture.blocks.start[block],
  ];
  const frames = framesOf(capture, stack);
  const stages = stagesText(capture, start);
  const action = (label: string, act: () => void) => button(label, act, { class: "link" });
  return [
    remark(
      chart.settings.block === null
        ? `The largest known block at ${momentName(chart)}`
        : "The selected block",
    ),
    element("h2", {}, blockName(capture, block)),
    tooltipTable([...blockFacts(capture, block), ...(stages ? [["Stage", stages]] : [])]),
    element(
      "div",
      { class: "hints" },
      action("Zoom to it", () => zoomToBlock(chart, block)),
      action("What else is live then", () => jumpToMoment(chart, Math.max(0, start))),
      ...(stack ? [action("Same stack", () => chart.reveal({ op, stack }))] : []),
    ),
    remark(stack ? "Call stack, innermost first:" : "The input has no call stack for this block."),
    frameList(frames),
  ];
}

export function sidePanels(chart: Chart): HTMLElement {
  const moment = element("section", { "aria-label": "Chosen moment" });
  const block = element("section", { class: "block", "aria-label": "Selected block" });
  const [live, selected] = [() => [chart.live], () => [chart.capture, chart.settings.block ?? chart.live]];
  chart.onChange(refresher(moment, live, () => momentContent(chart)));
  chart.onChange(refresher(block, selected, () => blockContent(chart)));
  return element("aside", {}, element("div", {}, moment, block));
}
