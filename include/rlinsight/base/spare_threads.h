#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <initializer_list>

#include "rlinsight/base/parallel.h"

// Two uses of parallel_for_on_spare_threads.
namespace rlinsight {

// Runs tasks that do not depend on each other. The longest should come first.
inline void run_together(std::initializer_list<std::function<void()>> tasks) {
  parallel_for_on_spare_threads(tasks.size(), [&](std::size_t index) { tasks.begin()[index](); });
}

// Calls `visit` for 0..count-1, where one call is too short to be worth a thread.
template <typename Visit>
void for_each_in_chunks(std::size_t count, const Visit& visit) {
  constexpr std::size_t kChunk = 512;
  parallel_for_on_spare_threads((count + kChunk - 1) / kChunk, [&](std::size_t chunk) {
    for (std::size_t index = chunk * kChunk; index < std::min(count, (chunk + 1) * kChunk); ++index)
      visit(index);
  });
}

}  // namespace rlinsight
