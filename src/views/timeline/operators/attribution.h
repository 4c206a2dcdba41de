// What each device op of a trace was launched for.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "callers.h"
#include "cost.h"
#include "rlinsight/base/kernel_table.h"
#include "rlinsight/base/name_memo.h"
#include "rlinsight/trace/launches.h"

namespace rlinsight {

// Names are those of Attribution::name.
struct Purpose {
  // Tells one call of an operator from the others: its HostOpId, or for Nsight, the number of host ops plus
  // its RangeId. None if no operator is known; `name` is then the kernel's.
  std::optional<std::uint32_t> call;
  NameId name = 0;
  OptionalId<ShapeId> shape;
  bool has_kernels_shape = false;  // and not its operator's, as on Ascend from level 1
  bool leaves_device = false;      // a copy with a shape, to or from the host or a peer
  Pass pass = Pass::Unknown;
  OpClass op_class = OpClass::Other;
  std::optional<NameId> module;  // "Qwen2MLP/Linear", or outside any module, the Python function
};

// A call's cost counts once, on the first op that can bear it. A wrapper that only clears a buffer leaves the
// product to an operator within it.
inline bool can_bear(const DeviceOp& op, const OperatorCost* cost) {
  return op.kind == WorkKind::Compute || cost == nullptr || !cost->on_matrix_units;
}

class Attribution {
 public:
  // The trace needs launches and shapes.
  Attribution(const Trace& trace, const KernelTable& kernels);

  Purpose of(DeviceOpId op);
  // By DeviceOpId.
  std::span<const OpClass> classes();
  // Of the whole call that the op is part of. Null if it is unknown.
  const OperatorCost* cost_of(const DeviceOp& op, const Purpose& purpose);
  // Beyond the trace's own names come those that were made of them.
  [[nodiscard]] std::string_view name(NameId id) const;
  [[nodiscard]] std::size_t name_count() const { return trace_.names.size() + made_names_.size(); }
  [[nodiscard]] std::size_t call_count() const { return trace_.host_ops.size() + trace_.ranges.size(); }
  // Whether the profiler recorded every Python call, which slows the host down. A job can also record a few
  // functions of its own.
  [[nodiscard]] bool traces_python() const { return kinds_.python > trace_.ops.size() / 2; }

 private:
  struct HostOpCounts {
    std::size_t operators = 0;
    std::size_t python = 0;
  };
  // By a name and a shape.
  using Costs = boost::unordered_flat_map<std::uint64_t, const OperatorCost*>;

  static HostOpCounts count_kinds(const Trace& trace);
  OptionalId<HostOpId> operator_of(HostOpId request, bool is_queued);
  void find_operator(HostOpId launch, HostOpId request, Purpose& purpose);
  const OperatorCost* modelled_cost(NameId id, ShapeId shape, bool is_kernel);
  OpClass class_of(const DeviceOp& op, const Purpose& purpose);
  OpClass class_named(NameId id);

  const Trace& trace_;
  const KernelTable& kernels_;
  HostOpCounts kinds_;
  NamePool made_names_;
  RequestingCalls requests_;
  Passes passes_;
  OperatorRanges ranges_;
  Modules modules_;
  std::vector<OpClass> op_classes_;  // by op, as far as `of` has been asked

  NameMemo<OpClass> classes_;
  NameMemo<bool> leaves_device_;
  NameMemo<bool> has_namespace_;
  NameMemo<NameId> steady_names_;  // ids of made_names_
  Costs operator_costs_;
  Costs kernel_costs_;
  std::deque<OperatorCost> costs_;
};

}  // namespace rlinsight
