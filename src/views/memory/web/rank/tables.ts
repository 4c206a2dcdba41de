// The tabs below the chart.
import { bytes } from "@report/bytes";
import { button, type Content, element } from "@report/dom";
import { fold } from "@report/fold";
import { counted, percent } from "@report/format";
import { type Column, countColumn, sortableTable, timeColumn } from "@report/table";
import { remark, stageLabel, titled } from "@report/table_parts";
import { tabs } from "@report/tabs";
import type { StepPeak } from "../figures";
import { growthColumn, levelBar, peakLevels, sizeColumn } from "../parts";
import { captureName } from "../words";
import { type Capture, type CaptureSummary, framesOf, type Holder, type Span } from "./capture";
import type { Chart, Destination } from "./chart";
import { type Rest, SMALLER, stacksAt, total } from "./holders";
import { frameList, momentName, refresher } from "./panels";
import type { Filters } from "./settings";
import { shareName, tellingFrames, timeText } from "./words";

const FRAMES_FOLDED = 2;

type Share = Holder | Rest;

function stackCell(capture: Capture, stack: number): Content {
  const innermost = tellingFrames(capture, stack, FRAMES_FOLDED);
  const node = fold({ key: `stack${capture.id}.${stack}`, style: "frames" }, [innermost.join(" ← ")]);
  node.addEventListener("toggle", () => node.append(frameList(framesOf(capture, stack))), { once: true });
  return node;
}

interface Listing {
  name: string;
  rows: Share[];
  whole: number;
  lifetime: Filters["lifetime"];
  hasStacks: boolean;
}

function holderTable(chart: Chart, { name, rows, whole, lifetime, hasStacks }: Listing): HTMLElement {
  const { capture } = chart;
  const nameCell = (row: Share) => {
    const label = shareName(capture, row);
    if (!("op" in row)) return label;
    const show = () => chart.reveal({ op: row.op, stack: hasStacks ? row.stack : null, lifetime });
    return button(label, show, { class: "link", title: `${label}\nShow these blocks` });
  };
  const shareCell = ({ bytes: allocated }: Share) =>
    element(
      "span",
      { class: "unbroken" },
      `${percent(allocated, whole)} `,
      levelBar({ allocated, reserved: 0 }, whole),
    );
  const stackOf = (row: Share) => ("stack" in row ? row.stack : 0);
  const stackColumn: Column<Share> = {
    title: "Call stack",
    value: (row) => (stackOf(row) ? tellingFrames(capture, stackOf(row), 1)[0] : null),
    cell: (row) => stackCell(capture, stackOf(row)),
  };
  const blocksOf = (row: Share) => ("blocks" in row ? row.blocks : null);
  const columns: Column<Share>[] = [
    { title: "Operator", value: (row) => shareName(capture, row), cell: nameCell },
    sizeColumn("Size", (row) => row.bytes),
    { title: "Share", value: (row) => row.bytes, cell: shareCell, isNumber: true },
    { ...countColumn<Share>("Blocks", (row) => blocksOf(row) ?? 0), value: blocksOf },
    ...(hasStacks ? [stackColumn] : []),
  ];
  return sortableTable(columns, rows, { name, order: "-Size" });
}

/** With a row for what the list is short of `whole`. */
function completed(rows: Share[], whole: number): Share[] {
  const left = whole - total(rows);
  return left > 0 ? [...rows, { label: SMALLER, bytes: left }] : rows;
}

function liveTable(chart: Chart, hasStacks: boolean): Content[] {
  const { live, capture } = chart;
  if (hasStacks && capture.stacks.parent.length < 2) {
    return [remark("This capture has no call stacks. Profile with stacks turned on to get them.")];
  }
  const holders = hasStacks ? stacksAt(capture, live.time) : live.byOp;
  const rests = live.rests.filter(({ label }) => label !== SMALLER);
  const rows = completed([...holders, ...rests], live.allocated);
  const table = holderTable(chart, {
    name: "live",
    rows,
    whole: live.allocated,
    lifetime: "moment",
    hasStacks,
  });
  const note = `${bytes(live.allocated)} allocated. Click the curves to choose another moment.`;
  return [titled(`Live at ${momentName(chart)}`, note, table)];
}

