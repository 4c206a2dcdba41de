// What surrounds a launch on its host thread. Each takes a trace without launches or stacks too.
#pragma once

#include <optional>
#include <vector>

#include "rlinsight/trace/trace.h"

namespace rlinsight {

enum class Pass : std::uint8_t { Unknown, Forward, Backward, Optimizer };

// "forward", "backward" or "optimizer"; empty if it is unknown.
std::string_view pass_name(Pass pass);

// When each thread ran autograd's nodes or an optimizer's step.
class Passes {
 public:
  explicit Passes(const Trace& trace);

  // Forward if it is in neither.
  Pass of(const HostOp& call);

 private:
  struct Stretch {
    Interval time;
    Pass pass = Pass::Forward;
  };
  struct Thread {
    std::vector<Stretch> stretches;  // disjoint, in order
    std::size_t latest = 0;          // calls are asked for nearly in order
  };

  static std::vector<Stretch> disjoint_stretches(std::vector<Stretch> nested);

  IdTable<ThreadId, Thread> threads_;
};

// In Nsight, operators are the ranges of emit_nvtx.
class OperatorRanges {
 public:
  explicit OperatorRanges(const Trace& trace);

  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  // The innermost.
  OptionalId<RangeId> around(const HostOp& call);

 private:
  struct Nested {
    RangeId id{};
    std::optional<std::uint32_t> parent;  // index into ranges_
  };

  const Trace& trace_;
  std::vector<Nested> ranges_;  // by process, thread and start
  std::size_t latest_ = 0;
};

// The module or function around each host op. The backward pass has no stack of its own, and gets that of its
// forward operator.
class Modules {
 public:
  // The ops from `first` up to the next run.
  struct Run {
    HostOpId first{};
    std::optional<NameId> name;
  };

  Modules() = default;
  Modules(const Trace& trace, NamePool& names);

  std::optional<NameId> of(HostOpId call);  // an id of those names

 private:
  std::vector<Run> runs_;
  std::size_t latest_ = 0;
};

}  // namespace rlinsight
