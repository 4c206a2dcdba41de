#pragma once

#include <string>
#include <vector>

#include "rlinsight/config/config.h"

namespace rlinsight {

// The keys that all views share, and each view's own.
const config::KeyTable& key_table();

// Merges and checks the arguments. Throws Error with ExitCode::Usage.
Config load_config(const std::vector<std::string>& arguments);

// Throws Error with ExitCode::Usage if baseline.max_regression_pct would limit nothing.
void check_regression_limit(const Config& config);

// The stage names that all views use. Throws Error with ExitCode::Usage.
StageTable stage_table_of(const Config& config);
KernelTable kernel_table_of(const Config& config);

}  // namespace rlinsight
