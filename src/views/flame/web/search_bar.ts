// The search field, what it found, and the way from one match to the next.
import { cssColor } from "@report/color";
import { withSearchKey } from "@report/controls";
import { button, element, swatch } from "@report/dom";
import { counted, integer, shortened } from "@report/format";
import { MATCH } from "./colors";
import type { Explorer } from "./explorer";
import { matchPlaces, stepToMatch } from "./jumps";
import { amountAndShare, functionName } from "./words";

function searchField(explorer: Explorer): HTMLElement {
  const attributes = { type: "search", "aria-label": "Search", placeholder: "Function, file or /regex/" };
  const node = element("input", attributes);
  node.addEventListener("input", () => explorer.set({ search: node.value || null, function: null }));
  node.addEventListener("keydown", (event) => {
    if (event.key === "Enter") stepToMatch(explorer, event.shiftKey ? -1 : 1);
  });
  explorer.follow(() => (node.value = explorer.settings.search ?? ""), ["search"]);
  return withSearchKey(node);
}

export function matchText(explorer: Explorer): string {
  const { matches, chosen, profile, rows } = explorer;
  if (!matches) return explorer.query ? "Not a valid regular expression" : "";
  const count = rows.filter(({ fn }) => matches.isMatch[fn]).length;
  if (count === 0) return matches.isMatch.includes(true) ? "No match under these filters" : "No match";
  const subject = chosen === null ? counted(count, "function") : shortened(functionName(profile, chosen), 40);
  const before = explorer.isCompared
    ? `, baseline ${amountAndShare(explorer, matches.amount, "baseline")}`
    : "";
  return `${subject}: ${amountAndShare(explorer, matches.amount, "run")} with callees${before}`;
}

function matchSteps(explorer: Explorer): HTMLElement {
  const step = (label: string, name: string, key: string, by: 1 | -1) =>
    button(label, () => stepToMatch(explorer, by), { "aria-label": name, title: `${name} (${key})` });
  const place = element("span", { class: "muted place", title: "The boxes that match, widest first" });
  const node = element(
    "span",
    { class: "cluster" },
    step("‹", "Previous match", "Shift+Enter", -1),
    step("›", "Next match", "Enter", 1),
    place,
  );
  explorer.follow(() => {
    const { nodes, current } = matchPlaces(explorer);
    const count = integer(nodes.length);
    node.hidden = !explorer.matches?.outermost.length;
    if (current >= 0) place.textContent = `box ${integer(current + 1)} of ${count}`;
    else if (explorer.isBottomUp) place.textContent = `${count} in the first row`;
    else place.textContent = `${count} outermost ${nodes.length === 1 ? "box" : "boxes"}`;
  });
  return node;
}

export function searchBar(explorer: Explorer): HTMLElement {
  const status = element("span", {
    role: "status",
    title: "The stacks that hold a match, each counted once",
  });
  explorer.follow(() =>
    status.replaceChildren(explorer.matches ? swatch(cssColor(MATCH)) : "", matchText(explorer)),
  );
  const unmark = button("Unmark", () => explorer.set({ function: null }));
  explorer.follow(() => (unmark.hidden = explorer.chosen === null), ["function"]);
  return element("div", { class: "toolbar" }, searchField(explorer), matchSteps(explorer), status, unmark);
}
