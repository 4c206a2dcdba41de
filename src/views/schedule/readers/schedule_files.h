#pragma once

#include "rlinsight/report/view.h"

namespace rlinsight {

bool has_yaml_ending(const InputFile& file);

// The files that may be Primus dumps or simulations, where the root can open them. The ranks of a dump are
// read together but may lie on several nodes, so a folder with a file of another node is copied here.
FileTree schedule_files_on_root(const ViewInput& input);

}  // namespace rlinsight
