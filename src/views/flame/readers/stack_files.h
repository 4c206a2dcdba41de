#pragma once

#include <vector>

#include "../stack_profile.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/io/file_tree.h"

// Files of call stacks: what py-spy and Austin record and what torch exports.
namespace rlinsight {

enum class StackFormat : std::uint8_t { Folded, TorchStacks, Austin, Speedscope, ChromeTrace, Svg };

struct StackFile {
  InputFile file;
  StackFormat format = StackFormat::Folded;
};

// Decides by content. Unless `thorough`, it opens only files with an ending that such files are given.
std::vector<StackFile> find_stack_files(const FileTree& tree, bool thorough, unsigned jobs);

// Takes the rank, step and stage from the file's path. Never throws Error: trouble becomes a diagnostic.
void read_stack_file(const StackFile& source, const StageTable& stages, StackProfile& profile);

}  // namespace rlinsight
