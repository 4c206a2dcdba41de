#pragma once

#include <vector>

#include "checks.h"
#include "op_rules.h"

namespace rlinsight::precision {

// One op of either side, with the results of its checks. It points into the dumps.
struct CheckedOp {
  const RecordedOp* run = nullptr;
  const RecordedOp* baseline = nullptr;
  std::size_t index = 0;  // as ShownOp's
  Status status = Status::Fine;
  NonFiniteCheck finite;
  OpComparison comparison;
};

// The rows that fit the budget, and if those are not all, every op folded into bins.
PageDetail page_detail(const std::vector<CheckedOp>& ops, const NamePool& names, DetailBudget budget);

}  // namespace rlinsight::precision
