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
