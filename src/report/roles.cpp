#include "rlinsight/report/roles.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/error.h"
#include "rlinsight/base/nearest.h"
#include "rlinsight/base/text.h"

namespace rlinsight {

void check_role_filter(const ViewInput& input, const std::string& key, const std::set<std::string>& present) {
  const StageTable& stages = input.stages;
  std::vector<std::string> own(present.begin(), present.end());
  std::erase(own, "");
  if (input.is_baseline || own.empty()) return;
  for (const std::string& role : input.config.list(key)) {
    if (present.contains(role) || stages.names_stage(role)) continue;
    std::vector<std::string> candidates = own;
    for (const StageEntry& entry : stages.entries()) candidates.push_back(entry.stage);
    throw Error(
        fmt::format("{}: {} is neither in the input nor a known stage. Did you mean {}? The input has {}.",
                    key, role, nearest_word(role, candidates), shortened(joined(own, ", "), 300)),
        ExitCode::Usage);
  }
}

}  // namespace rlinsight
