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

/** Follows the system's theme until the reader chooses one. */
export function startTheme(): void {
  applyTheme();
  systemIsDark.addEventListener("change", applyTheme);
  addEventListener("hashchange", applyTheme);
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
