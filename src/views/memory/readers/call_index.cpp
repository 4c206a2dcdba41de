#include "call_index.h"

#include <algorithm>
#include <utility>

namespace rlinsight::device_memory {

void CallIndex::link() {
  const auto order = [](const Call& call) { return std::pair(call.time.start, -call.time.end); };
  if (!std::ranges::is_sorted(calls_, {}, order)) std::ranges::stable_sort(calls_, {}, order);
  for (std::uint32_t index = 1; index < calls_.size(); ++index) {
    std::uint32_t outer = index - 1;
    while (outer != kNone && calls_[outer].time.end < calls_[index].time.end) outer = calls_[outer].outer;
    calls_[index].outer = outer;
  }
}

std::uint32_t CallIndex::at(Nanos time) const {
  const auto after =
      std::ranges::upper_bound(calls_, time, {}, [](const Call& call) { return call.time.start; });
  std::uint32_t index =
      after == calls_.begin() ? kNone : static_cast<std::uint32_t>(after - calls_.begin() - 1);
  while (index != kNone && calls_[index].time.end < time) index = calls_[index].outer;
  return index;
}

}  // namespace rlinsight::device_memory
