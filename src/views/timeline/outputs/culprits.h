#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "../diagnosis/diagnosis.h"

// What the timeline's page and picture show of the findings.
namespace rlinsight {

// A row of the chart that a finding blames.
struct Culprit {
  std::uint32_t worker = 0;
  std::optional<std::uint32_t> stage;  // none: all of them
  std::string_view tag;                // "straggler", "long tail" or "clock skew"
};

// In the order of their findings, so a worker can occur more than once.
std::vector<Culprit> timeline_culprits(const Diagnosis& diagnosis);

}  // namespace rlinsight
