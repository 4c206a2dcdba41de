#include <gtest/gtest.h>

#include <algorithm>

#include "views/memory/digest.h"

namespace rlinsight::memory_test {
namespace {

// 10,000 short blocks of 1 to 7 bytes on top of 100, and one spike of 5,000.
MemoryTrace spiky_trace() {
  DeviceMemory memory;
  for (std::int64_t index = 0; index < 10'000; ++index) {
    const std::int64_t size = index == 6'001 ? 5'000 : 1 + index % 7;
    memory.allocations.push_back({10 * index, 10 * index + 5, size, 1});
    memory.levels.push_back({10 * index, 100 + size, 8'000});
    memory.levels.push_back({10 * index + 5, 100, 8'000});
  }
  return {.file = "file",
          .stages = {.role = "role"},
          .names = {"", "op"},
          .stacks = {StackNode{}},
          .devices = {memory}};
}

TEST(MemoryBudget, KeepsTheSpikeAndEveryFigure) {
  const MemoryCapture capture = digest_memory(spiky_trace(), StageTable(), 100).devices.at(0);
  EXPECT_EQ(capture.peak_allocated, 5'100);
  EXPECT_EQ(capture.peak_time, 60'010);
  EXPECT_EQ(capture.held_before, 100);
  EXPECT_EQ(capture.at_peak.bytes, 5'000);
  EXPECT_EQ(capture.held_before_at_peak, 100);

  EXPECT_LE(capture.levels.size(), 205U);
  EXPECT_EQ(capture.levels.size() + capture.omitted.levels, 20'001U);
  EXPECT_TRUE(std::ranges::is_sorted(capture.levels, {}, &MemoryLevel::time));
  EXPECT_EQ(std::ranges::count(capture.levels, 5'100, &MemoryLevel::allocated), 1);
  EXPECT_EQ(std::ranges::count(capture.allocations, 5'000, &Allocation::size), 1);
  EXPECT_EQ(std::ranges::count(capture.allocations, 7, &Allocation::size), 99);
  EXPECT_EQ(capture.omitted.allocations, 9'900U);
}

TEST(MemoryBudget, LeavesASmallCaptureWhole) {
  const MemoryCapture capture = digest_memory(spiky_trace(), StageTable(), 20'000).devices.at(0);
  EXPECT_EQ(capture.allocations.size(), 10'000U);
  EXPECT_EQ(capture.omitted.levels, 0U);
}

}  // namespace
}  // namespace rlinsight::memory_test
