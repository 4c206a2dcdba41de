import { type Content, element } from "../common/dom";
import { readFragment } from "../common/fragment";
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

/** The URL, with the theme that the reader chose on this page. */
export function withTheme(href: string): string {
  const [url, theme] = [new URL(href, location.href), readFragment().get("theme")];
  const fragment = new URLSearchParams(url.hash.slice(1));
  if (theme) fragment.set("theme", theme);
  url.hash = fragment.toString();
  return theme ? url.href : href;
}

export function keepThemeInLinks(): void {
  addEventListener("click", ({ target }) => {
    const link = target instanceof Element && target.closest<HTMLAnchorElement>("a[href]");
    if (link && readFragment().has("theme")) link.href = withTheme(link.href);
  });
}
