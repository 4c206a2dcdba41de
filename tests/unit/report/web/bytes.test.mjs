import assert from "node:assert/strict";
import { test } from "node:test";
import { bytes, parseBytes, signedBytes } from "src/report/web/bytes";
import sizes from "tests/rules/byte_sizes.json";

test("sizes follow the shared table", () => {
  for (const row of sizes) assert.equal(bytes(row.bytes), row.text.replace("-", "−"));
});

test("growth has a sign", () => {
  assert.deepEqual([2048, -2048, 0].map(signedBytes), ["+2.0 KiB", "−2.0 KiB", "0"]);
});

test("a typed size is binary, however its unit is spelled", () => {
  const typed = ["512", " 512 bytes ", "1.5 KiB", ".5k", "10 MB", "2g", "1T"];
  assert.deepEqual(typed.map(parseBytes), [512, 512, 1536, 512, 10 * 2 ** 20, 2 ** 31, 2 ** 40]);
});

test("a comma groups three digits, and is otherwise a decimal comma", () => {
  assert.deepEqual(["83,886,080", "1,5 k", "0,125 k"].map(parseBytes), [83886080, 1536, 128]);
});

test("anything else is no size", () => {
  for (const text of ["", "MiB", "-1", "1 PiB", "1.2.3"]) assert.equal(parseBytes(text), NaN, text);
});
