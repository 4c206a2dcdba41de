#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/number_set.h"

// The scenarios of timeline.what_if: "kernel:flash=0.7+host=0.5".
namespace rlinsight {

inline constexpr std::string_view kWhatIfKey = "timeline.what_if";

struct Scaling {
  enum class Target : std::uint8_t { Comm, Host, Kernel, Operator, Stage, Rank };

  Target target = Target::Comm;
  std::string text;  // after the colon
  NumberSet ranks;
  std::optional<double> factor;  // none for a rank's "median"

  // Only the process that reads a capture can tell which ops these mean.
  [[nodiscard]] bool picks_ops() const { return target == Target::Kernel || target == Target::Operator; }
};

struct Scenario {
  std::string text;
  std::vector<Scaling> scalings;
};

// Throws Error with ExitCode::Usage.
std::vector<Scenario> parse_scenarios(const std::vector<std::string>& texts);

}  // namespace rlinsight
