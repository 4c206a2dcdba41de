#pragma once

#include "rlinsight/cluster/input.h"

namespace rlinsight {

// Adds a tree with the members of each tree's archives. One process unpacks them, and only it can read them.
void add_archive_trees(Cluster& cluster, const std::string& key, Input& input);

}  // namespace rlinsight
