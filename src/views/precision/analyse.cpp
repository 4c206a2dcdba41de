#include "analyse.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "checks.h"
#include "dump_jobs.h"
#include "findings.h"
#include "outputs/outputs.h"
#include "problems.h"
#include "readers/readers.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/cluster/reading.h"
#include "rlinsight/report/roles.h"

namespace rlinsight::precision {
namespace {

// All dumps share the first budget. Those with the run's first non-finite op and first divergence get the
// second.
constexpr DetailBudget kSharedBudget{.rows = 8'000, .bins = 60'000};
constexpr DetailBudget kAnswerBudget{.rows = 6'000, .bins = 2'000};

struct JobOutcome {
  std::optional<DumpResult> result;
  Diagnostics diagnostics;
  std::vector<DumpShortfall> shortfalls;
  bool synthetic = false;
};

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
  if (!run || run->incomplete) outcome.shortfalls.push_back({Shortfall::Unread, job.run.id});
  if (!run) return outcome;
  outcome.synthetic = run->synthetic;
  Diagnostics of_baseline;
  auto baseline = job.baseline ? read_usable(*job.baseline, names, of_baseline) : std::nullopt;
  for (Diagnostic& one : of_baseline) {
    one.file = "baseline: " + one.file;
    outcome.diagnostics.push_back(one);
  }
  if (job.baseline && (!baseline || baseline->incomplete))
    outcome.shortfalls.push_back({Shortfall::BaselineUnread, job.baseline->id});
  const bool compares = baseline.has_value();
  DumpResult& result =
      outcome.result.emplace(examine_dump(std::move(*run), std::move(baseline), names, budget));
  result.id = job.run.id;
  if (compares) result.baseline_file = job.baseline->id.file;
  if (compares && leaves_ops_unmatched(result.counts))
    outcome.shortfalls.push_back({Shortfall::OpsUnmatched, job.run.id});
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
      return {.diagnostics = {problems::out_of_memory(job.run.id.file)},
              .shortfalls = {{Shortfall::Unread, job.run.id}}};
    }
  }
};

// Reads the dumps with the first non-finite op and the first divergence again, in more detail. Which they are
// is known only at the end, and that much detail for all would take too much memory.
void read_answers_again(Precision& precision, const std::vector<DumpJob>& jobs, Cluster& cluster) {
  std::vector<DumpResult*> folded;
  std::vector<DumpJob> again;
  for (const auto index : std::set{precision.non_finite_dump, precision.divergent_dump}) {
    if (!index || precision.dumps[*index].detail.bins.empty()) continue;
    const DumpResult& dump = *folded.emplace_back(&precision.dumps[*index]);
    again.push_back(
        *std::ranges::find(jobs, dump.id.file, [](const DumpJob& one) { return one.run.id.file; }));
  }
  cluster.run(ExamineDump{kAnswerBudget}, again, [&](std::size_t index, JobOutcome outcome) {
    if (outcome.result) folded[index]->detail = std::move(outcome.result->detail);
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

ViewOutcome analyse_dumps(const ViewInput& input, const std::vector<DumpFile>& dumps, Report& report) {
  std::vector<DumpJob> jobs(dumps.size());
  std::ranges::transform(dumps, jobs.begin(), [](const DumpFile& dump) { return DumpJob{dump}; });
  Diagnostics diagnostics;
  // A baseline says which dumps there should be. Without one, only the run's other dumps can.
  std::vector<DumpShortfall> shortfalls = input.baseline != nullptr
                                              ? attach_baseline(input, dumps, jobs, diagnostics)
                                              : absent_dumps(ids_of(dumps));

  const DetailBudget share{kSharedBudget.rows / jobs.size(),
                           std::clamp<std::size_t>(kSharedBudget.bins / jobs.size(), 1, kAnswerBudget.bins)};
  Precision precision{.title = input.files.title};
  for (JobOutcome& outcome : read_all(input.cluster, ExamineDump{share}, jobs, "dump")) {
    std::ranges::move(outcome.diagnostics, std::back_inserter(diagnostics));
    std::ranges::move(outcome.shortfalls, std::back_inserter(shortfalls));
    precision.synthetic = precision.synthetic || outcome.synthetic;
    if (outcome.result && outcome.result->baseline_file) precision.baseline = input.baseline->files.title;
    if (outcome.result) precision.dumps.push_back(std::move(*outcome.result));
  }
  if (precision.dumps.empty()) {
    // Dumps without statistics may have been recorded for another view.
    if (!input.named())
      std::erase_if(diagnostics, [](const Diagnostic& one) { return one.severity != Severity::Loss; });
    add_diagnostics(report, std::move(diagnostics));
    return NothingToShow{
        fmt::format("no tensor's statistics could be read from its {}.", counted(jobs.size(), "dump")), true};
  }
  precision.gaps = gaps_of(shortfalls, diagnostics);
  std::ranges::move(absent_stages(input, dumps, diagnostics), std::back_inserter(precision.gaps));
  for (const Gap& gap : precision.gaps)
    report.unjudged.push_back({&finding_kinds::kPrecision, gap.stage, gap.reason});
  std::ranges::move(summarise_run(precision), std::back_inserter(report.findings));
  if (share.rows < kAnswerBudget.rows) read_answers_again(precision, jobs, input.cluster);
  add_notes(precision, diagnostics);
  add_diagnostics(report, std::move(diagnostics));
  return precision_result(std::make_shared<Precision>(std::move(precision)));
}

}  // namespace
}  // namespace rlinsight::precision

namespace rlinsight {

ViewOutcome analyse_precision(const ViewInput& input, Report& report) {
  const StageTable& stages = input.stages;
  const auto found = precision::search_dumps(input.cluster, input.files, stages);
  if (found.empty()) return NothingToShow{"the precision view needs msprobe's dump.json."};
  std::set<std::string> present;
  for (const precision::DumpFile& dump : found) present.insert(dump.id.stage.value_or(""));
  check_role_filter(input, "precision.parser.role", present);
  const auto dumps = precision::chosen_dumps(found, input.config, stages, false);
  if (!dumps.empty()) return precision::analyse_dumps(input, dumps, report);
  return NothingToShow{fmt::format("none of its {} passes input.rank_list, precision.parser.step and "
                                   "precision.parser.role. Run without them to see what there is.",
                                   counted(found.size(), "dump")),
                       true};
}

}  // namespace rlinsight
