#pragma once

#include "rlinsight/cluster/cluster.h"

namespace rlinsight {

// The files that one site sees.
struct Listing {
  FileTree tree;
  std::vector<std::int64_t> changed;  // when each file last changed, in nanoseconds; no copy keeps that
  std::vector<RootFault> faults;
};

// Gives different files of the same relative path their site's label as a folder. Ray names a report after
// the process id, which repeats from node to node.
void rename_clashing_files(Cluster& cluster, std::vector<Listing>& listings,
                           const std::vector<std::string>& labels);

}  // namespace rlinsight
