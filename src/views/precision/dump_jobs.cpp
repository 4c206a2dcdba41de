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

// The run may have lost a rank, a stage or a step. A step of the baseline counts if the filter names it, or
// if it is paired with a chosen one.
void add_unused_baseline(const std::vector<DumpFile>& others,
                         const std::vector<std::optional<std::size_t>>& partners,
                         const NumberSet& chosen_steps, std::vector<DumpShortfall>& shortfalls) {
  std::vector<bool> used(others.size());
  std::set<std::optional<std::int64_t>> steps;
  for (const auto& partner : partners) {
    if (!partner) continue;
    used[*partner] = true;
    steps.insert(others[*partner].id.step);
  }
  for (std::size_t index = 0; index < others.size(); ++index) {
    const DumpId& id = others[index].id;
    const bool is_chosen = chosen_steps.is_all() || (id.step && chosen_steps.contains(*id.step));
    if (!used[index] && (is_chosen || steps.contains(id.step)))
      shortfalls.push_back({Shortfall::OnlyInBaseline, id});
  }
}

}  // namespace

std::vector<DumpId> ids_of(const std::vector<DumpFile>& dumps) {
  std::vector<DumpId> ids(dumps.size());
  std::ranges::transform(dumps, ids.begin(), &DumpFile::id);
  return ids;
}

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

std::vector<DumpShortfall> attach_baseline(const ViewInput& input, const std::vector<DumpFile>& dumps,
                                           std::vector<DumpJob>& jobs, Diagnostics& diagnostics) {
  const StageTable& stages = input.stages;
  const std::vector<DumpFile> others =
      chosen_dumps(search_dumps(input.cluster, input.baseline->files, stages), input.config, stages, true);
  const auto partners = pair_dumps(ids_of(dumps), ids_of(others), diagnostics);
  std::vector<DumpShortfall> shortfalls;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (const auto partner = partners[index]) {
      // A rank need not have run on the same node in both runs.
      jobs[index].baseline = {ensure_on_site(input.cluster, others[*partner].file, dumps[index].file.site),
                              others[*partner].id};
    } else {
      shortfalls.push_back({Shortfall::NotInBaseline, dumps[index].id});
    }
  }
  // With other views in the run, the baseline may be meant for one of them.
  if (shortfalls.size() == jobs.size() && input.config.named_views().size() == 1) {
    throw Error(fmt::format("the baseline {} has no {}. {}", joined(input.config.list("baseline.path"), ", "),
                            others.empty()
                                ? "msprobe dump to compare ops with (a summary.json keeps no statistics)"
                                : "dump of the run's stages and ranks",
                            problems::kNotCompared.advice));
  }
  add_unused_baseline(others, partners, input.config.number_set("precision.parser.step"), shortfalls);
  return shortfalls;
}

std::vector<Gap> absent_stages(const ViewInput& input, const std::vector<DumpFile>& dumps,
                               Diagnostics& diagnostics) {
  std::vector<Gap> gaps;
  for (const std::string& role : input.config.list("precision.parser.role")) {
    const std::string stage = input.stages.stage_of(role);
    if (std::ranges::any_of(dumps, [&](const DumpFile& dump) { return dump.id.stage == stage; })) continue;
    gaps.push_back(
        {stage, fmt::format("this run has no dump of {}, which precision.parser.role names", role)});
    diagnostics.push_back(diagnose(problems::kMissingDumps, "", gaps.back().reason));
  }
  return gaps;
}

}  // namespace rlinsight::precision
