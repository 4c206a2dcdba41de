import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import playwright from "playwright-core";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

// Playwright's own preferences turn off updates and telemetry. With these, whatever is left can neither look
// up a name nor open a connection: it goes to a proxy that has no address.
const FIREFOX_PREFERENCES = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 1,
  "network.proxy.socks": "proxy.invalid",
  "network.proxy.socks_port": 1080,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.captive-portal-service.enabled": false,
  "dom.push.connection.enabled": false,
  "browser.region.update.enabled": false,
  "browser.region.network.url": "",
  "browser.download.folderList": 2, // that of browser.download.dir
  "browser.download.alwaysOpenPanel": false,
  // Fewer processes, for a quicker start.
  "dom.ipc.processPrelaunch.enabled": false,
  "browser.newtab.preload": false,
  "extensions.webextensions.remote": false,
};

/** The first of these programs on PATH, unless the environment variable names one. */
function findProgram(names, variable) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env[variable] ?? candidates.find(existsSync);
  if (!found) throw new Error(`No ${names[0]} on PATH. Install it, or set ${variable} to a browser's path.`);
  return found;
}

export function launchBrowser() {
  const executablePath = findProgram(["chromium", "chromium-browser", "chromium-headless-shell"], "CHROMIUM");
  return playwright.chromium.launch({ executablePath, args: FLAGS });
}

/** Stock Firefox, over WebDriver BiDi. Playwright's `firefox` needs a patched build of its own. */
export function launchFirefox(downloadFolder) {
  const executablePath = findProgram(["firefox-esr", "firefox"], "FIREFOX");
  return playwright._bidiFirefox.launch({
    executablePath,
    firefoxUserPrefs: { ...FIREFOX_PREFERENCES, "browser.download.dir": downloadFolder },
  });
}
