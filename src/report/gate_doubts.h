#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "rlinsight/report/gates.h"

namespace rlinsight {

// Why a rule that holds has checked nothing, if so: it is about something that the run did not look at.
std::optional<std::string> why_unchecked(const GateRule& rule, const nlohmann::json& summary,
                                         const GateScope& scope);

}  // namespace rlinsight
