#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>

#include "rlinsight/base/parallel.h"

// Two uses of parallel_for_on_spare_threads.
namespace rlinsight {

// Runs tasks that do not depend on each other. The longest should come first.
inline void run_together(std::initializer_list<std::function<void()>> tasks) {
  parallel_for_on_spare_threads(tasks.size(), [&](std::size_t index) { tasks.begin()[index](); });
}

// Calls `task` for 0..count-1, in blocks. Together the tasks go through about `rows` rows of some table, and
// a few of those are not worth a thread.
template <typename Task>
void for_each_index(std::size_t count, std::size_t rows, const Task& task) {
  constexpr std::size_t kRowsOfABlock = 4096;
  const std::size_t blocks = std::min(count, 1 + rows / kRowsOfABlock);
  parallel_for_on_spare_threads(blocks, [&](std::size_t block) {
    const std::size_t end = count * (block + 1) / blocks;
    for (std::size_t index = count * block / blocks; index < end; ++index)
      task(static_cast<std::uint32_t>(index));
  });
}

// The same for short tasks of one size.
template <typename Task>
void for_each_index(std::size_t count, const Task& task) {
  constexpr std::size_t kRowsOfATask = 8;
  for_each_index(count, count * kRowsOfATask, task);
}

}  // namespace rlinsight
