#include "probe.h"

#include <algorithm>

#include "readers/readers.h"

namespace rlinsight {
namespace {

struct ProbeLoads {
  static constexpr std::string_view kName = "probe expert loads";
  using Item = FileTree;
  StageTable stages;
  NumberSet ranks;

  bool operator()(const FileTree& tree, Process& /*here*/) const {
    const auto has_loads = [&](const LoadSource& source) {
      return source.size() > 0 && (!source.band.rank || ranks.contains(*source.band.rank));
    };
    return std::ranges::any_of(find_gmm_dumps(tree, stages), has_loads) ||
           std::ranges::any_of(find_sglang_records(tree, stages), has_loads);
  }
};

}  // namespace

bool has_heatmap_files(const ViewInput& input) {
  return any_tree_passes(input, ProbeLoads{input.stages, input.config.number_set("input.rank_list")});
}

}  // namespace rlinsight
