#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

#include "rlinsight/base/op_class.h"
#include "rlinsight/base/time.h"

namespace rlinsight {

// What the time on a critical path goes to. The first nine are those of OpClass.
enum class PathClass : std::uint8_t {
  Matmul,
  Attention,
  Moe,
  Normalisation,
  Elementwise,
  Optimizer,
  Transfer,
  Copy,
  OtherCompute,
  Host,
  Launch,  // the few microseconds from a launch, or from the previous op, to an op's start
  BetweenStages,
  Unknown,
};

inline constexpr std::size_t kPathClasses = 13;

// As in summary.json.
inline constexpr std::array<std::string_view, kPathClasses> kPathClassNames{
    "matmul", "attention",     "moe",  "normalisation", "elementwise",    "optimizer", "transfer",
    "copy",   "other_compute", "host", "launch",        "between_stages", "unknown"};

// For people.
inline constexpr std::array<std::string_view, kPathClasses> kPathClassWords{
    "matrix products", "attention",      "MoE",           "normalisation", "elementwise ops",
    "the optimizer",   "transfers",      "data movement", "other compute", "the host",
    "launch latency",  "between stages", "unknown"};

inline PathClass path_class_of(OpClass op_class) { return static_cast<PathClass>(op_class); }

inline bool is_compute(PathClass one) {
  return one <= PathClass::Optimizer || one == PathClass::OtherCompute;
}

struct PathSplit {
  std::array<Nanos, kPathClasses> times{};

  Nanos& operator[](PathClass one) { return times[static_cast<std::size_t>(one)]; }
  Nanos operator[](PathClass one) const { return times[static_cast<std::size_t>(one)]; }
  void operator+=(const PathSplit& more) {
    for (std::size_t i = 0; i < kPathClasses; ++i) times[i] += more.times[i];
  }
  [[nodiscard]] Nanos whole() const { return std::reduce(times.begin(), times.end()); }
};

}  // namespace rlinsight
