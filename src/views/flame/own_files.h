#pragma once

#include <filesystem>

#include "rlinsight/io/file_tree.h"

// py-spy's users call their recordings flame.svg and flame.folded too.
namespace rlinsight {

bool is_own_flame_svg(const std::filesystem::path& file);

// Folded stacks have no place for a mark, so the summary of their report vouches for them.
bool may_be_of_report(const std::filesystem::path& folded, const std::filesystem::path& summary);
// The same for a file that was found in an input folder.
bool is_earlier_flame_output(const InputFile& file);
// The same beyond doubt, for the summary.json beside it. Throws Error.
bool is_own_folded(const std::filesystem::path& file);

}  // namespace rlinsight
