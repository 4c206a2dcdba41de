import { type Content, element } from "@report/dom";
import { MILLISECOND } from "@report/format";
import { evidenceUrl } from "@report/trail";
import type { Capture, Fault, Run } from "./run";
import { pageName } from "./words";

/** Where in a capture to open: at a stage's peak, at a step's end, or at a moment in milliseconds. */
export type Spot = Partial<Record<"stage" | "step" | "at", string | number>>;

export function captureUrl({ id, page }: Capture, spot: Spot = {}): string {
  const fragment = new URLSearchParams();
  if (id !== page.peakCapture) fragment.set("capture", String(id));
  for (const [key, value] of Object.entries<string | number | undefined>(spot))
    if (value !== undefined) fragment.set(key, String(value));
  const text = fragment.toString();
  return encodeURIComponent(page.file) + (text && `#${text}`);
}

export function captureLink(capture: Capture, label: Content = pageName(capture.page), spot?: Spot) {
  return element("a", { href: captureUrl(capture, spot) }, label);
}

/** To the capture's first refusal. */
export function refusalLink(capture: Capture, label?: Content): HTMLElement {
  return captureLink(capture, label, { at: capture.refusals[0].time / MILLISECOND });
}

/** A rank's page lists its faults as findings, in their order. */
export function faultUrl({ pages, faults }: Run, fault: Fault): string {
  const own = faults.filter(({ page }) => page === fault.page);
  return evidenceUrl(encodeURIComponent(pages[fault.page].file), own.indexOf(fault));
}
