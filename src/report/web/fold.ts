// Detail that opens on demand. The fragment's key `fold` lists the folds that are not as they began.
import { type Content, element } from "./dom";
import { onFragmentChange, readFragment, writeFragment } from "./fragment";

export interface FoldOptions {
  key: string;
  /** Whether it starts open. */
  isOpen?: boolean;
  style?: string;
}

export function fold(options: FoldOptions, summary: Content[], ...content: Content[]): HTMLDetailsElement {
  const { key, isOpen = false, style = "fold" } = options;
  const node = element("details", { class: style }, element("summary", {}, ...summary), ...content);
  const wanted = () => readFragment().getAll("fold").includes(key) !== isOpen;
  const follow = () => (node.open = wanted());
  follow();
  onFragmentChange((name) => name === "fold", follow);
  node.addEventListener("toggle", () => {
    if (node.open === wanted()) return;
    const others = readFragment()
      .getAll("fold")
      .filter((name) => name !== key);
    writeFragment({ fold: node.open === isOpen ? others : [...others, key] });
  });
  return node;
}
