// What a capture keeps of its operators. It grows with the different operators and shapes, not with their
// calls.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "callers.h"
#include "cost.h"
#include "rlinsight/base/op_class.h"

namespace rlinsight {

using ClassTimes = std::array<Nanos, kOpClassNames.size()>;

// The class with the most time.
inline OpClass main_class(const ClassTimes& times) {
  return static_cast<OpClass>(std::ranges::max_element(times) - times.begin());
}

inline bool multiplies(OpClass op_class) {
  return op_class == OpClass::Matmul || op_class == OpClass::Attention || op_class == OpClass::Moe;
}

inline void add_to(ClassTimes& sum, const ClassTimes& more) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum.at(i) += more.at(i);
}

// How much was asked of an operator, summed over calls. All 0 without shapes.
struct Load {
  double flops = 0;
  double bytes = 0;
  std::array<double, 3> elements{};  // of its first three operands

  [[nodiscard]] double all_elements() const { return elements[0] + elements[1] + elements[2]; }
  void add(const Load& more, double times = 1) {
    flops += times * more.flops;
    bytes += times * more.bytes;
    for (std::size_t i = 0; i < elements.size(); ++i) elements.at(i) += times * more.elements.at(i);
  }
};

struct LongestCall {
  Nanos time = -1;  // of its device ops
  Interval extent;  // from the first of them to the last

  // Whether it has become `other`.
  bool keep_longer(const LongestCall& other) {
    if (other.time <= time) return false;
    *this = other;
    return true;
  }
};

// The device work that one operator launched; or where no operator is known, one kernel. An operator has
// further rows for its communication, and for each type that it multiplies.
struct OperatorTotal {
  std::uint32_t name = 0;  // index into the name table
  OpClass op_class = OpClass::Other;
  std::optional<DataType> product_type;  // set if its FLOPs are those of matrix units
  bool is_kernel = false;
  bool is_least = false;     // as in OperatorCost
  bool lacks_bytes = false;  // some calls have FLOPs and no bytes
  std::uint64_t calls = 0;
  Nanos time = 0;
  Nanos backward = 0;
  Nanos shaped = 0;    // of the calls that have a shape
  Nanos modelled = 0;  // of those that have a cost too
  Load load;
  LongestCall longest;
};

// An operator with one shape.
struct ShapeKind {
  std::uint32_t name = 0;  // as in OperatorTotal
  bool is_kernel = false;
  Pass pass = Pass::Unknown;
  std::string dims;   // as dims_text gives them
  std::string types;  // likewise
  std::optional<OperatorCost> cost;
  double elements = 0;
  bool ran_tf32 = false;

  bool operator==(const ShapeKind&) const = default;
};

struct ShapeTotal {
  std::uint32_t kind = 0;  // index into the shapes of its digest or timeline
  OpClass op_class = OpClass::Other;
  std::uint64_t calls = 0;
  Nanos time = 0;
  Nanos beside_comm = 0;
  LongestCall longest;
};

struct ModuleTotal {
  std::uint32_t name = 0;
  Nanos time = 0;
  Nanos backward = 0;
};

enum class EnginePhase : std::uint8_t { Prefill, Mixed, Decode };

// An engine's iterations of one phase and about one size.
struct IterationTotal {
  EnginePhase phase = EnginePhase::Decode;
  std::uint32_t size_class = 0;  // as size_class_of gives it
  std::uint64_t iterations = 0;
  std::int64_t least_batch = 0;  // in requests
  std::int64_t most_batch = 0;
  std::int64_t requests = 0;           // these four are sums
  std::optional<std::int64_t> tokens;  // none if some annotations do not give them
  Nanos time = 0;
  Nanos busy = 0;

  void add(const IterationTotal& more);
};

// Of one span. Rows may repeat, and then add up.
struct OperatorSums {
  ClassTimes classes{};
  std::vector<OperatorTotal> operators;
  std::vector<ShapeTotal> shapes;  // the costliest
  std::uint64_t shapes_left_out = 0;
  std::vector<ModuleTotal> modules;
  std::vector<IterationTotal> iterations;

  // Without communication, whose time is mostly that of other ranks.
  [[nodiscard]] auto local_operators() const {
    return operators | std::views::filter(
                           [](const OperatorTotal& one) { return one.op_class != OpClass::Communication; });
  }
  void add(const OperatorSums& more);
  void shift(Nanos by);
};

}  // namespace rlinsight
