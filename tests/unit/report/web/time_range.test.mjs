import assert from "node:assert/strict";
import { test } from "node:test";
import { parseRange, rangeText, rangeWords } from "src/report/web/time_range";

test("a URL has a range in milliseconds, to the nanosecond", () => {
  assert.deepEqual(rangeText({ start: 1_500_000.4, end: 14_815_016 }), ["1.5,14.815016"]);
  assert.deepEqual(rangeText(null), []);
  assert.deepEqual(parseRange("-1.5,800"), { start: -1.5e6, end: 8e8 });
});

test("a range that makes no sense is none", () => {
  for (const text of [null, "", "5", "5,5", "7,5", "a,b", "0,Infinity"]) assert.equal(parseRange(text), null, text);
});

test("a range in words shows its ends to a hundredth of its length", () => {
  assert.equal(rangeWords({ start: 8e8, end: 1.3e9 }), "500 ms, from 800 ms to 1.300 s");
});
