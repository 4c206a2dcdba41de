import assert from "node:assert/strict";
import { test } from "node:test";
import { partOfName, wordsOfLabel } from "src/views/timeline/web/query";

test("the tables' names of collectives fit NCCL's kernels", () => {
  assert.ok(partOfName("all_gather")("ncclDevKernel_AllGather_RING_LL"));
  assert.ok(partOfName("send_receive")("ncclDevKernel_SendRecv"));
  assert.ok(!partOfName("all_gather")("ncclDevKernel_AllReduce_Sum"));
});

test("a rank fits only as a whole word", () => {
  const labels = ["rank 2", "rank 28", "replica 2 rank 0", "replica 0 rank 2"];
  assert.deepEqual(labels.filter(wordsOfLabel("Rank 2 ")), ["rank 2", "replica 0 rank 2"]);
});
