#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "reading.h"
#include "rlinsight/analysis/precision.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/problems/precision.h"
#include "rlinsight/base/text.h"
#include "rlinsight/parsers/precision_parser.h"
#include "rlinsight/visualizers/precision_outputs.h"
#include "views.h"

namespace rlinsight::precision {
namespace {

// All dumps share the first budget. The one or two that hold the answers get the second.
constexpr DetailBudget kSharedBudget{.rows = 8'000, .bins = 60'000};
constexpr DetailBudget kAnswerBudget{.rows = 6'000, .bins = 2'000};

struct DumpJob {
  DumpFile run;
  std::optional<DumpFile> baseline;

  [[nodiscard]] std::uint64_t size() const { return run.file.size + (baseline ? baseline->file.size : 0); }
};

struct JobOutcome {
  std::optional<DumpResult> result;
  Diagnostics diagnostics;
  bool synthetic = false;
};

struct FindDumps {
  static constexpr std::string_view kName = "find dumps";
  using Item = FileTree;
  struct Result {
    std::vector<DumpFile> dumps;
  };
  StageTable stages;

  Result operator()(const FileTree& tree, Process& /*here*/) const { return {find_dump_files(tree, stages)}; }
};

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

std::vector<DumpId> ids_of(const std::vector<DumpFile>& dumps) {
  std::vector<DumpId> ids(dumps.size());
  std::ranges::transform(dumps, ids.begin(), &DumpFile::id);
  return ids;
}

// A rank or stage that the run lost would otherwise pass unseen.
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

// Gives each job its baseline, and returns the baseline's name.
std::string attach_baseline(const ViewInput& input, const StageTable& stages,
                            const std::vector<DumpFile>& dumps, std::vector<DumpJob>& jobs,
                            Diagnostics& diagnostics) {
  const std::vector<DumpFile> others =
      chosen_dumps(search_dumps(input.cluster, *input.baseline, stages), input.config, stages, true);
  const auto partners = pair_dumps(ids_of(dumps), ids_of(others), diagnostics);
  std::vector<std::string> unpaired;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (const auto partner = partners[index]) {
      // A rank need not have run on the same node in both runs.
      jobs[index].baseline = {within_reach(input.cluster, others[*partner].file, dumps[index].file.site),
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
  return input.baseline->title;
}

std::optional<OpDump> read_usable(const DumpFile& source, NamePool& names, Diagnostics& diagnostics) {
  OpDump dump = read_op_dump(source.file, names, diagnostics);
  if (dump.has_statistics) return dump;
  if (!dump.incomplete)
    diagnostics.push_back(diagnose(problems::kNoStatistics, source.id.file,
                                   "it has no tensor's statistics, so nothing in it is checked"));
  return std::nullopt;
}

JobOutcome examine_job(const DumpJob& job, DetailBudget budget) {
  JobOutcome outcome;
  NamePool names;
  auto run = read_usable(job.run, names, outcome.diagnostics);
  if (!run) return outcome;
  outcome.synthetic = run->synthetic;
  Diagnostics of_baseline;
  auto baseline = job.baseline ? read_usable(*job.baseline, names, of_baseline) : std::nullopt;
  for (Diagnostic& one : of_baseline) {
    one.file = "baseline: " + one.file;
    outcome.diagnostics.push_back(one);
  }
  const bool compares = baseline.has_value();
  DumpResult& result =
      outcome.result.emplace(examine_dump(std::move(*run), std::move(baseline), names, budget));
  result.id = job.run.id;
  if (compares) result.baseline_file = job.baseline->id.file;
  if (compares && 2 * result.counts.compared < result.counts.ops) {
    outcome.diagnostics.push_back(
        diagnose(problems::kNotCompared, result.id.file,
                 fmt::format("the baseline has only {} of its {}", with_commas(result.counts.compared),
                             counted(result.counts.ops, "op"))));
  }
  return outcome;
}

struct ExamineDump {
  static constexpr std::string_view kName = "examine dump";
  using Item = DumpJob;
  DetailBudget budget;

  JobOutcome operator()(const DumpJob& job, Process& /*here*/) const {
    try {
      return examine_job(job, budget);
    } catch (const std::bad_alloc&) {
      return {.diagnostics = {problems::out_of_memory(job.run.id.file)}};
    }
  }
};

// Which dumps hold the answers is known only at the end, and keeping detail for all would take too much
// memory.
void read_answers_again(Precision& precision, const std::vector<DumpJob>& jobs, Cluster& cluster) {
  std::vector<DumpResult*> folded;
  std::vector<DumpJob> again;
  for (const auto index : std::set{precision.non_finite_dump, precision.divergent_dump}) {
    if (!index || precision.dumps[*index].detail.bins.empty()) continue;
    const DumpResult& dump = *folded.emplace_back(&precision.dumps[*index]);
    again.push_back(
        *std::ranges::find(jobs, dump.id.file, [](const DumpJob& one) { return one.run.id.file; }));
  }
  cluster.run(ExamineDump{kAnswerBudget}, again, [&](std::size_t turn, JobOutcome outcome) {
    if (outcome.result) folded[turn]->detail = std::move(outcome.result->detail);
  });
}

void add_notes(const Precision& precision, Diagnostics& diagnostics) {
  const OpCounts& counts = precision.counts;
  std::size_t rows = 0;
  for (const DumpResult& dump : precision.dumps) rows += dump.detail.rows.size();
  if (const std::size_t all = counts.ops + counts.baseline_only; rows < all)
    diagnostics.push_back(diagnose(
        problems::kOpsFolded, "",
        fmt::format("precision.html lists {} of {}", with_commas(rows), counted(all, "op")), all - rows));
  if (counts.baseline_non_finite > 0) {
    diagnostics.push_back(
        diagnose(problems::kWeakBaseline, "",
                 fmt::format("the baseline has NaN or infinity in {} where this run is finite",
                             counted(counts.baseline_non_finite, "op")),
                 counts.baseline_non_finite));
  }
}

// The heatmap reads the same files, and may have reported their damage.
void add_new_diagnostics(Diagnostics found, Diagnostics& known) {
  std::set<std::pair<std::string, std::string>> seen;
  for (const Diagnostic& one : known) seen.emplace(one.file, one.message);
  for (Diagnostic& one : found) {
    if (!seen.contains({one.file, one.message})) known.push_back(std::move(one));
  }
}

std::optional<NothingToShow> analyse_dumps(const ViewInput& input, const StageTable& stages,
                                           const std::vector<DumpFile>& dumps, Report& report) {
  std::vector<DumpJob> jobs(dumps.size());
  std::ranges::transform(dumps, jobs.begin(), [](const DumpFile& dump) { return DumpJob{dump}; });
  Diagnostics diagnostics;
  const std::string baseline =
      input.baseline != nullptr ? attach_baseline(input, stages, dumps, jobs, diagnostics) : "";

  const DetailBudget share{kSharedBudget.rows / jobs.size(),
                           std::clamp<std::size_t>(kSharedBudget.bins / jobs.size(), 1, kAnswerBudget.bins)};
  Precision precision{.title = input.files.title};
  for (JobOutcome& outcome : read_all(input.cluster, ExamineDump{share}, jobs, "dump")) {
    std::ranges::move(outcome.diagnostics, std::back_inserter(diagnostics));
    precision.synthetic = precision.synthetic || outcome.synthetic;
    if (outcome.result && outcome.result->baseline_file) precision.baseline = baseline;
    if (outcome.result) precision.dumps.push_back(std::move(*outcome.result));
  }
  if (precision.dumps.empty()) {
    // Dumps without statistics may have been recorded for another view.
    if (!input.named)
      std::erase_if(diagnostics, [](const Diagnostic& one) { return one.severity != Severity::Loss; });
    add_new_diagnostics(std::move(diagnostics), report.diagnostics);
    return NothingToShow{
        fmt::format("no tensor's statistics could be read from its {}.", counted(jobs.size(), "dump")), true};
  }
  std::ranges::move(conclude(precision), std::back_inserter(report.findings));
  if (share.rows < kAnswerBudget.rows) read_answers_again(precision, jobs, input.cluster);
  add_notes(precision, diagnostics);
  add_new_diagnostics(std::move(diagnostics), report.diagnostics);
  report.precision = std::move(precision);
  return std::nullopt;
}

}  // namespace
}  // namespace rlinsight::precision

namespace rlinsight {

std::optional<NothingToShow> analyse_precision(const ViewInput& input, Report& report) {
  const StageTable stages = load_stage_table(input.config);
  const auto found = precision::search_dumps(input.cluster, input.files, stages);
  if (found.empty()) return NothingToShow{"the precision view needs msprobe's dump.json."};
  const auto dumps = precision::chosen_dumps(found, input.config, stages, false);
  if (!dumps.empty()) return precision::analyse_dumps(input, stages, dumps, report);
  return NothingToShow{fmt::format("none of its {} passes input.rank_list, precision.parser.step and "
                                   "precision.parser.role. Run without them to see what there is.",
                                   counted(found.size(), "dump")),
                       true};
}

std::vector<Output> precision_outputs(const Config& /*config*/, const Report& report) {
  return {{"precision.html", "The first overflow, and the first divergence from a baseline.",
           [&report] { return precision_html(report); }}};
}

}  // namespace rlinsight
