// For tests of what a URL holds, and of what it shows to another reader.
import { pathToFileURL } from "node:url";

/** The page writes its URL once changes pause. */
export async function settledUrl(page) {
  await page.waitForTimeout(160);
  return page.url();
}

/** The URL's fragment without the scroll position, which any gesture can set. */
export async function choicesIn(page) {
  const fragment = new URLSearchParams(new URL(await settledUrl(page)).hash.slice(1));
  fragment.delete("place");
  return fragment;
}

/** Loads the URL afresh, as a colleague would, in a window of the given size. */
export async function openAfresh(page, url, size) {
  await page.goto("about:blank");
  if (size) await page.setViewportSize(size);
  await page.goto(url.startsWith("file:") ? url : pathToFileURL(url).href);
  await page.waitForSelector("body[data-ready]");
}
