#pragma once

#include <set>

#include "timeline.h"

namespace rlinsight {

// How the time of each step divides among its stages. The spans must have their steps.
std::vector<Step> summarise_steps(const Timeline& timeline);

// Given the stages of each step: those that the last one lacks and all the others have, as after a crash.
std::vector<std::string> stages_missing_at_end(const std::vector<std::set<std::string>>& steps);
std::vector<std::string> stages_missing_at_end(const Timeline& timeline);

}  // namespace rlinsight
