#include "view.h"

#include "analyse.h"
#include "findings.h"
#include "probe.h"

namespace rlinsight {
namespace {

// Columns: name, kind, default, help, choices, min, max.
std::vector<config::Key> heatmap_keys() {
  using enum config::Kind;
  // clang-format off
  return {
      {"heatmap.parser.type", Choice, "gmm", "Reads msprobe and SGLang dumps of expert loads.", {"gmm"}},
      {"heatmap.parser.step", Numbers, "", "Keeps only these steps."},
      {"heatmap.parser.role", Names, "", "Keeps only these roles or stages."},
      {"heatmap.parser.group_list_type", Choice, "auto", "How a group_list holds its loads.",
       {"auto", "counts", "cumulative", "pairs"}},
      {"heatmap.parser.layers", Integer, "", "MoE layers of one rank, for dumps that do not show them.",
       {}, 1, 1024},
      {"heatmap.visualizer.type", Choice, "gmm_heatmap", "Writes the PNG and the page.", {"gmm_heatmap"}},
      {"heatmap.visualizer.dpi", Integer, "200", "The PNG's resolution.", {}, 30, 1200},
      {"heatmap.visualizer.cmap", Word, "viridis", "A matplotlib colormap's name; add _r to reverse it."},
      {"heatmap.visualizer.gmm_per_layer", Integer, "3", "Grouped matmuls in one MoE layer.", {}, 1, 1024},
  };
  // clang-format on
}

}  // namespace

View make_heatmap_view() {
  return {
      .name = "heatmap",
      .help = {.summary = "how evenly the tokens are spread over the experts of an MoE model",
               .reads =
                   "msprobe's *.group_list.pt files, or SGLang's expert_distribution_recorder_*.pt files.",
               .example = "rlinsight dumps heatmap.parser.step=1-3 heatmap.visualizer.cmap=magma",
               .manual = "heatmap.md"},
      .keys = heatmap_keys(),
      .finding_kinds = finding_kinds::kOfHeatmap,
      .outputs = {{"gmm_heatmap.html", "", is_own_page}, {"gmm_heatmap.png", "", is_own_picture}},
      .start = start_without_captures<analyse_heatmap>,
      .has_files = has_heatmap_files,
      .output_path_may_name_picture = true};
}

}  // namespace rlinsight
