#include "analyse.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "build_heatmap.h"
#include "findings.h"
#include "layers.h"
#include "outputs/outputs.h"
#include "readers/readers.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/cluster/reading.h"
#include "rlinsight/draw/colormap.h"
#include "rlinsight/report/roles.h"

namespace rlinsight {
namespace heatmap_view {
namespace {

struct BandFilter {
  NumberSet ranks;
  NumberSet steps;
  std::vector<std::string> roles;

  // Loads without a rank are those of all ranks, or of the only one.
  [[nodiscard]] bool keeps(const ExpertBand& band, const StageTable& stages) const {
    const auto is_its_stage = [&](const std::string& role) {
      return stages.stage_of(role) == stages.stage_of(band.role);
    };
    return (!band.rank || ranks.contains(*band.rank)) &&
           (band.step ? steps.contains(*band.step) : steps.is_all()) &&
           (roles.empty() || std::ranges::any_of(roles, is_its_stage));
  }
};

// What the input has to choose from.
struct Choices {
  std::set<std::int64_t> ranks;
  std::set<std::int64_t> steps;
  std::set<std::string> roles;

  void add(const std::vector<LoadSource>& sources) {
    for (const LoadSource& source : sources) {
      if (source.band.rank) ranks.insert(*source.band.rank);
      if (source.band.step) steps.insert(*source.band.step);
      if (!source.band.role.empty()) roles.insert(source.band.role);
    }
  }
};

std::string listed(const std::set<std::int64_t>& numbers) {
  return number_ranges({numbers.begin(), numbers.end()});
}

NothingToShow nothing_passes(const BandFilter& filter, const Choices& choices) {
  std::vector<std::string> keys;
  const auto add = [&](std::string_view key, const std::string& present) {
    keys.push_back(
        fmt::format("{} (the input has {})", key, present.empty() ? "none" : shortened(present, 200)));
  };
  if (!filter.ranks.is_all()) add("input.rank_list", listed(choices.ranks));
  if (!filter.steps.is_all()) add("heatmap.parser.step", listed(choices.steps));
  if (!filter.roles.empty())
    add("heatmap.parser.role", joined({choices.roles.begin(), choices.roles.end()}, ", "));
  return {fmt::format("no expert loads pass {}.", joined(keys, " and ")), true};
}

NothingToShow no_files() {
  return {
      "the heatmap needs msprobe's *.group_list.pt files (dumped with task \"tensor\", or with the grouped "
      "matmul in tensor_list), or SGLang's expert_distribution_recorder_*.pt."};
}

LayerOptions layer_options(const Config& config) {
  const auto count = [&](std::string_view key) { return static_cast<std::size_t>(config.integer(key)); };
  LayerOptions options;
  // The recipe's scripts always pass the default, so it does not overrule the dump.
  if (const std::size_t calls = count("heatmap.visualizer.gmm_per_layer");
      calls != experts::kUsualGmmPerLayer)
    options.gmm_per_layer = calls;
  if (config.has("heatmap.parser.layers")) options.layers = count("heatmap.parser.layers");
  const std::string type = config.text("heatmap.parser.group_list_type");
  if (type == "counts") options.type = GroupListType::Counts;
  if (type == "cumulative") options.type = GroupListType::Cumulative;
  if (type == "pairs") options.type = GroupListType::Pairs;
  return options;
}

struct FindLoads {
  static constexpr std::string_view kName = "find expert loads";
  using Item = FileTree;
  struct Result {
    std::vector<LoadSource> folders;
    std::vector<LoadSource> records;
  };
  StageTable stages;

  Result operator()(const FileTree& tree, Process& /*here*/) const {
    return {find_gmm_dumps(tree, stages), find_sglang_records(tree, stages)};
  }
};

// A folder with only a dump.json may hold a group_list that was passed as a list of ints. Such folders are
// read if any other has group_list files, or if the user asked for the heatmap.
FindLoads::Result find_loads(const ViewInput& input, const StageTable& stages) {
  auto searches = input.cluster.collect(FindLoads{stages}, input.files.trees);
  FindLoads::Result found{join_found(searches, &FindLoads::Result::folders),
                          join_found(searches, &FindLoads::Result::records)};
  if (!input.named() && std::ranges::all_of(found.folders, [](const auto& one) { return one.files.empty(); }))
    found.folders.clear();
  const bool any_in_folder = std::ranges::any_of(found.folders, [](const LoadSource& source) {
    return !std::ranges::all_of(source.files, &InputFile::named_by_user);
  });
  for (LoadSource& source : found.folders) source.expects_files = any_in_folder;
  return found;
}

template <typename Loads, Loads (*Read)(const LoadSource&, Diagnostics&)>
struct ReadLoads {
  using Item = LoadSource;

