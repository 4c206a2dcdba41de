#include "probe.h"

#include <algorithm>

#include "readers/sources.h"

namespace rlinsight {
namespace {

struct ProbeMemory {
  static constexpr std::string_view kName = "probe memory";
  using Item = FileTree;
  NumberSet ranks;

  bool operator()(const FileTree& tree, Process& /*here*/) const {
    return std::ranges::any_of(
        find_memory_sources(tree, {.ranks = ranks}).sources, [&](const MemorySource& source) {
          return source.size > 0 && (!source.named_rank || ranks.contains(*source.named_rank));
        });
  }
};

}  // namespace

bool has_memory_files(const ViewInput& input) {
  return any_tree_passes(input, ProbeMemory{input.config.number_set("input.rank_list")});
}

}  // namespace rlinsight
