#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "rlinsight/base/time.h"

namespace rlinsight::device_memory {

// Finds the operator call that contains a moment. Each call points to the nearest earlier one that ends no
// sooner, so a search passes only calls that enclose each other.
class CallIndex {
 public:
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

  struct Call {
    Interval time;
    std::uint32_t value = 0;  // the caller's own
    std::uint32_t outer = kNone;
  };

  void add(Interval time, std::uint32_t value) { calls_.push_back({time, value}); }
  // Call it once, after the last add.
  void link();

  // The innermost call that contains `time`, or kNone.
  [[nodiscard]] std::uint32_t at(Nanos time) const;
  const Call& operator[](std::uint32_t index) const { return calls_[index]; }
  [[nodiscard]] std::size_t size() const { return calls_.size(); }

 private:
  std::vector<Call> calls_;
};

}  // namespace rlinsight::device_memory
