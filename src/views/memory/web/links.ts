import { type Content, element } from "@report/dom";
import type { Capture } from "./run";
import { pageName } from "./words";

/** Opens a capture on its page; with `stage`, at that stage's peak. */
export function captureUrl({ id, page }: Capture, stage?: string): string {
  const fragment = new URLSearchParams();
  if (id !== page.peakCapture) fragment.set("capture", String(id));
  if (stage) fragment.set("stage", stage);
  const text = fragment.toString();
  return encodeURIComponent(page.file) + (text && `#${text}`);
}

export function captureLink(capture: Capture, label: Content = pageName(capture.page), stage?: string) {
  return element("a", { href: captureUrl(capture, stage) }, label);
}
