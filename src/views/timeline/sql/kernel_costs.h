#pragma once

#include <vector>

#include "../operators/attribution.h"
#include "rows.h"

namespace rlinsight::sql {

// Puts the cost of each call of an operator on one of its kernels, so that sums over kernels are right.
class KernelCosts {
 public:
  explicit KernelCosts(Attribution& attribution)
      : attribution_(attribution), is_counted_(attribution.call_count()) {}

  // Call it once for each op, in order.
  CostColumns take(const DeviceOp& op, const Purpose& purpose);

 private:
  Attribution& attribution_;
  std::vector<bool> is_counted_;  // by call
};

}  // namespace rlinsight::sql
