import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { newPage } from "./shared_browser.mjs";

/** Runs `use` on the file, and fails if it logged an error or asked for more than pages beside it. */
export async function withPage(file, use) {
  const page = await newPage();
  const [url, problems] = [pathToFileURL(file).href, []];
  const isSibling = (request) => request.isNavigationRequest() && request.url().startsWith(new URL(".", url).href);
  page.on("request", (request) => isSibling(request) || problems.push(request.url()));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack));
  await page.goto(url);
  if (file.endsWith(".html")) await page.waitForSelector("body[data-ready]");
  await use(page);
  await page.close();
  assert.deepEqual(problems, []);
}
