#pragma once

#include <string>
#include <string_view>

#include "../idle/host_causes.h"

namespace rlinsight {

// Where the device waited.
struct IdleSetting {
  std::string_view verl_stage;  // empty for a job that is not verl
  bool is_engine = false;
  bool traces_python = false;
};

// Other frameworks have a train_batch too, and users can add stages.
bool is_verls_own(std::string_view stage);

// One sentence: what to try where the host spends its time on this.
std::string host_cause_advice(const HostCause& cause, const IdleSetting& setting);

}  // namespace rlinsight
