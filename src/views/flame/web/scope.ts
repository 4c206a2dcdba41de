// What the filters keep, in words: for the subtitle, a saved picture, and a graph that they leave empty.
import { counted, percent, shortened } from "@report/format";
import { type Explorer, FILTERS } from "./explorer";
import { amount, functionName } from "./words";

type Filter = (typeof FILTERS)[number];

/** "rank 3". The empty label is that of the stacks without one. */
export function filterText(key: Filter, label: string): string {
  if (label === "") return key === "replica" ? "no replica" : `unknown ${key}`;
  return `${key} ${shortened(label, 60)}`;
}

function chosenLabels({ settings, profile }: Explorer): [Filter, string][] {
  return FILTERS.flatMap((key): [Filter, string][] => {
    const label = settings[key];
    const keepsAll = label === null || (label === "" && profile.groups.every((group) => group[key] === ""));
    return keepsAll ? [] : [[key, label]];
  });
}

const listed = (labels: [Filter, string][]) => labels.map((one) => filterText(...one)).join(", ");

export function isFiltered(explorer: Explorer): boolean {
  return explorer.keepsIdleOnly || chosenLabels(explorer).length > 0;
}

function scopeText(explorer: Explorer): string {
  const isIdle = explorer.keepsIdleOnly || explorer.profile.isIdleOnly;
  return [listed(chosenLabels(explorer)), isIdle && "only while the device was idle"]
    .filter(Boolean)
    .join(", ");
}

/** `everything` is the run's amount without filters. */
export function subtitle(explorer: Explorer, everything: number): string {
  const { profile, whole, isCompared } = explorer;
  const part = `${amount(profile, whole.run)} of ${amount(profile, everything)} (${percent(whole.run, everything)})`;
  const baseline = isCompared
    ? `against a baseline of ${amount(profile, whole.baseline)}`
    : "not compared: the baseline has nothing under these filters";
  return [
    counted(profile.files, "file"),
    whole.run === everything ? amount(profile, everything) : part,
    scopeText(explorer),
    profile.hasBaseline && baseline,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** Why the graph is empty. */
export function emptyText(explorer: Explorer): string {
  const { profile, keepsIdleOnly } = explorer;
  if (keepsIdleOnly && !profile.knowsIdle) return "This profile does not tell when a device was idle.";
  const labels = chosenLabels(explorer);
  const absent = labels.filter(([key, label]) => profile.groups.every((group) => group[key] !== label));
  if (absent.length > 0) return `This profile has no stacks of ${listed(absent)}.`;
  const place = labels.length > 0 ? ` for ${listed(labels)}` : "";
  return keepsIdleOnly || profile.isIdleOnly
    ? `No stack is recorded${place} while a device was idle.`
    : `No stack is recorded${place}.`;
}

/** The choices that change a saved picture. `match` is the figure of the search or of the marked function. */
export function pictureNotes(explorer: Explorer, match: string): string[] {
  const { profile, graph, zoom, chosen } = explorer;
  const scope = scopeText(explorer);
  const view = [
    explorer.isBottomUp ? "Bottom up: self time first, then the callers" : "Top down",
    zoom.box.parent && `zoomed to ${shortened(functionName(profile, zoom.box.fn), 80)}`,
    explorer.isCompared && `colours compare ${explorer.comparesShares ? "shares" : "amounts"}`,
    graph.side === "baseline" && "widths of the baseline",
  ];
  const marked = chosen === null ? explorer.query && `Search "${explorer.query}"` : "Marked in purple";
  return [view.filter(Boolean).join("; "), scope && `Filter: ${scope}`, marked && `${marked}. ${match}`]
    .filter(Boolean)
    .map((note) => `${note}.`);
}
