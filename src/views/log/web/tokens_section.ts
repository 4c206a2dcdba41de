// The chart of time against tokens, with its choice of a timer and its tooltip.
import { largest } from "@report/collections";
import { choice, element } from "@report/dom";
import { fixed } from "@report/format";
import { remark, titled } from "@report/table_parts";
import { currentTheme } from "@report/theme";
import { type Tooltip, tooltipTable, tooltipTitle } from "@report/tooltip";
import { LEFT } from "./axes";
import { isWork, type Layer, type Run } from "./data";
import { type Cloud, cloudOf, drawScatter, type Projection, SCATTER_TOP, STEP_COLORS } from "./scatter";
import type { State } from "./state";
import { options } from "./toolbar";
import { amount, time } from "./words";

const REACH = 12; // pixels

/** The timer of the run's first finding about a stage, or else its largest. */
function chosenLayer({ log, run, settings }: State, stages: Layer[]): Layer | undefined {
  const blamed = log.evidence
    .filter((one) => log.runs[one.run] === run)
    .map(({ timer }) => run.layers[timer ?? -1]);
  return (
    stages.find(({ name }) => name === settings.stage) ??
    blamed.find((layer) => stages.includes(layer)) ??
    largest(stages, ({ total }) => total)
  );
}

function fitWords({ fit }: Cloud): string {
  if (!fit) return "No line was fitted. Points that rise without more tokens are slower per token.";
  const line = `${time(fit.fixed)} + ${time(fit.perToken)} per token`.replace("+ −", "− ");
  return `The line is ${line} (R² ${fixed(fit.explained, 2)}). Points further along it have more tokens; points above it are slower per token.`;
}

function stepKey({ numbers }: Run): (HTMLElement | string)[] {
  const ramp = element("span", { class: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${STEP_COLORS.join(", ")})`;
  return [`step ${numbers[0]}`, ramp, String(numbers[numbers.length - 1])];
}

function nearestStep(cloud: Cloud, { x, y }: Projection, event: MouseEvent): number | undefined {
  const [across, down] = [event.offsetX - LEFT, event.offsetY - SCATTER_TOP];
  let [nearest, least] = [undefined as number | undefined, REACH ** 2];
  for (const index of cloud.indexes) {
    const distance = (x(cloud.tokens[index]) - across) ** 2 + (y(cloud.layer.seconds[index]) - down) ** 2;
    if (distance < least) [nearest, least] = [index, distance];
  }
  return nearest;
}

function pointRows({ layer, tokens, unit, fit }: Cloud, index: number): string[][] {
  return [
    [layer.label, time(layer.seconds[index])],
    ...(fit ? [["on the line", time(fit.fixed + fit.perToken * tokens[index])]] : []),
    [unit, amount(tokens[index])],
  ];
}

export function tokensSection(state: State, tooltip: Tooltip): HTMLElement {
  const canvas = element("canvas", { role: "img", "aria-label": "A timer against the tokens of each step" });
  const list = choice<string>("Timer", {}, (stage) => state.change({ stage }));
  const [key, words] = [element("span", { class: "muted step-key" }), remark("")];
  const controls = element("div", { class: "toolbar" }, list, key);
  const section = titled("Time against tokens", "a point for each step", controls, canvas, words);
  let drawn: { cloud: Cloud; projection: Projection } | undefined;

  const look = () =>
    [state.run.name, state.settings.stage, innerWidth, devicePixelRatio, currentTheme().isDark].join("\n");
  state.onChoice(look, () => {
    const { run } = state;
    const stages = run.layers.filter(isWork);
    const layer = chosenLayer(state, stages);
    section.hidden =
      !layer ||
      run.numbers.length < 2 ||
      run.tokens.length + run.responseTokens.length + run.responseLength.length === 0;
    if (section.hidden || !layer) return;
    list.replaceChildren(
      ...options(
        stages.map(({ name }) => name),
        stages.map(({ label }) => label),
      ),
    );
    list.value = layer.name;
    key.replaceChildren(...stepKey(run));
    const cloud = cloudOf(run, layer);
    canvas.hidden = cloud.indexes.length === 0;
    words.textContent = canvas.hidden ? "No step logged both this timer and its tokens." : fitWords(cloud);
    if (!canvas.hidden) drawn = { cloud, projection: drawScatter(canvas, section.clientWidth, cloud) };
  });
  canvas.addEventListener("pointermove", (event) => {
    const index = drawn && nearestStep(drawn.cloud, drawn.projection, event);
    if (!drawn || index === undefined) tooltip.hide();
    else
      tooltip.show(
        [tooltipTitle(`Step ${state.run.numbers[index]}`), tooltipTable(pointRows(drawn.cloud, index))],
        event,
      );
  });
  canvas.addEventListener("pointerleave", () => tooltip.hide());
  return section;
}
