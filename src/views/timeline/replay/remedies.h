#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "change.h"

// What a run would be like without the cause of a finding, and the standard questions.
namespace rlinsight::replay {

struct Remedy {
  std::string source;  // as in PlanItem
  std::string words;   // "Bring rank 3 to the pace of its peers"
  bool is_limit = false;
  std::function<void(Change&)> apply;
  std::optional<Pool> side;  // if it is only about rollout, or only about training
};

// `findings` are one, or those of one story with its teller first. Nothing where no scaling removes the
// cause.
std::optional<Remedy> remedy_of(const DiagnosisContext& context, const RunGraph& run,
                                const std::vector<const TimelineFinding*>& findings);

// Those that apply to the run.
std::vector<Remedy> standard_remedies(const DiagnosisContext& context, const RunGraph& run);

}  // namespace rlinsight::replay