  std::pair<Loads, Diagnostics> operator()(const LoadSource& source, Process& /*here*/) const {
    std::pair<Loads, Diagnostics> result;
    try {
      result.first = Read(source, result.second);
    } catch (const std::bad_alloc&) {
      result.second.push_back(problems::out_of_memory(source.band.source));
    }
    return result;
  }

  static constexpr std::string_view kName = std::is_same_v<Loads, GmmDump> ? "expert dump" : "SGLang record";
};

template <typename Loads, Loads (*Read)(const LoadSource&, Diagnostics&)>
std::vector<Loads> read_loads(Cluster& cluster, const std::vector<LoadSource>& sources,
                              Diagnostics& diagnostics) {
  if (sources.empty()) return {};
  using Task = ReadLoads<Loads, Read>;
  std::vector<Loads> all;
  for (auto& [loads, found] : read_all(cluster, Task{}, sources, std::string(Task::kName))) {
    all.push_back(std::move(loads));
    std::ranges::move(found, std::back_inserter(diagnostics));
  }
  return all;
}

}  // namespace
}  // namespace heatmap_view

ViewOutcome analyse_heatmap(const ViewInput& input, Report& report) {
  using namespace heatmap_view;
  const Config& config = input.config;
  colormap_named(config.text("heatmap.visualizer.cmap"));  // refuses a wrong name before the long part
  const StageTable& stages = input.stages;
  auto [folders, records] = find_loads(input, stages);
  if (folders.empty() && records.empty()) return no_files();

  Choices choices;
  const BandFilter filter{config.number_set("input.rank_list"), config.number_set("heatmap.parser.step"),
                          config.list("heatmap.parser.role")};
  for (std::vector<LoadSource>* sources : {&folders, &records}) {
    choices.add(*sources);
    std::erase_if(*sources, [&](const LoadSource& source) { return !filter.keeps(source.band, stages); });
  }
  check_role_filter(input, "heatmap.parser.role", choices.roles);
  if (folders.empty() && records.empty()) return nothing_passes(filter, choices);

  Diagnostics diagnostics;
  auto dumps = read_loads<GmmDump, read_gmm_dump>(input.cluster, folders, diagnostics);
  auto bands = read_loads<ExpertBand, read_sglang_record>(input.cluster, records, diagnostics);
  const bool has_loads =
      !records.empty() || !std::ranges::all_of(dumps, [](const GmmDump& dump) { return dump.calls.empty(); });
  std::optional<Heatmap> heatmap;
  if (has_loads)
    heatmap = build_heatmap(std::move(dumps), std::move(bands), layer_options(config), diagnostics);
  add_diagnostics(report, std::move(diagnostics));
  if (!has_loads) return no_files();
  if (!heatmap) return NothingToShow{"no expert loads of a forward pass could be read from its files.", true};

  heatmap->title = input.files.title;
  if (filter.ranks.is_all() && !choices.ranks.empty() &&
      *choices.ranks.rbegin() >= std::ssize(choices.ranks)) {
    report.diagnostics.push_back(
        diagnose(problems::kSomeRanks, "",
                 fmt::format("expert loads were dumped only on rank {}", listed(choices.ranks))));
  }
  const std::vector<ExpertImbalance> findings = find_expert_imbalance(*heatmap, stages);
  report.findings.insert(report.findings.end(), findings.begin(), findings.end());
  for (const LoadGap& gap : heatmap->gaps) {
    const auto stage = gap.role.empty() ? std::nullopt : std::optional(stages.stage_of(gap.role));
    report.unjudged.push_back({&finding_kinds::kExpertImbalance, stage, gap.reason});
  }
  return heatmap_result(input, std::make_shared<Heatmap>(std::move(*heatmap)), findings);
}

}  // namespace rlinsight
