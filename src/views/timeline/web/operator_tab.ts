// The Operators tab: its controls, and the parts that follow them.
import "./operators.css";
import { largest } from "@report/collections";
import { button, type Content, choice as dropDown, element } from "@report/dom";
import { shortened } from "@report/format";
import {
  changeFragment,
  type FragmentValues,
  readFragment,
  writeFragment,
  startHistoryEntry,
} from "@report/fragment";
import { bringIntoView } from "@report/place";
import { remark, titled } from "@report/table_parts";
import type { Chart } from "./chart";
import { classBars } from "./class_bars";
import { iterationPlots } from "./iteration_plots";
import {
  choiceFragment,
  GROUPINGS,
  NO_CHOICE,
  type OperatorChoice,
  parseChoice,
  rowFilter,
} from "./operator_choice";
import { operatorListing } from "./operator_table";
import type { OperatorView } from "./operator_view";
import { type Operators, readOperators, type StageOperators } from "./operators";
import { roofline } from "./roofline";
import { stageAt } from "./run";

const TYPING_PAUSE_MS = 120;

function hasRows({ shapes, weights, modules }: StageOperators, by: string): boolean {
  return by === "operator" || (by === "shape" ? shapes : by === "weight" ? weights : modules).length > 0;
}

/** Replaces the children, and gives the keyboard's focus to the button that takes the focused one's place. */
function refill(node: HTMLElement, children: (Node | string)[]): void {
  const place = [...node.querySelectorAll("button")].findIndex((one) => one === document.activeElement);
  node.replaceChildren(...children);
  if (place >= 0) [...node.querySelectorAll("button")].at(place)?.focus({ preventScroll: true });
}

/** Scrolls the table, and not the page. */
function scrollToSelected(part: HTMLElement): void {
  const row = part.querySelector<HTMLElement>("tr.selected");
  const frame = row?.closest(".table");
  if (row && frame) frame.scrollTop = row.offsetTop - frame.clientHeight / 2;
}

class OperatorPanel {
  readonly parts: HTMLElement[];
  private readonly classes = element("div", { class: "classes" });
  private readonly table = element("div", { class: "listing" });
  private readonly plots = element("div");
  private readonly filters = element("span", { class: "cluster" });
  private readonly count = element("output", { class: "muted", "aria-label": "Rows shown" });
  private readonly field = element("input", {
    type: "search",
    placeholder: "Filter by name or shape",
    "aria-label": "Filter the rows",
  });
  private readonly groupings = dropDown("Grouping", GROUPINGS, (by) => this.choose({ by, shape: null }));
  private readonly stages: HTMLSelectElement;

