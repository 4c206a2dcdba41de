#include "kernel_costs.h"

namespace rlinsight::sql {

CostColumns KernelCosts::take(const DeviceOp& op, const Purpose& purpose) {
  const OperatorCost* const cost = attribution_.cost_of(op, purpose);
  if (cost == nullptr || !can_bear(op, cost)) return {};
  if (purpose.call && !purpose.has_kernels_shape) {
    if (is_counted_[*purpose.call]) return {};
    is_counted_[*purpose.call] = true;
  }
  return {cost->flops, cost->bytes};
}

}  // namespace rlinsight::sql
