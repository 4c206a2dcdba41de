#include "dump_jobs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "checks.h"
#include "problems.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

struct FindDumps {
  static constexpr std::string_view kName = "find dumps";
  using Item = FileTree;
  struct Result {
    std::vector<DumpFile> dumps;
  };
  StageTable stages;

  Result operator()(const FileTree& tree, Process& /*here*/) const { return {find_dump_files(tree, stages)}; }
};

std::vector<DumpId> ids_of(const std::vector<DumpFile>& dumps) {
  std::vector<DumpId> ids(dumps.size());
  std::ranges::transform(dumps, ids.begin(), &DumpFile::id);
  return ids;
}

// Reports baseline dumps without a partner, since the run may have lost a rank or a stage.
void report_unused_baseline(const std::vector<DumpFile>& others,
                            const std::vector<std::optional<std::size_t>>& partners, bool all_steps,
                            Diagnostics& diagnostics) {
  std::vector<bool> used(others.size());
  std::set<std::optional<std::int64_t>> steps;
  for (const auto& partner : partners) {
    if (!partner) continue;
    used[*partner] = true;
    steps.insert(others[*partner].id.step);
  }
  std::vector<std::string> unused;
  for (std::size_t index = 0; index < others.size(); ++index) {
    if (!used[index] && (all_steps || steps.contains(others[index].id.step)))
      unused.push_back(others[index].id.file);
  }
  if (steps.empty() || unused.empty()) return;
  diagnostics.push_back(diagnose(problems::kNotCompared, "",
                                 fmt::format("this run has no counterpart for {} of the baseline, such as {}",
                                             counted(unused.size(), "dump"), unused.front()),
                                 unused.size()));
}

}  // namespace

std::vector<DumpFile> search_dumps(Cluster& cluster, const Input& files, const StageTable& stages) {
  auto searches = cluster.collect(FindDumps{stages}, files.trees);
  return join_found(searches, &FindDumps::Result::dumps);
}

std::vector<DumpFile> chosen_dumps(std::vector<DumpFile> dumps, const Config& config,
                                   const StageTable& stages, bool is_baseline) {
  const NumberSet ranks = config.number_set("input.rank_list");
  // A baseline has its own step numbers.
  const NumberSet steps = is_baseline ? NumberSet() : config.number_set("precision.parser.step");
  std::set<std::optional<std::string>> wanted_stages;
  for (const std::string& role : config.list("precision.parser.role"))
    wanted_stages.insert(stages.stage_of(role));
  std::erase_if(dumps, [&](const DumpFile& dump) {
    const DumpId& id = dump.id;
    return (id.rank && !ranks.contains(*id.rank)) ||
           (!steps.is_all() && !(id.step && steps.contains(*id.step))) ||
           (!wanted_stages.empty() && !wanted_stages.contains(id.stage));
  });
  std::ranges::sort(dumps, ran_before, &DumpFile::id);
  return dumps;
}

std::string attach_baseline(const ViewInput& input, const StageTable& stages,
                            const std::vector<DumpFile>& dumps, std::vector<DumpJob>& jobs,
                            Diagnostics& diagnostics) {
  const std::vector<DumpFile> others =
      chosen_dumps(search_dumps(input.cluster, input.baseline->files, stages), input.config, stages, true);
  const auto partners = pair_dumps(ids_of(dumps), ids_of(others), diagnostics);
  std::vector<std::string> unpaired;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (const auto partner = partners[index]) {
      // A rank need not have run on the same node in both runs.
      jobs[index].baseline = {ensure_on_site(input.cluster, others[*partner].file, dumps[index].file.site),
                              others[*partner].id};
    } else {
      unpaired.push_back(dumps[index].id.file);
    }
  }
  const std::string paths = joined(input.config.list("baseline.path"), ", ");
  if (unpaired.size() == jobs.size()) {
    const std::string cause =
        fmt::format("the baseline {} has no {}", paths,
                    others.empty() ? "msprobe dump to compare ops with (a summary.json keeps no statistics)"
                                   : "dump of the run's stages and ranks");
    // With other views in the run, it may be meant for one of them.
    if (input.config.named_views().size() == 1)
      throw Error(fmt::format("{}. {}", cause, problems::kNotCompared.advice));
    diagnostics.push_back(diagnose(problems::kNotCompared, "", cause));
  } else if (!unpaired.empty()) {
    diagnostics.push_back(diagnose(problems::kNotCompared, "",
                                   fmt::format("the baseline has no counterpart for {}, such as {}",
                                               counted(unpaired.size(), "dump"), unpaired.front()),
                                   unpaired.size()));
  }
  report_unused_baseline(others, partners, input.config.number_set("precision.parser.step").is_all(),
                         diagnostics);
  return input.baseline->files.title;
}

}  // namespace rlinsight::precision
