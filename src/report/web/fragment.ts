// A page keeps its state in the URL's fragment, so that a link or a reload shows the same view.

export type FragmentValues = Record<string, string[]>;

export function readFragment(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

/** Replaces the given keys, and keeps the others. An empty list removes its key. */
export function writeFragment(values: FragmentValues): void {
  const fragment = readFragment();
  for (const [key, list] of Object.entries(values)) {
    fragment.delete(key);
    for (const value of list) fragment.append(key, value);
  }
  const url = new URL(location.href);
  url.hash = fragment.toString().replaceAll("%2C", ",");
  history.replaceState(null, "", url);
}

/** Writes the values, and lets the page follow them as it follows an edit of the URL. */
export function changeFragment(values: FragmentValues): void {
  const oldURL = location.href;
  writeFragment(values);
  dispatchEvent(new HashChangeEvent("hashchange", { oldURL, newURL: location.href }));
}

/** Calls `listener` when Back, Forward or an edit of the URL changes one of the chosen keys. */
export function onFragmentChange(isChosen: (key: string) => boolean, listener: () => void): void {
  const stateOf = (url: string) =>
    JSON.stringify([...new URLSearchParams(new URL(url).hash.slice(1))].filter(([key]) => isChosen(key)));
  addEventListener("hashchange", ({ oldURL, newURL }) => {
    if (stateOf(oldURL) !== stateOf(newURL)) listener();
  });
}

/** The value if it is a key of `choices`, and else the first of those, which is the default. */
export function oneOf<Value extends string>(choices: Record<Value, unknown>, text: string | null): Value {
  const values = Object.keys(choices) as Value[];
  return values.find((value) => value === text) ?? values[0];
}

export function unlessDefault(choices: Record<string, unknown>, value: string): string[] {
  return value === Object.keys(choices)[0] ? [] : [value];
}

const WRITE_DELAY_MS = 100;
const unwritten = new Set<() => FragmentValues>();
let timer = 0;

function writeNow(): void {
  for (const values of unwritten) writeFragment(values());
  unwritten.clear();
}

/** A listener that writes the values once changes pause: browsers refuse to rewrite the URL for every frame. */
export function fragmentWriter(values: () => FragmentValues): () => void {
  return () => {
    unwritten.add(values);
    clearTimeout(timer);
    timer = setTimeout(writeNow, WRITE_DELAY_MS);
  };
}

let isJumping = false;
const jumpListeners: (() => void)[] = [];

/** Calls `listener` in each new entry of the history. */
export function onJump(listener: () => void): void {
  jumpListeners.push(listener);
}

/** Until the current event is handled, `startHistoryEntry` adds nothing more. Then the URL is written. */
export function stayInHistoryEntry(): void {
  isJumping = true;
  setTimeout(() => {
    isJumping = false;
    writeNow();
  });
}

/** To call before a jump, so that Back returns to what is on screen now. One gesture makes one entry. */
export function startHistoryEntry(): void {
  if (isJumping) return;
  writeNow();
  history.pushState(null, "", location.href);
  stayInHistoryEntry();
  for (const listener of jumpListeners) listener();
}

/** A late write must neither miss the entry that a click leaves, nor land in the one that Back returns to. */
export function startFragment(): void {
  addEventListener("click", writeNow, { capture: true });
  addEventListener("popstate", () => unwritten.clear());
}
