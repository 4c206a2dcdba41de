#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "options.h"
#include "simulator/job.h"

// The faults that --fault can plant in the training ranks.
namespace rlinsight::demo {

// `rank` is where the first fault goes unless it names its own. Throws Error for one that cannot be planted.
std::vector<sim::Fault> chosen_faults(const Options& options, const sim::Layout& layout, int rank);

// The rank of the first fault that makes a straggler.
std::optional<int> slow_rank_of(const std::vector<sim::Fault>& faults);

std::string fault_kind_names();
std::string_view fault_kind_name(sim::FaultKind kind);
std::string fault_sentence(const sim::Fault& fault, const sim::Layout& layout);

}  // namespace rlinsight::demo
