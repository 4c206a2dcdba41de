#include "levels.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace rlinsight::device_memory {

std::vector<MemoryLevel> levels_of(const std::vector<Allocation>& allocations) {
  std::vector<MemoryLevel> levels;
  std::int64_t allocated = 0;
  for (const Allocation& block : allocations) {
    if (block.start == kBeforeCapture) {
      allocated += block.size;
    } else {
      levels.push_back({block.start, block.size});
    }
    if (block.end != kNeverFreed) levels.push_back({block.end, -block.size});
  }
  // At one time, frees come first, as in Allocation::live_at.
  std::ranges::sort(levels, {},
                    [](const MemoryLevel& change) { return std::pair(change.time, change.allocated); });
  for (MemoryLevel& level : levels) level.allocated = allocated += level.allocated;
  return levels;
}

MemoryLevel level_at(const std::vector<MemoryLevel>& levels, Nanos time) {
  const auto after = std::ranges::upper_bound(levels, time, {}, &MemoryLevel::time);
  return after == levels.begin() ? *after : *std::prev(after);
}

MemorySpan measure_span(const std::vector<MemoryLevel>& levels, Interval time) {
  MemorySpan span{.time = time};
  auto level = std::ranges::lower_bound(levels, time.start, {}, &MemoryLevel::time);
  if (level != levels.begin() && (level == levels.end() || level->time > time.start)) --level;
  for (; level != levels.end() && level->time <= time.end; ++level) {
    span.peak_allocated = std::max(span.peak_allocated, level->allocated);
    span.peak_reserved = std::max(span.peak_reserved, level->reserved);
    span.held_after = level->allocated;
  }
  return span;
}

std::uint64_t fold_levels(std::vector<MemoryLevel>& levels, std::size_t most) {
  constexpr std::size_t kKeptOfARun = 4;
  if (levels.size() <= most) return 0;
  const std::size_t run_length = levels.size() * kKeptOfARun / std::max(most, kKeptOfARun) + 1;
  std::vector<MemoryLevel> kept{levels.front()};
  for (std::size_t first = 1; first < levels.size(); first += run_length) {
    const auto run = std::span(levels).subspan(first, std::min(run_length, levels.size() - first));
    std::array chosen{std::ranges::min_element(run, {}, &MemoryLevel::allocated),
                      std::ranges::max_element(run, {}, &MemoryLevel::allocated),
                      std::ranges::max_element(run, {}, &MemoryLevel::reserved), run.end() - 1};
    std::ranges::sort(chosen);
    for (std::size_t index = 0; index < kKeptOfARun; ++index) {
      if (index == 0 || chosen[index] != chosen[index - 1]) kept.push_back(*chosen[index]);
    }
  }
  const std::uint64_t gone = levels.size() - kept.size();
  levels = std::move(kept);
  return gone;
}

}  // namespace rlinsight::device_memory
