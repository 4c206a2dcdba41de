// Uses a timeline page as a reader does. It knows the chart only by its pixels and the text drawn on it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { newPage } from "./shared_browser.mjs";

const UNITS_IN_MS = { ns: 1e-6, µs: 1e-3, ms: 1, s: 1e3 };

/** Runs in the page: keeps the text on each canvas since it was last cleared. */
function recordCanvasText() {
  const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.clearRect = function (...args) {
    this.canvas.texts = [];
    clearRect.apply(this, args);
  };
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
    const point = this.getTransform().transformPoint({ x, y });
    this.canvas.texts.push({ text, x: point.x, y: point.y });
    fillText.call(this, text, x, y, ...rest);
  };
}

class TimelinePage {
  constructor(page) {
    this.page = page;
  }

  async settled() {
    await this.page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
    );
    await this.page.waitForSelector('body[data-ready] .chart[aria-busy="false"]');
  }

  /** The text on the chart, in window coordinates, from top to bottom. */
  async texts() {
    await this.settled();
    return this.page.$eval(".chart canvas", (canvas) => {
      const box = canvas.getBoundingClientRect();
      const texts = canvas.texts.map(({ text, x, y }) => ({ text, x: x + box.left, y: y + box.top }));
      return texts.filter(({ y }) => y >= box.top && y <= box.bottom).sort((a, b) => a.y - b.y || a.x - b.x);
    });
  }

  async text(pattern) {
    const texts = await this.texts();
    const found = texts.find(({ text }) => pattern.test(text));
    assert.ok(found, `${pattern} is not among ${JSON.stringify(texts.map(({ text }) => text))}`);
    return found;
  }

  async rowLabels() {
    return (await this.texts()).filter(({ text }) => /rank \d+/.test(text)).map(({ text }) => text);
  }

  /** The mapping between milliseconds and window x, read off the axis. */
  async axis() {
    const times = (await this.texts()).flatMap(({ text, x, y }) => {
      const [, value, unit] = /^([\d.]+) (ns|µs|ms|s)$/.exec(text) ?? [];
      return unit ? [{ time: value * UNITS_IN_MS[unit], x: x - 4, y }] : []; // a label starts 4 px after its tick
    });
    const ticks = times.filter(({ y }) => y === times[0].y); // those further down are captions
    const [first, last] = [ticks[0], ticks.at(-1)];
    const msPerPixel = (last.time - first.time) / (last.x - first.x);
    return {
      msPerPixel,
      x: (time) => first.x + (time - first.time) / msPerPixel,
      time: (x) => first.time + (x - first.x) * msPerPixel,
    };
  }

  /** The point at a time in the row whose label matches. */
  async point(label, time) {
    return { x: (await this.axis()).x(time), y: (await this.text(label)).y };
  }

  /** The tooltip's text with its white space collapsed, or null when there is none. */
  async hover({ x, y }) {
    await this.page.mouse.move(x, y);
    await this.settled();
    const tooltip = this.page.getByRole("tooltip");
    return (await tooltip.isVisible()) ? (await tooltip.innerText()).replace(/\s+/g, " ") : null;
  }

  async drag(from, to) {
    await this.page.mouse.move(from.x, from.y);
    await this.page.mouse.down();
    await this.page.mouse.move(to.x, to.y, { steps: 3 });
    await this.page.mouse.up();
  }

  async clickText(pattern) {
    const { x, y } = await this.text(pattern);
    await this.page.mouse.click(x + 5, y);
  }

  /** The chart's colours as "#rrggbb", from a point to the right. */
  async colors({ x, y }, count) {
    await this.settled();
    const read = (canvas, [left, top, width]) => {
      const box = canvas.getBoundingClientRect();
      const { data } = canvas
        .getContext("2d")
        .getImageData(Math.round(left - box.left), Math.round(top) - Math.round(box.top), width, 1);
      const hex = (at) =>
        [0, 1, 2].map((channel) => data[at + channel].toString(16).padStart(2, "0")).join("");
      return Array.from({ length: width }, (_, i) => `#${hex(4 * i)}`);
    };
    return this.page.$eval(".chart canvas", read, [x, y, count]);
  }

  async color(point) {
    return (await this.colors(point, 1))[0];
  }

  /** The colour that the legend shows beside a text. */
  async legendColor(text) {
    const swatch = this.page.locator(".legend :is(button, span)", { hasText: text }).locator(".swatch");
    const css = await swatch.evaluate((node) => getComputedStyle(node).backgroundColor);
    return `#${css
      .match(/\d+/g)
      .map((channel) => Number(channel).toString(16).padStart(2, "0"))
      .join("")}`;
  }

  /** The text of each cell, row by row, of the table in a named section. */
  rows(name) {
    const rows = this.page
      .getByRole("tabpanel")
      .getByRole("region", { name, exact: true })
      .locator("tbody tr");
    return rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent.trim())));
  }

  openTab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  /** What the line below the chart says is marked. */
  marked() {
    return this.page.getByLabel("Marked evidence").innerText();
  }

  /** Types a query, and returns what the page says it found. */
  async find(query) {
    await this.page.getByLabel("Find by name").fill(query);
    await this.page.waitForURL((url) => new URLSearchParams(url.hash.slice(1)).get("find") === query.trim());
    return this.matches();
  }

  matches() {
    return this.page.getByLabel("Matches", { exact: true }).filter({ hasNotText: "Searching" }).innerText();
  }

  async currentMatch() {
    await this.settled();
    return this.page.getByLabel("Current match").innerText();
  }

  async nextMatch() {
    await this.page.getByLabel("Find by name").press("Enter");
    return this.currentMatch();
  }

  /** The colours of the frames and marks that lie over the chart, down a column of pixels; null where none is. */
  async overlayColors({ x, y }, count) {
    await this.settled();
    const read = (canvas, [left, top, height]) => {
      const box = canvas.getBoundingClientRect();
      const { data } = canvas.getContext("2d").getImageData(left - box.left, top - box.top, 1, height);
      const hex = (at) =>
        [...data.subarray(at, at + 3)].map((part) => part.toString(16).padStart(2, "0")).join("");
      return Array.from({ length: height }, (_, i) => (data[4 * i + 3] === 255 ? `#${hex(4 * i)}` : null));
    };
    return this.page.$eval(".chart .overlay", read, [x, y, count]);
  }

  /** All the text in the picture that Save PNG makes, line after line. */
  async savedText() {
    await this.page.evaluate(() => {
      const { toDataURL } = HTMLCanvasElement.prototype;
      HTMLCanvasElement.prototype.toDataURL = function (...args) {
        window.savedText = this.texts.map(({ text }) => text).join(" ");
        return toDataURL.apply(this, args);
      };
    });
    await this.press("Save PNG");
    return this.page.evaluate(() => window.savedText);
  }

  /** Whether all of an element is in the window. */
  isInSight(locator) {
    return locator.evaluate((node) => {
      const { top, bottom } = node.getBoundingClientRect();
      return top >= 0 && bottom > top && bottom <= innerHeight;
    });
  }

  choose(name, label) {
    return this.page.getByRole("combobox", { name, exact: true }).selectOption({ label });
  }

  press(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }
}

export function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}

/**
 * Starts a browser for a test file, and returns its `test`. A test gets `open(file, options)`, and fails if any
 * page that it opened logged an error, showed a dialog or asked for anything but its own file. A page is
 * scrolled to its chart, unless it is opened `atTop`.
 */
export function pageTests() {
  return (name, body) =>
    test(name, async (t) => {
      const problems = [];
      await body(async (file, { fragment = "", atTop = false, ...options } = {}) => {
        const url = pathToFileURL(file).href;
        const page = await newPage(options);
        page.setDefaultTimeout(15_000);
        t.after(() => page.close());
        page.on("request", (request) => request.url().split("#")[0] !== url && problems.push(request.url()));
        page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
        page.on("pageerror", (error) => problems.push(error.stack));
        page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
        await page.addInitScript(recordCanvasText);
        await page.goto(url + fragment);
        const view = new TimelinePage(page);
        await view.settled();
        if (!atTop) await page.locator(".timeline").evaluate((node) => node.scrollIntoView());
        return view;
      });
      assert.deepEqual(problems, []);
    });
}
