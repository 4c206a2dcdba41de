import assert from "node:assert/strict";
import { test } from "node:test";
import { ByteReader, readBlock, readColumns, readJson } from "src/report/web/blocks";
import { columns, setBlocks } from "tests/support/page_blocks.mjs";

test("numbers are LEB128, also beyond 32 bits", () => {
  const reader = new ByteReader(Uint8Array.of(0x7f, 0xe5, 0x8e, 0x26, 0x80, 0x80, 0x80, 0x80, 0x80, 0x01));
  assert.deepEqual([reader.number(), reader.number(), reader.number(), reader.done], [127, 624485, 2 ** 35, true]);
});

test("a text is its length in bytes, then UTF-8", () => {
  const reader = new ByteReader(Uint8Array.of(3, 0xc2, 0xb5, 0x73, 9));
  assert.deepEqual([reader.text(), reader.number()], ["µs", 9]);
});

test("blocks are found by name, and a missing one is named", async () => {
  setBlocks({ names: ["gemm"], ...columns("span", { start: [0, 300], none: [] }) });
  assert.deepEqual(await readJson("names"), ["gemm"]);
  assert.deepEqual(await readColumns("span", ["start", "none"]), { start: [0, 300], none: [] });
  await assert.rejects(readBlock("kernels"), /"kernels" is missing/);
});
