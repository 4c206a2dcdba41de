#include "rlinsight/io/scratch_memory.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <numeric>

#include "support/temp_folder.h"

namespace rlinsight {
namespace {

ScratchVector<int> counting_table(std::size_t count) {
  ScratchVector<int> table(count);
  std::iota(table.begin(), table.end(), 0);
  return table;
}

TEST(ScratchMemory, MovesOnlyTheTablesBeyondItsHeap) {
  const auto memory = std::make_shared<ScratchMemory>(1000 * sizeof(int));
  ScratchVector<int> first = counting_table(1000);
  const int* const rows = first.data();
  hold_in(memory, first);
  EXPECT_EQ(first.data(), rows);
  EXPECT_EQ(memory->file_size(), 0U);

  ScratchVector<int> second = counting_table(3);
  hold_in(memory, second, 5'000'000);
  second.resize(5'000'001, 7);
  EXPECT_GE(memory->file_size(), 5'000'000 * sizeof(int));
  EXPECT_THAT(std::vector(second.begin(), second.begin() + 4), ::testing::ElementsAre(0, 1, 2, 7));
  EXPECT_EQ(second.back(), 7);
}

TEST(ScratchMemory, LastsAsLongAsItsTables) {
  ScratchVector<int> kept;
  {
    ScratchVector<int> table = counting_table(3);
    hold_in(std::make_shared<ScratchMemory>(0), table);
    const int* const rows = table.data();
    kept = std::move(table);
    EXPECT_EQ(kept.data(), rows);
  }
  EXPECT_THAT(kept, ::testing::ElementsAre(0, 1, 2));
}

[[noreturn]] void hold_in_folder(const std::filesystem::path& folder) {
  ::setenv("TMPDIR", folder.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): in a child with one thread
  ScratchVector<int> table = counting_table(3);
  hold_in(std::make_shared<ScratchMemory>(0), table);
  std::_Exit(table.back());
}

TEST(ScratchMemory, LeavesNoFileAndWarnsWithoutAFolder) {
  const testing::TempFolder folder;
  EXPECT_EXIT(hold_in_folder(folder.path()), ::testing::ExitedWithCode(2), "^$");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  EXPECT_EXIT(hold_in_folder(folder.path() / "absent"), ::testing::ExitedWithCode(2),
              "stay in memory.*TMPDIR");
}

}  // namespace
}  // namespace rlinsight
