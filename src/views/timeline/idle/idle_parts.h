#pragma once

#include <string_view>
#include <vector>

#include "../process_work.h"
#include "wait_causes.h"

namespace rlinsight::idle {

struct Question {
  Interval time;
  std::string_view group;  // each group gets its share of the longest gaps; an empty one gets none
};

// One answer for each question. The more there are, the fewer causes each names; and together they have at
// most `most_gaps` gaps.
std::vector<IdleParts> idle_parts_of(Host& host, std::int64_t process,
                                     const std::vector<GapsOfDevice>& devices,
                                     const std::vector<Question>& questions, std::size_t most_gaps);

}  // namespace rlinsight::idle
