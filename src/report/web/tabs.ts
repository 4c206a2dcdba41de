import { button, type Content, element } from "./dom";
import { onFragmentChange, readFragment, writeFragment } from "./fragment";
import { onThemeChange } from "./theme";

export interface Tab {
  /** Its value of the fragment's key `tab`. */
  key: string;
  title: string;
  build: () => Content[];
}

/** The first tab is the default. A panel is built when it is shown, and again when the theme or a key that it `uses` changes. */
export function tabs(label: string, all: Tab[], uses: (key: string) => boolean): HTMLElement {
  const panel = element("div", { role: "tabpanel" });
  const buttons = all.map((tab) => button(tab.title, () => choose(tab), { role: "tab" }));

  function choose(tab: Tab): void {
    writeFragment({ tab: tab === all[0] ? [] : [tab.key] });
    show();
  }

  function show(): void {
    const chosen = all.find((tab) => tab.key === readFragment().get("tab")) ?? all[0];
    buttons.forEach((node, i) => node.setAttribute("aria-selected", String(all[i] === chosen)));
    panel.setAttribute("aria-label", chosen.title);
    panel.replaceChildren(...chosen.build());
  }

  show();
  onFragmentChange((key) => key === "tab" || uses(key), show);
  let theme = document.documentElement.dataset.theme;
  onThemeChange(() => {
    if (theme !== document.documentElement.dataset.theme) show();
    theme = document.documentElement.dataset.theme;
  });
  const list = element("div", { role: "tablist" }, ...buttons);
  return element("section", { class: "tabs", "aria-label": label }, list, panel);
}
