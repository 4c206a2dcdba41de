/** Strings become text nodes, so a name from a profile can never turn into markup. */
export type Content = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Content[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function button(label: Content, action: () => void, attributes: Record<string, string> = {}) {
  const node = element("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", action);
  return node;
}

/** A drop-down list; `labels` maps each value to its text. */
export function choice<Value extends string>(
  name: string,
  labels: Record<Value, string>,
  chosen: (value: Value) => void,
): HTMLSelectElement {
  const options = Object.entries<string>(labels).map(([value, label]) => element("option", { value }, label));
  const node = element("select", { "aria-label": name, title: name }, ...options);
  node.addEventListener("change", () => chosen(node.value as Value));
  return node;
}

export function swatch(background: string): HTMLElement {
  const node = element("span", { class: "swatch" });
  node.style.background = background;
  return node;
}

/** Whether a key press is meant for the browser or a field, and not for the page's shortcuts. */
export function isTaken(event: KeyboardEvent): boolean {
  const { target } = event;
  const isField = target instanceof HTMLInputElement && target.type !== "checkbox";
  const isListKey = target instanceof HTMLSelectElement && event.key.startsWith("Arrow");
  return isField || isListKey || event.ctrlKey || event.metaKey || event.altKey;
}

/** The text, with no line break between a number and its unit. */
export function sentence(text: string): Content[] {
  const pieces = text.split(/(\d (?:ns|µs|us|ms|s|min|h)\b)/);
  return pieces.map((piece, i) => (i % 2 ? element("span", { class: "unbroken" }, piece) : piece));
}
