#pragma once

#include <cstdint>
#include <initializer_list>

namespace rlinsight::sim {

// SplitMix64. The distributions of <random> differ between standard libraries, and so would the demo.
class Random {
 public:
  // Each path is a stream of its own, so captures can be simulated in any order.
  Random(std::uint64_t seed, std::initializer_list<std::int64_t> path) : state_(seed) {
    for (const std::int64_t part : path) state_ = next() ^ static_cast<std::uint64_t>(part);
  }

  std::uint64_t next() {
    state_ += 0x9E3779B97F4A7C15U;
    std::uint64_t mixed = (state_ ^ (state_ >> 30U)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
    return mixed ^ (mixed >> 31U);
  }

  // Both bounds can be drawn.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(high - low + 1));
  }

  // `value` give or take `percent`.
  std::int64_t around(std::int64_t value, std::int64_t percent) {
    const std::int64_t spread = value * percent / 100;
    return between(value - spread, value + spread);
  }

  // A factor within `spread` of 1.
  double factor(double spread) {
    return 1 + spread * static_cast<double>(between(-1'000'000, 1'000'000)) / 1'000'000;
  }

 private:
  std::uint64_t state_;
};

}  // namespace rlinsight::sim
