#pragma once

#include <vector>

#include "recorded_calls.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

// Sums device ops by the operator that launched them.
class OperatorLoads {
 public:
  explicit OperatorLoads(const Trace& trace) : trace_(trace) {}

  void add(DeviceOpId op, Nanos time);
  // The costliest of what was added since the last call.
  std::vector<OperatorLoad> take();

 private:
  const Trace& trace_;
  OptionalId<HostOpId> latest_;      // the operator of the previous op
  std::vector<OperatorLoad> loads_;  // by NameId
  std::vector<NameId> seen_;
};

}  // namespace rlinsight
