#pragma once

#include "rlinsight/config/config.h"
#include "rlinsight/io/file_tree.h"

namespace rlinsight::fuzz {

// Runs the views that `config` names, up to the text of their summaries. This parses the built-in tables
// again, so it is slower than the functions of views.h. Returns whether one had something to show.
bool run_views(const Config& config, FileTree files, FileTree baseline = {});

// Takes summary.json out of the tree, as the baseline of the other files.
bool compare_with_summary(const Config& config, FileTree tree);
Config comparing_config(const std::string& view);

}  // namespace rlinsight::fuzz
