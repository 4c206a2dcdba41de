import assert from "node:assert/strict";
import { test } from "node:test";
import { memberWords } from "src/views/timeline/web/member_words";

const ranks = (...numbers) => memberWords(numbers.map((number) => `rank ${number}`));

test("ranks read as runs or as a stride", () => {
  assert.equal(ranks(3), "rank 3");
  assert.equal(ranks(0, 1, 2, 3, 9), "ranks 0–3, 9");
  assert.equal(ranks(1, 5), "ranks 1, 5");
  assert.equal(ranks(0, 8, 16, 24, 32), "ranks 0, 8, …, 32");
  assert.equal(memberWords(["replica 2 rank 0", "replica 2 rank 1"]), "replica 2 ranks 0–1");
});

test("any other set gets its size and its ends", () => {
  assert.equal(ranks(0, 2, 5, 9, 14), "5 workers from rank 0 to rank 14");
  assert.equal(
    memberWords(["replica 0 rank 1", "replica 1 rank 0", "rank 0"]),
    "3 workers from replica 0 rank 1 to rank 0",
  );
  assert.equal(memberWords(["pid 7", "pid 8"]), "pid 7, pid 8");
});
