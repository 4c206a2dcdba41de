#pragma once

#include <vector>

#include "recorded_calls.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

// Sums device ops by the operator that launched them.
class OperatorLoads {
 public:
  explicit OperatorLoads(const Trace& trace);

  void add(DeviceOpId op, Nanos time);
  // The costliest of what was added since the last call.
  std::vector<OperatorLoad> take();

 private:
  // What launched an op. Its time tells one call from the next.
  struct Caller {
    NameId name = 0;
    Interval time;
    OptionalId<ShapeId> shape;
  };

  [[nodiscard]] Caller caller_of(DeviceOpId op) const;
  [[nodiscard]] OptionalId<RangeId> operator_range_of(DeviceOpId op) const;

  const Trace& trace_;
  std::vector<RangeId> operator_ranges_;  // Nsight's, by process, thread and start
  Interval latest_;                       // the caller of the previous op
  std::vector<OperatorLoad> loads_;       // by NameId
  std::vector<NameId> seen_;
};

}  // namespace rlinsight
