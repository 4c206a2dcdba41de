import { cssColor } from "@report/color";
import { hint } from "@report/controls";
import { button, choice, element, swatch } from "@report/dom";
import { shortened } from "@report/format";
import { oneOf, unlessDefault } from "@report/fragment";
import type { KeyEntry } from "@report/picture";
import { currentTheme, onThemeChange } from "@report/theme";
import { changeColor } from "./colors";
import { type Explorer, FILTERS, type Key, SCOPE } from "./explorer";
import { jump, NO_ZOOM, switchView } from "./jumps";
import { filterText } from "./scope";
import { labelsOf } from "./selection";

const collator = new Intl.Collator("en", { numeric: true });
const capitalised = (text: string) => text[0].toUpperCase() + text.slice(1);

function setting(explorer: Explorer, key: Key, name: string, labels: Record<string, string>): HTMLElement {
  const node = choice(name, labels, (value) => {
    if (key === "view") switchView(explorer, value === "bottom-up");
    else explorer.set({ [key]: unlessDefault(labels, value).at(0) ?? null });
  });
  explorer.follow(() => (node.value = oneOf(labels, explorer.settings[key])), [key]);
  return node;
}

/** Hidden where the input has no such label, unless a link asks for one. */
function filter(explorer: Explorer, key: (typeof FILTERS)[number]): HTMLElement {
  const ofBaseline = [...labelsOf(explorer.profile, "baseline", key)].filter((value) => value !== "");
  const known = [...labelsOf(explorer.profile, "run", key), ...ofBaseline].sort((left, right) =>
    collator.compare(left, right),
  );
  const label = (value: string | null) => {
    if (value === null) return `All ${key}s`;
    const isName = value !== "" && (key === "stage" || key === "thread");
    return isName ? shortened(value, 60) : capitalised(filterText(key, value));
  };
  const node = element("select", { "aria-label": capitalised(key), title: capitalised(key) });
  let choices: (string | null)[] = [];
  node.addEventListener("change", () => explorer.set({ [key]: choices[node.selectedIndex] }));
  const show = () => {
    const wanted = [...new Set([null, ...known, explorer.settings[key]])];
    if (JSON.stringify(wanted) !== JSON.stringify(choices))
      node.replaceChildren(...wanted.map((value) => element("option", {}, label(value))));
    choices = wanted;
    node.selectedIndex = choices.indexOf(explorer.settings[key]);
    node.hidden = choices.every((value) => !value);
  };
  explorer.follow(show, [key]);
  return node;
}

function idleSwitch(explorer: Explorer): HTMLElement[] {
  if (!explorer.profile.knowsIdle || explorer.profile.isIdleOnly) return [];
  const box = element("input", { type: "checkbox" });
  box.addEventListener("change", () => explorer.set({ idle: box.checked ? "only" : null }));
  explorer.follow(() => (box.checked = explorer.settings.idle !== null), ["idle"]);
  const title = "Counts only the time in which the device waited for a launch, on the thread that made it";
  return [element("label", { class: "cluster", title }, box, "Device idle only")];
}

function comparison(explorer: Explorer): HTMLElement[] {
  const nodes = [
    setting(explorer, "compare", "Compare", { shares: "Compare shares", amounts: "Compare amounts" }),
    setting(explorer, "widths", "Widths", { run: "Widths of this run", baseline: "Widths of the baseline" }),
  ];
  const enable = () => nodes.forEach((node) => node.toggleAttribute("disabled", !explorer.isCompared));
  explorer.follow(enable, SCOPE);
  return nodes;
}

export function toolbar(explorer: Explorer, save: () => void): HTMLElement {
  const reset = button("Reset zoom", () => jump(explorer, NO_ZOOM), { title: "Show the whole graph (0)" });
  const enable = () => (reset.disabled = (explorer.settings.zoom ?? explorer.settings.inside) === null);
  explorer.follow(enable, ["zoom", "inside"]);
  return element(
    "div",
    { class: "toolbar" },
    setting(explorer, "view", "View", { "top-down": "Top down", "bottom-up": "Bottom up" }),
    ...FILTERS.map((key) => filter(explorer, key)),
    ...idleSwitch(explorer),
    ...(explorer.profile.hasBaseline ? comparison(explorer) : []),
    reset,
    button("Save PNG", save),
  );
}

/** What the colours mean, where they mean more than a file. */
export function colorKey({ profile, isCompared }: Explorer): KeyEntry[] {
  const steps = { Gone: -1, Half: -0.5, "As in the baseline": 0, Twice: 0.5, New: 1 };
  return Object.entries(isCompared ? steps : {}).map(([label, change]) => ({
    label,
    color: cssColor(changeColor(profile, change, currentTheme())),
  }));
}

export function chartKey(explorer: Explorer): HTMLElement {
  const node = element("div", { class: "hints muted" });
  const show = () =>
    node.replaceChildren(
      explorer.isBottomUp
        ? "The first row is self time. Below a function stand its callers."
        : "Below a function stand those that it calls.",
      ...colorKey(explorer).map(({ label, color }) => element("span", {}, swatch(color), label)),
      ...(explorer.isCompared ? [] : [hint(["Colour", "by file"])]),
      hint(["Zoom", "click, arrow keys"]),
      hint(["Reset", "0"]),
      hint(["Search", "/, then Enter"]),
    );
  explorer.follow(show, [...SCOPE, "view"]);
  onThemeChange(show);
  return node;
}
