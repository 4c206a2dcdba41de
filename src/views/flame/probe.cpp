#include "probe.h"

#include <algorithm>

#include "own_files.h"
#include "readers/stack_files.h"
#include "rlinsight/trace/capture_names.h"

namespace rlinsight {
namespace {

struct ProbeStacks {
  static constexpr std::string_view kName = "probe stacks";
  using Item = FileTree;
  NumberSet ranks;

  bool operator()(const FileTree& tree, Process& here) const {
    return std::ranges::any_of(find_stack_files(tree, false, here.jobs), [&](const StackFile& source) {
      const InputFile& file = source.file;
      const auto rank = origin_in_names(file.path, file.relative).rank;
      return file.size > 0 && !is_earlier_flame_output(file) &&
             (ranks.is_all() || (rank && ranks.contains(*rank)));
    });
  }
};

}  // namespace

bool has_flame_files(const ViewInput& input) {
  return any_tree_passes(input, ProbeStacks{input.config.number_set("input.rank_list")});
}

}  // namespace rlinsight
