#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "rlinsight/base/parallel.h"

namespace rlinsight {

// Calls `task` for 0..count-1, in blocks on the spare threads. Together the tasks go through about `rows`
// rows of some table, and a few of those are not worth a thread.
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

}  // namespace rlinsight
