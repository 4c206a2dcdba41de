// One Chromium for all tests of a process, since starting it takes longer than most tests do.
import { after } from "node:test";
import { launchBrowser } from "./browser.mjs";

let launched;
after(async () => (await launched)?.close());

/** A page with its own history and storage, and no network. */
export async function newPage(options = {}) {
  const browser = await (launched ??= launchBrowser());
  return browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true, ...options });
}
