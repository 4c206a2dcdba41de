// What each device op of a trace was launched for.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "callers.h"
#include "cost.h"
#include "rlinsight/base/kernel_table.h"
#include "rlinsight/trace/trace.h"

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
inline bool can_bear(const DeviceOp& op, const std::optional<OperatorCost>& cost) {
  return op.kind == WorkKind::Compute || !cost || !cost->on_matrix_units;
}

class Attribution {
 public:
  // The trace needs launches and shapes.
  Attribution(const Trace& trace, const KernelTable& kernels);

  Purpose of(DeviceOpId op);
  // By DeviceOpId.
  std::span<const OpClass> classes();
  // Of the whole call that the op is part of. It is worked out anew each time.
  [[nodiscard]] std::optional<OperatorCost> cost_of(const DeviceOp& op, const Purpose& purpose) const;
  // Beyond the trace's own names come those that were made of them.
  [[nodiscard]] std::string_view name(NameId id) const;
  [[nodiscard]] std::size_t name_count() const { return trace_.names.size() + made_names_.size(); }
  [[nodiscard]] std::size_t call_count() const { return trace_.host_ops.size() + trace_.ranges.size(); }

 private:
  void find_operator(DeviceOpId op, const HostOp& request, Purpose& purpose);
  bool has_model(const Purpose& purpose);
  OpClass class_of(const DeviceOp& op, const Purpose& purpose);
  OpClass class_named(NameId id);

  const Trace& trace_;
  const KernelTable& kernels_;
  NamePool made_names_;
  Passes passes_;
  OperatorRanges ranges_;
  IdTable<HostOpId, std::optional<NameId>> modules_;  // ids of made_names_
  bool has_operators_;
  std::vector<std::optional<OpClass>> classes_;  // by name
  std::vector<OpClass> op_classes_;              // by op, as far as `of` has been asked
  std::vector<bool> has_class_;
  std::map<std::pair<NameId, ShapeId>, bool> has_model_;
};

}  // namespace rlinsight
