import assert from "node:assert/strict";
import { test } from "node:test";
import { amount } from "src/views/flame/web/words";
import amounts from "tests/rules/flame_amounts.json";

test("amounts follow the shared table", () => {
  for (const row of amounts) assert.equal(amount({ unit: row.unit, ticksPerUnit: 1e6 }, row.amount * 1e6), row.text);
});
