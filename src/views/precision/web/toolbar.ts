// The controls above the chart, and the key below it.
import { zoomButtons } from "@report/controls";
import { button, choice, element } from "@report/dom";
import { counted, integer } from "@report/format";
import { startHistoryEntry } from "@report/fragment";
import type { Dump, Status } from "./data";
import { type Explorer, FILTERS } from "./explorer";
import { errorText, FLOAT16_MAX, gravity, MEASURES, statusLabel } from "./words";

function dumpChoice(explorer: Explorer): HTMLElement {
  const label = (dump: Dump) =>
    dump.label + (dump.firstNonFinite ? " · not finite" : "") + (dump.firstDivergence ? " · diverges" : "");
  const labels = Object.fromEntries(explorer.overview.dumps.map((dump, i) => [i, label(dump)]));
  const node = choice<string>("Dump", labels, (value) => void explorer.open(Number(value)));
  explorer.onChange(() => (node.value = String(explorer.dump)));
  node.hidden = explorer.overview.dumps.length === 1;
  return node;
}

export function toolbar(explorer: Explorer, save: () => void): HTMLElement {
  const measure = choice("Plot", MEASURES, (value) => explorer.change({ measure: value }));
  const onlyMeasure = element("b", {}, MEASURES.magnitude);
  const zoomable = {
    get viewport() {
      return explorer.plot.viewport;
    },
    changed: () => {
      startHistoryEntry();
      explorer.changed("view");
    },
    onChange: (listener: () => void) => explorer.onChange(listener),
  };
  explorer.onChange(() => {
    const { plot } = explorer;
    measure.value = plot.measure;
    measure.hidden = !plot.dump.isCompared;
    onlyMeasure.hidden = plot.dump.isCompared;
  });
  const controls = [dumpChoice(explorer), measure, onlyMeasure, zoomButtons(zoomable, "dump")];
  return element("div", { class: "toolbar" }, ...controls, button("Save PNG", save));
}

function limitsText({ plot, overview }: Explorer): string {
  const [agreeing, diverged] = overview.limits.map(errorText);
  if (plot.measure === "error")
    return `Dashed: agreement ends at ${agreeing}, divergence starts at ${diverged}. Ops that inherit their error are not flagged.`;
  return plot.decades[1] >= Math.log10(FLOAT16_MAX) ? "Dashed: the largest float16." : "";
}

export function statusesShown({ plot: { detail } }: Explorer): Status[] {
  const statuses = new Set([...detail.ops, ...detail.bins].map(({ status }) => status));
  statuses.delete("exempt");
  return [...statuses].sort((a, b) => gravity(a) - gravity(b));
}

/** The choices that change a saved picture. */
export function pictureNotes(explorer: Explorer): string[] {
  const { selected, search, filter, isSearching } = explorer;
  const among = filter === "all" ? "" : ` among ${FILTERS[filter].toLowerCase()}`;
  const found = `Search "${search.trim()}"${among}: ${counted(explorer.matches().length, "op")}. The others are pale.`;
  const framed = selected && explorer.plot.isInView(selected) ? `Framed: ${selected.name}.` : "";
  return [framed, isSearching ? found : "", limitsText(explorer)].filter(Boolean);
}

/** The colours in use, and what the page leaves out of this dump. */
export function chartKey(explorer: Explorer): HTMLElement {
  const node = element("div", { class: "key" });
  explorer.onChange((change) => {
    if (change !== "list") return;
    const { dump, detail } = explorer.plot;
    node.replaceChildren(...statusesShown(explorer).map(statusLabel));
    node.append(element("span", { class: "muted" }, limitsText(explorer)));
    if (detail.bins.length === 0) return;
    const listed = `${integer(detail.ops.length)} of this dump's ${counted(dump.ops + dump.baselineOnly, "op")}`;
    const note =
      `Points, table and search hold ${listed}: the first flagged ones, and the peaks. ` +
      `The pale bands span all ops, ${integer(detail.bins[0].count)} to a band.`;
    node.append(element("span", { class: "muted", role: "note" }, note));
  });
  return node;
}
