// The chosen stage's device time by operator, shape, weight or module.
import { startHistoryEntry } from "@report/fragment";
import { button, type Content, element, swatch } from "@report/dom";
import { counted, duration, integer, percent, shortened } from "@report/format";
import { type Column, countColumn, sortableTable, timeColumn, withValues } from "@report/table";
import { remark } from "@report/table_parts";
import { currentTheme } from "@report/theme";
import { showDeviceWork } from "./evidence";
import { rowFilter } from "./operator_choice";
import { classColor, rateText, shareText } from "./operator_style";
import type { OperatorView } from "./operator_view";
import type { ModuleRow, OperatorRow, Rated, ShapeRow } from "./operators";

export const TIME_LOST = "Time lost";

function figure<Row>(
  title: string,
  value: (row: Row) => number | null,
  text: (value: number, row: Row) => string,
): Column<Row> {
  return { title, value, cell: (row) => text(value(row) ?? 0, row), isNumber: true };
}

export function clipped(name: string): HTMLElement {
  return element("span", { class: "clipped", title: shortened(name, 600) }, shortened(name, 200));
}

/** `lead` gives the action of a click on a row's name, if it has one. */
function nameColumn(
  { classes }: OperatorView,
  lead?: (row: Rated) => (() => void) | undefined,
): Column<Rated> {
  const theme = currentTheme();
  const cell = (row: Rated) => {
    const [mark, action] = [swatch(classColor(row.class, theme)), lead?.(row)];
    mark.title = classes[row.class];
    const name = action ? button(clipped(row.name), action, { class: "link" }) : clipped(row.name);
    const tag = element("span", { class: "tag", title: "No operator is known for this kernel" }, "kernel");
    return element("span", { class: "operator-name" }, mark, name, row.isKernel ? tag : "");
  };
  return { title: "Operator", value: (row) => row.name, cell };
}

function timeColumns({ stage }: OperatorView): Column<{ time: number }>[] {
  return [
    timeColumn("Total", (row) => row.time),
    timeColumn("Per step and device", (row) => (stage.deviceSteps > 1 ? row.time / stage.deviceSteps : null)),
    {
      ...figure<{ time: number }>(
        "Share",
        (row) => row.time / stage.time,
        (share) => shareText(share),
      ),
      hint: "Of the stage's device time",
    },
  ];
}

function callColumns({ chart, stage }: OperatorView): Column<Rated>[] {
  const length = ({ longest }: Rated) => longest.time;
  const link = (row: Rated) => {
    const show = () =>
      void showDeviceWork(chart, { time: row.longest, stage: stage.stage, worker: row.longest.worker });
    const title = `Show this call on ${chart.run.workers[row.longest.worker].label}`;
    return button(duration(length(row)), show, { class: "link", title });
  };
  return [
    countColumn("Calls", (row) => row.calls),
    timeColumn("Mean call", (row) => (row.calls > 0 ? row.time / row.calls : null)),
    { ...timeColumn("Longest call", length), cell: link },
  ];
}

const RATE_COLUMNS: Column<Rated>[] = [
  figure(
    "TFLOP/s",
    (row) => row.tflops,
    (rate, row) => rateText(rate, row.isLeast),
  ),
  figure(
    "GB/s",
    (row) => row.gbps,
    (rate) => rateText(rate),
  ),
];

const BACKWARD_COLUMN: Column<ModuleRow> = {
  ...figure<ModuleRow>(
    "Backward",
    (row) => (row.backward > 0 ? row.backward / row.time : null),
    (share) => shareText(share),
  ),
  hint: "The share of its time in the backward pass",
};

function operatorColumns(view: OperatorView): Column<OperatorRow>[] {
  const shaped = new Set(view.stage.shapes.map((row) => row.name));
  const toShapes =
    ({ name }: Rated) =>
    () => {
      startHistoryEntry();
      view.choose({ by: "shape", operator: name, class: "", query: "", shape: null });
    };
  const classCell = (row: Rated) => element("span", { class: "muted unbroken" }, view.classes[row.class]);
  return [
    nameColumn(view, (row) => (shaped.has(row.name) ? toShapes(row) : undefined)),
    { title: "Class", value: (row) => view.classes[row.class], cell: classCell },
    ...timeColumns(view),
    BACKWARD_COLUMN,
    ...callColumns(view),
    ...RATE_COLUMNS,
  ];
}

function shapeColumns(view: OperatorView): Column<ShapeRow>[] {
  const shape = (row: ShapeRow) =>
    element(
      "span",
      { class: "shape" },
      row.shape,
      row.isBackward ? element("span", { class: "muted" }, " backward") : "",
    );
  return [
    nameColumn(view),
    { title: "Shape", value: (row) => row.shape, cell: shape },
    ...timeColumns(view),
    ...callColumns(view),
    ...RATE_COLUMNS,
    {
      ...figure<ShapeRow>(
        "Of its roofline",
        (row) => row.ofRoofline,
        (share, row) => shareText(share, row.isLeast),
      ),
      hint: "The least time that the device's peak and bandwidth allow, as a share of the time taken",
    },
    {
      ...timeColumn<ShapeRow>(TIME_LOST, (row) => row.lost),
      hint: "The total, less what its roofline allows",
    },
    {
      title: "Likely reason",
      value: (row) => row.reason,
      cell: (row) => element("span", { class: "reason" }, row.reason ?? ""),
    },
  ];
}

function moduleColumns(view: OperatorView): Column<ModuleRow>[] {
  const cell = (row: ModuleRow) => element("span", { class: "operator-name" }, clipped(row.name));
  return [
    { title: "Module or function", value: (row) => row.name, cell },
    ...timeColumns(view),
    BACKWARD_COLUMN,
  ];
}

export interface Listing {
  /** How many rows the filters leave, and their time. */
  count: string;
  content: Content[];
}

function listing<Row extends { name: string; time: number }>(
  view: OperatorView,
  columns: Column<Row>[],
  all: Row[],
  notes: string[],
  selected?: Row,
): Listing {
  const rows = all.filter(rowFilter(view.choice));
  const time = rows.reduce((sum, row) => sum + row.time, 0);
  const part = rows.length < all.length ? `${integer(rows.length)} of ` : "";
  const options = { name: `${view.choice.by}s`, order: "-Total", selected };
  const table =
    rows.length > 0 ? sortableTable(withValues(columns, rows), rows, options) : remark("No row matches.");
  return {
    count: `${part}${counted(all.length, "row")}: ${duration(time)}, ${percent(time, view.stage.time)} of the stage's device time`,
    content: [table, ...notes.filter(Boolean).map(remark)],
  };
}

export function operatorListing(view: OperatorView): Listing {
  const { stage, choice, selected } = view;
  if (choice.by === "shape")
    return listing(view, shapeColumns(view), stage.shapes, [stage.unlistedShapes], selected);
  if (choice.by === "weight") {
    const rest = `Not listed: ${counted(stage.weightsOmitted, "cheaper weight")}.`;
    return listing(view, shapeColumns(view), stage.weights, stage.weightsOmitted > 0 ? [rest] : []);
  }
  if (choice.by === "module")
    return listing(view, moduleColumns(view), stage.modules, [stage.unlistedModules]);
  return listing(view, operatorColumns(view), stage.operators, []);
}
