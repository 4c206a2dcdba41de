#pragma once

#include <set>
#include <string>

#include "rlinsight/report/view.h"

namespace rlinsight {

// Throws Error with ExitCode::Usage if `key` lists a role that is neither among `present` nor a known stage.
// The report would otherwise lack that role without a word. A baseline may lack any.
void check_role_filter(const ViewInput& input, const std::string& key, const std::set<std::string>& present);

}  // namespace rlinsight
