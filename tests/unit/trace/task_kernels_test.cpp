#include "trace/ascend/task_kernels.h"

#include <gtest/gtest.h>

namespace rlinsight {

TEST(TaskKernels, GivesEachTaskItsLastKernelWhateverItsId) {
  constexpr std::int64_t kLarge = (std::int64_t{1} << 32) + 7;
  TaskKernels kernels;
  NameId name = 0;
  for (const std::int64_t task : std::vector<std::int64_t>{9, kLarge, 7, -7, 9, kLarge})
    kernels.add(task, {.name = name++});
  kernels.finish_adding();
  const auto name_of = [&](std::int64_t task) {
    const auto kernel = kernels.find(task);
    return kernel ? std::optional(kernel->name) : std::nullopt;
  };
  EXPECT_EQ(name_of(9), 4U);
  EXPECT_EQ(name_of(7), 2U);
  EXPECT_EQ(name_of(-7), 3U);
  EXPECT_EQ(name_of(kLarge), 5U);
  EXPECT_EQ(name_of(8), std::nullopt);
  EXPECT_EQ(name_of(kLarge + 2), std::nullopt);
}

}  // namespace rlinsight