  constructor(
    private readonly chart: Chart,
    private readonly all: Operators,
  ) {
    const labels = Object.fromEntries(all.stages.map((row, i) => [i, shortened(this.nameOf(row), 60)]));
    this.stages = dropDown("Stage", labels, (i) =>
      this.choose({ stage: this.nameOf(all.stages[Number(i)]), shape: null }),
    );
    this.stages.hidden = all.stages.length === 1;
    let timer = 0;
    this.field.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.choose({ query: this.field.value.trim() }), TYPING_PAUSE_MS);
    });
    const controls = element(
      "div",
      { class: "toolbar" },
      this.stages,
      this.groupings,
      this.field,
      this.filters,
      this.count,
    );
    this.parts = [
      this.classes,
      titled("Operators", "summed over all ranks and steps", controls, this.table),
      this.plots,
    ];
  }

  private nameOf({ stage }: StageOperators): string {
    return stageAt(this.chart.run, stage).name;
  }

  private view(): OperatorView {
    const { chart, all } = this;
    const wanted = parseChoice(readFragment());
    const stage =
      all.stages.find((row) => this.nameOf(row) === wanted.stage) ??
      largest(all.stages, (row) => row.localTime) ??
      all.stages[0];
    const by = hasRows(stage, wanted.by) ? wanted.by : "operator";
    const choice = {
      ...wanted,
      stage: this.nameOf(stage),
      by,
      class: by !== "module" && Object.hasOwn(all.classes, wanted.class) ? wanted.class : "",
      operator: by === "shape" ? wanted.operator : "",
    };
    const selected = by === "shape" && choice.shape !== null ? stage.shapes.at(choice.shape) : undefined;
    return { ...all, chart, choice, stage, selected, choose: (patch) => this.choose(patch) };
  }

  private choose(patch: Partial<OperatorChoice>): void {
    writeFragment(choiceFragment({ ...this.view().choice, ...patch }));
    this.draw();
    if (typeof patch.shape === "number") bringIntoView(this.table.querySelector(".table"));
  }

  private drawControls({ choice, stage, classes }: OperatorView): void {
    this.stages.selectedIndex = this.all.stages.indexOf(stage);
    this.groupings.value = choice.by;
    for (const option of this.groupings.options) option.disabled = !hasRows(stage, option.value);
    if (this.field.value.trim() !== choice.query) this.field.value = choice.query;
    const chip = (text: string, patch: Partial<OperatorChoice>) =>
      button(`${shortened(text, 40)} ×`, () => this.choose(patch), {
        class: "chip",
        title: "Remove this filter",
      });
    this.filters.replaceChildren(
      choice.class && chip(classes[choice.class], { class: "" }),
      choice.operator && chip(choice.operator, { operator: "" }),
    );
  }

  draw(): void {
    const view = this.view();
    const { count, content } = operatorListing(view);
    this.drawControls(view);
    this.count.textContent = count;
    refill(this.classes, [classBars(view)]);
    this.table.classList.toggle("of-shapes", ["shape", "weight"].includes(view.choice.by));
    const { missingShapes } = view.stage;
    this.table.replaceChildren(...(missingShapes ? [remark(missingShapes)] : []), ...content);
    this.plots.replaceChildren(...roofline(view), ...iterationPlots(view));
    [this.classes, this.table].forEach(scrollToSelected);
  }
}

/** It is filled once its block is decoded. */
export function operatorTab(chart: Chart): HTMLElement {
  const node = element("div", { class: "operators", "aria-busy": "true" });
  void readOperators().then((all) => {
    const panel = all.stages.length > 0 ? new OperatorPanel(chart, all) : undefined;
    node.append(...(panel?.parts ?? [remark("No stage has device work.")]));
    panel?.draw();
    node.setAttribute("aria-busy", "false");
  });
  return node;
}

/** Opens the tab with nothing chosen but this. `more` are further keys of the fragment. */
export function openOperators(chosen: Partial<OperatorChoice>, more: FragmentValues = {}): void {
  changeFragment({ tab: ["operators"], ...choiceFragment({ ...NO_CHOICE, ...chosen }), ...more });
}

/** For a search of the chart that found nothing: it draws kernels, and not the operators that launched them. */
export async function operatorsLink({ run }: Chart, query: string): Promise<Content[]> {
  if (!run.spans.some((span) => span.hasDeviceData)) return [];
  const { stages } = await readOperators();
  const fits = rowFilter({ ...NO_CHOICE, query });
  for (const [by, key] of [
    ["operator", "operators"],
    ["shape", "shapes"],
    ["module", "modules"],
  ] as const) {
    const timeIn = (stage: StageOperators) =>
      stage[key].reduce((sum, row) => sum + (fits(row) ? row.time : 0), 0);
    const stage = largest(stages, timeIn);
    if (!stage || timeIn(stage) === 0) continue;
    const open = () => openOperators({ stage: stageAt(run, stage.stage).name, by, query });
    return [" · ", button("Show it in the Operators tab", () => void goToOperators(open), { class: "link" })];
  }
  return [];
}

/** Does so as a new entry of the history, and scrolls to the part of the tab that `selector` finds. */
export async function goToOperators(open: () => void, selector = ".tabs"): Promise<void> {
  startHistoryEntry();
  open();
  await readOperators();
  bringIntoView(document.querySelector(selector), "start");
}
