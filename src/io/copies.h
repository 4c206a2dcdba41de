#pragma once

#include <vector>

#include "rlinsight/io/file_tree.h"

// People compress or unpack a file and keep the original. Both would count.
namespace rlinsight {

// Leaves out each compressed file that has its content beside it, plain or in another compression.
void drop_compressed_twins(FileTree& tree);

// Leaves out the members of one archive that `others` has too, under the same name and for the same rank and
// step.
void drop_copied_members(FileTree& members, const std::vector<InputFile>& others, const InputFile& archive);

}  // namespace rlinsight
