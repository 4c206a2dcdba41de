import assert from "node:assert/strict";
import { test } from "node:test";
import * as format from "src/report/web/format";
import counts from "tests/rules/counts.json";
import durations from "tests/rules/durations.json";
import fixedDecimals from "tests/rules/fixed_decimals.json";
import shortenedTexts from "tests/rules/shortened_texts.json";
import significantDigits from "tests/rules/significant_digits.json";

const { DAY, MILLISECOND, MINUTE, SECOND } = format;

test("durations follow the shared table", () => {
  for (const { nanos, text } of durations) assert.equal(format.duration(nanos), text.replace("-", "−"));
});

test("a mean's fraction of a nanosecond is rounded first", () => {
  assert.deepEqual([0.4, 12.3, 999.7].map(format.duration), ["0 ms", "12 ns", "1.00 µs"]);
});

test("counts follow the shared table", () => {
  for (const { count, noun, text } of counts) assert.equal(format.counted(count, noun), text);
});

test("shortened texts follow the shared table", () => {
  for (const { text, most, shortened } of shortenedTexts) assert.equal(format.shortened(text, most), shortened);
});

test("decimals and significant digits follow the shared tables", () => {
  for (const { value, decimals, text } of fixedDecimals) assert.equal(format.fixed(value, decimals), text);
  for (const { value, digits, text } of significantDigits) assert.equal(format.significant(value, digits), text);
});

test("a percentage has one decimal, and is 0 of nothing", () => {
  assert.equal(format.percent(3, 7), "42.9%");
  assert.equal(format.percent(1, 16), "6.2%");
  assert.equal(format.percent(5, 0), "0.0%");
});

test("a difference has a sign unless it shows as zero", () => {
  assert.deepEqual([1.6 * SECOND, -14.8 * MILLISECOND, 0].map(format.signedDuration), ["+1.60 s", "−14.8 ms", "0"]);
  assert.deepEqual([30, -30, -0.01].map((part) => format.signedPercent(part, 100)), ["+30.0%", "−30.0%", "0.0%"]);
});

test("a moment has the digits that its precision needs", () => {
  assert.equal(format.moment(0, 1), "0");
  assert.equal(format.moment(1.3 * SECOND, 100 * MILLISECOND), "1.3 s");
  assert.equal(format.moment(1.3 * SECOND, 5 * MILLISECOND), "1.300 s");
  assert.equal(format.moment(-2500, 100), "−2.5 µs");
  assert.equal(format.moment(500 * MILLISECOND, 100 * MILLISECOND, 2 * SECOND), "0.5 s");
});

test("from five minutes on, a moment reads as a clock", () => {
  assert.equal(format.moment(299 * SECOND, SECOND), "299 s");
  assert.equal(format.moment(602.5 * SECOND, 100 * MILLISECOND), "10:02.5");
  assert.equal(format.moment(3599.7 * SECOND, SECOND), "1:00:00");
  assert.equal(format.moment(412 * DAY + 10 * MINUTE, MINUTE), "412d 0:10:00");
});