function neverFreedTable(chart: Chart): Content[] {
  const { neverFreed, stacks } = chart.capture;
  if (neverFreed.blocks === 0)
    return [remark("No listed block that was allocated during the capture outlives it.")];
  const hasStacks = stacks.parent.length > 1;
  const whole = neverFreed.bytes;
  const rows = completed(hasStacks ? neverFreed.byStack : neverFreed.byOp, whole);
  const note = `${bytes(whole)} in ${counted(neverFreed.blocks, "block")}, allocated during the capture and live at its end.`;
  return [
    titled(
      "Never freed",
      note,
      holderTable(chart, { name: "kept", rows, whole, lifetime: "kept", hasStacks }),
    ),
  ];
}

function opener(chart: Chart, label: Content, destination: Destination): HTMLElement {
  return button(label, () => void chart.jump(destination), { class: "link" });
}

function stageTable(chart: Chart): Content[] {
  const { capture, rank } = chart;
  if (capture.spans.length === 0) return [remark("This capture has no stages.")];
  const whole = Math.max(capture.peak, capture.peakReserved ?? 0);
  const label = (span: Span) =>
    opener(chart, stageLabel(rank.stages[span.stage]), { capture: capture.id, span });
  const columns: Column<Span>[] = [
    { title: "Stage", value: ({ stage }) => rank.stages[stage].name, cell: label },
    { title: "Step", value: ({ step }) => step, isNumber: true },
    { title: "Start", value: ({ start }) => start, cell: ({ start }) => timeText(start), isNumber: true },
    timeColumn("Duration", ({ start, end }) => end - start),
    sizeColumn("Peak allocated", ({ allocated }) => allocated),
    sizeColumn("Peak reserved", ({ reserved }) => reserved || null),
    { title: "Peaks", value: ({ allocated }) => -allocated, cell: (span) => levelBar(span, whole) },
  ];
  return [titled("Stages", "of this capture", sortableTable(columns, capture.spans, { name: "stages" }))];
}

function captureTables(chart: Chart): Content[] {
  const { captures, steps } = chart.rank;
  const whole = captures.reduce((most, { peak, peakReserved }) => Math.max(most, peak, peakReserved ?? 0), 0);
  const captureColumns: Column<CaptureSummary>[] = [
    {
      title: "Capture",
      value: captureName,
      cell: (row) => opener(chart, captureName(row), { capture: row.id }),
    },
    { title: "Peaks", value: ({ peak }) => -peak, cell: (row) => levelBar(peakLevels(row), whole) },
    sizeColumn("Peak allocated", ({ peak }) => peak),
    sizeColumn("Peak reserved", ({ peakReserved }) => peakReserved),
    sizeColumn("Held before", ({ heldBefore }) => heldBefore),
    sizeColumn("Held after", ({ heldAfter }) => heldAfter),
    { title: "File", value: ({ file }) => file },
  ];
  const stepColumns: Column<StepPeak>[] = [
    {
      title: "Step",
      value: ({ step }) => step,
      cell: (row) => opener(chart, `step ${row.step}`, { capture: row.capture, step: row.step }),
    },
    { title: "Device", value: ({ device }) => device, isNumber: true },
    sizeColumn("Peak allocated", ({ allocated }) => allocated),
    sizeColumn("Peak reserved", ({ reserved }) => reserved || null),
    sizeColumn("Held after", ({ heldAfter }) => heldAfter),
    growthColumn("Growth", ({ growth }) => growth),
  ];
  const stepNote = "growth is that of what is still allocated when a step ends";
  return [
    ...(steps.length > 1
      ? [titled("Steps", stepNote, sortableTable(stepColumns, steps, { name: "steps" }))]
      : []),
    titled(
      "Captures",
      "they are never added up",
      sortableTable(captureColumns, captures, { name: "captures" }),
    ),
  ];
}

export function figures(chart: Chart): HTMLElement {
  let refresh: (() => void) | undefined;
  chart.onChange(() => refresh?.());
  const tab = (key: string, title: string, dependsOn: () => unknown, content: () => Content[]) => ({
    key,
    title,
    build() {
      const node = element("div");
      refresh = refresher(node, () => [dependsOn()], content);
      refresh();
      return [node];
    },
  });
  const [live, capture] = [() => chart.live, () => chart.capture];
  const all = [
    tab("operators", "Live by operator", live, () => liveTable(chart, false)),
    tab("stacks", "Live by call stack", live, () => liveTable(chart, true)),
    tab("kept", "Never freed", capture, () => neverFreedTable(chart)),
    tab("stages", "Stages", capture, () => stageTable(chart)),
    tab("captures", "Steps and captures", capture, () => captureTables(chart)),
  ];
  return tabs("Figures", all, (key) => key.startsWith("sort."));
}
