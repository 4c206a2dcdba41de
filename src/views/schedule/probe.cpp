#include "probe.h"

#include <algorithm>

#include "readers/primus.h"
#include "readers/schedule_files.h"
#include "readers/simulation_file.h"

namespace rlinsight {
namespace schedule_view {
namespace {

struct ProbeSchedules {
  static constexpr std::string_view kName = "probe schedules";
  using Item = FileTree;

  bool operator()(const FileTree& tree, Process& /*here*/) const {
    return !find_primus_dumps(tree, false).empty() ||
           std::ranges::any_of(tree.files, [](const InputFile& file) {
             return has_yaml_ending(file) && looks_like_simulation_file(file.path);
           });
  }
};

}  // namespace
}  // namespace schedule_view

// Every pipeline has a rank 0. Only its files tell which others it has.
bool has_schedule_files(const ViewInput& input) {
  return input.config.number_set("input.rank_list").contains(0) &&
         any_tree_passes(input, schedule_view::ProbeSchedules{});
}

}  // namespace rlinsight
