// Brings a match of a search into view.
import { toggled } from "@report/collections";
import type { Chart } from "./chart";
import { itemRange } from "./detail";
import { nearestSpan } from "./groups";
import type { Span } from "./run";
import { type Match, spansWithin } from "./search";
import { rowOf } from "./targets";

const MARGIN_AROUND_EVENT = 2;

/** The span below which the match lies, if its row must be open to show it. */
function spanToOpen({ run, settings, viewport }: Chart, match: Match): Span | undefined {
  if ("worker" in match) return nearestSpan(spansWithin(run, [match.worker.label]), viewport.range);
  if (!("lane" in match)) return undefined;
  const spans = spansWithin(run, settings.within).filter((span) => span.capture === match.lane.capture);
  return nearestSpan(spans, itemRange(match.lane, match.item));
}

/**
 * A worker is opened at the time that is in view; all else is zoomed to. `opened` is the key of the row that the
 * previous jump opened, which closes unless this one needs it. Returns the same for this jump.
 */
export async function goToMatch(chart: Chart, match: Match, opened?: string): Promise<string | undefined> {
  const span = spanToOpen(chart, match);
  const groupKey = () => span && rowOf(chart.scene.layout, { span })?.group.key;
  const isKept = opened !== undefined && opened === groupKey();
  if (opened !== undefined && !isKept) chart.change({ open: toggled(chart.settings.open, opened) });
  // A marked collective lays a veil over all else.
  if (chart.settings.marked?.call !== undefined) chart.change({ marked: null });
  const wasOpen = chart.settings.open;
  if (span) await chart.open(span);
  if ("step" in match) chart.focus({ time: match.step });
  if ("span" in match) chart.focus({ time: match.span, stage: match.span.stage, worker: match.span.worker });
  if ("lane" in match) chart.viewport.show(itemRange(match.lane, match.item), MARGIN_AROUND_EVENT);
  if ("span" in match || "lane" in match) chart.scrollTo(rowOf(chart.scene.layout, match));
  chart.changed();
  const key = groupKey();
  return isKept || (key !== undefined && !wasOpen.has(key)) ? key : undefined;
}
