import { cssColor } from "@report/color";
import { hint, withSearchKey } from "@report/controls";
import { button, choice, element, isTaken, swatch } from "@report/dom";
import { counted, shortened } from "@report/format";
import { oneOf, unlessDefault } from "@report/fragment";
import type { KeyEntry } from "@report/picture";
import { currentTheme, onThemeChange } from "@report/theme";
import { changeColor, MATCH } from "./colors";
import { type Explorer, FILTERS, type Key } from "./explorer";
import { labelsOf } from "./selection";
import { amountAndShare, functionName } from "./words";

const collator = new Intl.Collator("en", { numeric: true });

function setting(explorer: Explorer, key: Key, name: string, labels: Record<string, string>): HTMLElement {
  // The top-down and bottom-up graphs have different boxes, so switching resets the zoom.
  const reset = key === "view" ? { zoom: null } : {};
  const node = choice(name, labels, (value) =>
    explorer.set({ [key]: unlessDefault(labels, value).at(0) ?? null, ...reset }),
  );
  explorer.follow(() => (node.value = oneOf(labels, explorer.settings[key])), [key]);
  return node;
}

/** Nothing where the input has no such label. */
function filter(explorer: Explorer, key: (typeof FILTERS)[number]): HTMLElement[] {
  const ofBaseline = [...labelsOf(explorer.profile, "baseline", key)].filter((value) => value !== "");
  const values = [...new Set([...labelsOf(explorer.profile, "run", key), ...ofBaseline])].sort((left, right) =>
    collator.compare(left, right),
  );
  if (values.every((value) => value === "") && explorer.settings[key] === null) return [];
  const label = (value: string) => (key === "rank" ? `Rank ${value}` : shortened(value, 60));
  const name = key[0].toUpperCase() + key.slice(1);
  const node = element("select", { "aria-label": name, title: name }, element("option", {}, `All ${key}s`));
  for (const value of values) node.append(element("option", {}, value ? label(value) : `Unknown ${key}`));
  const choices = [null, ...values];
  node.addEventListener("change", () => explorer.set({ [key]: choices[node.selectedIndex] }));
  explorer.follow(() => (node.selectedIndex = choices.indexOf(explorer.settings[key])), [key]);
  return [node];
}

function idleSwitch(explorer: Explorer): HTMLElement[] {
  if (!explorer.profile.knowsIdle || explorer.profile.isIdleOnly) return [];
  const box = element("input", { type: "checkbox" });
  box.addEventListener("change", () => explorer.set({ idle: box.checked ? "only" : null }));
  explorer.follow(() => (box.checked = explorer.settings.idle !== null), ["idle"]);
  const title = "Counts only the time in which the device waited for a launch, on the thread that made it";
  return [element("label", { class: "cluster", title }, box, "Device idle only")];
}

function searchBox(explorer: Explorer): HTMLElement {
  const attributes = { type: "search", "aria-label": "Search", placeholder: "Function, file or /regex/" };
  const node = element("input", attributes);
  node.addEventListener("input", () => explorer.set({ search: node.value || null, function: null }));
  explorer.follow(() => (node.value = explorer.settings.search ?? ""), ["search"]);
  addEventListener("keydown", (event) => {
    if (isTaken(event)) return;
    if (event.key === "0") explorer.set({ zoom: null });
    if (event.key === "Escape") explorer.set({ zoom: null, search: null, function: null });
  });
  return withSearchKey(node);
}

function matchText(explorer: Explorer): string {
  const { matches, chosen, profile, rows } = explorer;
  if (!matches) return explorer.settings.search ? "Not a valid regular expression" : "";
  const count = rows.filter(({ fn }) => matches.isMatch[fn]).length;
  if (count === 0) return "No match";
  const subject = chosen === null ? counted(count, "function") : shortened(functionName(profile, chosen), 40);
  const before = explorer.isCompared
    ? `, baseline ${amountAndShare(explorer, matches.amount, "baseline")}`
    : "";
  return `${subject}: ${amountAndShare(explorer, matches.amount, "run")}${before}`;
}

function matchStatus(explorer: Explorer): HTMLElement {
  const node = element("span", { role: "status", title: "The stacks that hold a match, each counted once" });
  explorer.follow(
    () => node.replaceChildren(explorer.matches ? swatch(cssColor(MATCH)) : "", matchText(explorer)),
    [...FILTERS, "idle", "search", "function"],
  );
  return node;
}

function comparison(explorer: Explorer): HTMLElement[] {
  const nodes = [
    setting(explorer, "compare", "Compare", { shares: "Compare shares", amounts: "Compare amounts" }),
    setting(explorer, "widths", "Widths", { run: "Widths of this run", baseline: "Widths of the baseline" }),
  ];
  const enable = () => nodes.forEach((node) => node.toggleAttribute("disabled", !explorer.isCompared));
  explorer.follow(enable, [...FILTERS, "idle"]);
  return nodes;
}

export function toolbar(explorer: Explorer, save: () => void): HTMLElement {
  const reset = button("Reset zoom", () => explorer.set({ zoom: null }), {
    title: "Show the whole graph (0)",
  });
  explorer.follow(() => (reset.disabled = explorer.settings.zoom === null), ["zoom"]);
  return element(
    "div",
    { class: "toolbar" },
    setting(explorer, "view", "View", { "top-down": "Top down", "bottom-up": "Bottom up" }),
    ...FILTERS.flatMap((key) => filter(explorer, key)),
    ...idleSwitch(explorer),
    ...(explorer.profile.hasBaseline ? comparison(explorer) : []),
    reset,
    button("Save PNG", save),
    searchBox(explorer),
    matchStatus(explorer),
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
      hint(["Search", "/"]),
    );
  explorer.follow(show, [...FILTERS, "idle", "view"]);
  onThemeChange(show);
  return node;
}
