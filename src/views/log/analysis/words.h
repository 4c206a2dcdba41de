#pragma once

#include <string>
#include <vector>

#include "../run.h"
#include "rlinsight/base/time.h"

namespace rlinsight::log_view {

Nanos nanos_of(double seconds);
std::string duration(double seconds);                       // "14.8 s"
std::string percent(double share);                          // "35%", "0.4%"
std::string amount(double count);                           // "623", "2.09 million"
std::string listed(const std::vector<std::string>& items);  // "a, b and c"
// The timer's name, or what stands for the untimed rest in a sentence.
std::string subject(const Run& run, const Timer& timer);
// The name of the one stage that is all the log has, as in the export of one chart; else empty.
std::string only_stage(const Run& run);
// Whether its validation or checkpoints take long enough to mention.
bool has_chores(const Run& run);

}  // namespace rlinsight::log_view
