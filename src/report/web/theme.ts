import { button } from "./dom";
import { readFragment, writeFragment } from "./fragment";

/** The colours of base.css, for drawing on a canvas. */
export interface Theme {
  isDark: boolean;
  page: string;
  panel: string;
  text: string;
  muted: string;
  line: string;
  grid: string;
  accent: string;
  loss: string;
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const listeners: (() => void)[] = [];

export function currentTheme(): Theme {
  const style = getComputedStyle(document.documentElement);
  const color = (name: string) => style.getPropertyValue(`--${name}`).trim();
  return {
    isDark: document.documentElement.dataset.theme === "dark",
    page: color("page"),
    panel: color("panel"),
    text: color("text"),
    muted: color("muted"),
    line: color("line"),
    grid: color("grid"),
    accent: color("accent"),
    loss: color("loss"),
  };
}

export function onThemeChange(listener: () => void): void {
  listeners.push(listener);
}

function applyTheme(): void {
  const chosen = readFragment().get("theme");
  const isDark = chosen ? chosen === "dark" : systemIsDark.matches;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  for (const listener of listeners) listener();
}

/** The URL, with the theme that the reader chose on this page. */
export function withTheme(href: string): string {
  const [url, theme] = [new URL(href, location.href), readFragment().get("theme")];
  const fragment = new URLSearchParams(url.hash.slice(1));
  if (theme) fragment.set("theme", theme);
  url.hash = fragment.toString();
  return theme ? url.href : href;
}

function keepThemeInLinks(): void {
  addEventListener("click", ({ target }) => {
    const link = target instanceof Element && target.closest<HTMLAnchorElement>('a[href*=".html"]');
    if (link && readFragment().has("theme")) link.href = withTheme(link.href);
  });
}

/** Follows the system's theme until the reader chooses one. */
export function startTheme(): void {
  applyTheme();
  systemIsDark.addEventListener("change", applyTheme);
  addEventListener("hashchange", applyTheme);
  keepThemeInLinks();
}

export function themeButton(): HTMLElement {
  const label = () => (currentTheme().isDark ? "Light theme" : "Dark theme");
  const node = button(label(), () => {
    writeFragment({ theme: [currentTheme().isDark ? "light" : "dark"] });
    applyTheme();
  });
  onThemeChange(() => (node.textContent = label()));
  return node;
}
