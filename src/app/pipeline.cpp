#include "pipeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "earlier_report.h"
#include "other_views.h"
#include "outputs.h"
#include "rlinsight/app/keys.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/stopwatch.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/gates.h"
#include "rlinsight/report/summary.h"
#include "views.h"

namespace rlinsight {
namespace {

// A fault that every rank shares gets a few lines, not thousands.
void log_diagnostics(const Diagnostics& diagnostics, const Input& files) {
  constexpr std::size_t kLinesPerCode = 5;
  std::map<std::string, std::size_t> lines;
  for (const Diagnostic& one : diagnostics) {
    if (++lines[one.code] > kLinesPerCode * (one.severity == Severity::Loss ? 10 : 1)) continue;
    // Only the log names the node, since the report does not depend on where the files lay.
    const std::optional<std::string> host = only_host_of(files, one.file);
    const std::string place = host ? fmt::format("{} on {}", one.file, *host) : one.file;
    const std::string line = place.empty() ? one.message : place + ": " + one.message;
    if (one.severity == Severity::Loss) log::error(line);
    if (one.severity == Severity::Warning) log::warning(line);
    if (one.severity == Severity::Note) log::info(line);
  }
  for (const Diagnostic& one : diagnostics) {
    const std::size_t shown = kLinesPerCode * (one.severity == Severity::Loss ? 10 : 1);
    const std::size_t total = std::exchange(lines[one.code], 0);
    if (total > shown)
      log::info(fmt::format("{} more of the kind {} are in summary.json", total - shown, one.code));
  }
}

struct ShownViews {
  std::vector<ViewResult> results;
  std::vector<std::string_view> names;
};

// Silence would read as "nothing changed".
Diagnostics views_not_compared(const ShownViews& shown) {
  Diagnostics notes;
  for (std::size_t index = 0; index < shown.results.size(); ++index) {
    if (std::ranges::count(shown.results[index].sections, Section::Place::Change, &Section::place) > 0)
      continue;
    notes.push_back(
        diagnose(problems::kViewNotCompared, "",
                 fmt::format("the {} view was not compared with the baseline", shown.names[index])));
  }
  return notes;
}

// Returns the results of the views that have something to show. Throws if there is none, or if one that was
// asked for has not.
ShownViews analyse_views(const ViewInput& input, Report& report) {
  const Config& config = input.config;
  const std::vector<const View*> views = chosen_views(config);
  std::vector<std::unique_ptr<Analysis>> analyses;
  analyses.reserve(views.size());
  for (const View* view : views) {
    analyses.push_back(view->start(input));
    if (!input.named() && analyses.back()->has_input()) check_room_for({&view, 1}, config, input.output);
  }
  stopwatch::end_phase("finding");
  input.captures.read("capture");
  if (input.baseline != nullptr) input.baseline->captures.read("baseline capture");
  stopwatch::end_phase("reading");

  ShownViews shown;
  std::vector<NothingToShow> empty;
  add_diagnostics(report, input.files.diagnostics);
  for (std::size_t index = 0; index < views.size(); ++index) {
    ViewOutcome outcome = std::exchange(analyses[index], nullptr)->finish(report);
    stopwatch::end_phase(fmt::format("{} view", views[index]->name));
    if (auto* result = std::get_if<ViewResult>(&outcome)) {
      shown.results.emplace_back(std::move(*result)).finding_kinds = views[index]->finding_kinds;
      shown.names.push_back(views[index]->name);
    }
    if (auto* nothing = std::get_if<NothingToShow>(&outcome)) empty.push_back(std::move(*nothing));
  }
  if (input.baseline != nullptr) add_diagnostics(report, views_not_compared(shown));
  sort_report(report);
  log_diagnostics(report.diagnostics, input.files);
  if (!shown.results.empty() && (!input.named() || empty.empty())) return shown;

  const bool some_found_files = std::ranges::any_of(empty, &NothingToShow::found_files);
  std::erase_if(empty,
                [&](const NothingToShow& nothing) { return some_found_files && !nothing.found_files; });
  const std::string paths = joined(config.list("input.path"), ", ");
  if (empty.size() == 1) throw Error(fmt::format("nothing to show for {}: {}", paths, empty.front().reason));
  for (const NothingToShow& nothing : empty) log::info(nothing.reason);
  throw Error(fmt::format("nothing to show for {}. The lines above say what each view needs.", paths));
}

void add_late_diagnostics(Diagnostics found, const Input& files, Report& report) {
  const auto known = std::ssize(report.diagnostics);
  add_diagnostics(report, std::move(found));
  log_diagnostics({report.diagnostics.begin() + known, report.diagnostics.end()}, files);
  sort_report(report);
}

// Refuses everything that can be refused before the long part begins. Returns the gate rules.
std::vector<GateRule> check_usage(const Config& config, bool is_alone) {
  if (config.list("input.path").empty()) {
    throw Error(
        "input.path is missing. Give a log, or the folder with the profiles, as in: rlinsight "
        "outputs/profile. "
        "See rlinsight --help.",
        ExitCode::Usage);
  }
  check_regression_limit(config);
  std::vector<GateRule> rules;
  for (const std::string& text : config.list("gate.rules")) rules.push_back(parse_gate_rule(text));
  for (const std::string& path : config.list("baseline.path")) {
    std::error_code unknown;
    // In a cluster, another node may have it.
    if (is_alone && !std::filesystem::exists(path, unknown)) {
      throw Error(fmt::format(
          "baseline.path {} does not exist. Give an earlier summary.json or profile folder.", path));
    }
  }
  return rules;
}

void apply_gates(const std::vector<GateRule>& rules, const ViewInput& input,
                 std::span<const ViewResult> views, Report& report) {
  if (rules.empty()) return;
  GateScope scope{input.stages, {}, report.unjudged};
  for (const ViewResult& view : views) std::ranges::copy(view.unchecked, std::back_inserter(scope.unchecked));
  for (const View& view : all_views()) {
    for (const FindingKind* kind : view.finding_kinds) scope.kinds.push_back({std::string(view.name), kind});
  }
  const std::vector<GateResult> results = check_gates(rules, summary_json(report, views), scope);
  report.gates.insert(report.gates.begin(), results.begin(), results.end());
}

void log_failed_gates(const Report& report) {
  for (const GateResult& gate : report.gates) {
    if (!gate.passed) log::error("gate failed: " + gate.message);
  }
}

std::optional<unsigned> chosen_jobs(const Config& config) {
  if (!config.has("pipeline.jobs")) return std::nullopt;
  return static_cast<unsigned>(config.integer("pipeline.jobs"));
}

// A launcher that binds each process to one core shows here.
void log_cluster(const Cluster& cluster) {
  std::set<std::string> hosts;
  for (const ProcessInfo& process : cluster.processes()) hosts.insert(process.host);
  log::info(fmt::format("{} processes on {}, with {} in all", cluster.processes().size(),
                        counted(hosts.size(), "host"), counted(cluster.total_jobs(), "thread")));
}

// The end of the process frees the results at once, where their destructors would visit every span.
void leave_to_the_system(std::vector<ViewResult> views) {
  static auto* const kKept = new std::vector<ViewResult>;  // NOLINT(cppcoreguidelines-owning-memory)
  *kKept = std::move(views);
}

ExitCode make_report(const Config& config, const std::vector<GateRule>& rules, const OutputPlace& output,
                     Cluster& cluster) {
  const StageTable stages = stage_table_of(config);
  for (const GateRule& rule : rules) check_gate_words(rule, stages);
  stopwatch::end_phase("start");
  const Input files = list_input(cluster, "input.path", config.list("input.path"));
  const bool compares = config.has("baseline.path");
  const Input baseline_files =
      compares ? list_input(cluster, "baseline.path", config.list("baseline.path")) : Input();
  stopwatch::end_phase("listing");
  const KernelTable kernels = kernel_table_of(config);
  const NumberSet ranks = config.number_set("input.rank_list");
  CaptureReader captures(cluster, files, stages, kernels, ranks);
  CaptureReader baseline_captures(cluster, baseline_files, stages, kernels, ranks);
  const ViewInput baseline{config, stages, output, cluster, baseline_files, baseline_captures, nullptr, true};
  const ViewInput input{config, stages, output, cluster, files, captures, compares ? &baseline : nullptr};

  Report report;
  auto [views, view_names] = analyse_views(input, report);
  const std::string other_views = other_views_line(input, view_names);
  if (cluster.processes().size() > 1) {
    log::info(fmt::format("the other processes sent {:.2f} MB",
                          static_cast<double>(cluster.bytes_received()) / 1e6));
  }
  ReportFiles report_files(input, views);
  report.pages = report_files.pages();
  add_late_diagnostics(report_files.write_streamed(), files, report);
  apply_gates(rules, input, views, report);
  log_failed_gates(report);
  report_files.finish(report, other_views);
  stopwatch::end_phase("compression and writing");
  leave_to_the_system(std::move(views));

  if (!std::ranges::all_of(report.gates, &GateResult::passed)) return ExitCode::GateFailed;
  const bool lost = any_loss(report.diagnostics) && !config.flag("input.allow_partial");
  return lost ? ExitCode::InputLost : ExitCode::Done;
}

}  // namespace

ExitCode run_pipeline(const Config& config, Network* network) {
  const bool is_alone = network == nullptr || network->size() == 1;
  if (!is_alone) network->set_timeout(config.integer("pipeline.mpi_timeout_s"));
  const std::vector<GateRule> rules = check_usage(config, is_alone);
  const OutputPlace output = output_place(config);
  check_baseline_is_apart(config, output);
  // A view that is only tried may write nothing.
  check_room_for(config.named_views().empty() ? std::vector<const View*>() : chosen_views(config), config,
                 output);
  Cluster cluster(network, chosen_jobs(config));
  if (!is_alone) log_cluster(cluster);
  ExitCode code = ExitCode::Done;
  // As the only task, it has the other threads to spare.
  parallel_for(1, cluster.jobs(),
               [&](std::size_t /*only*/) { code = make_report(config, rules, output, cluster); });
  return code;
}

}  // namespace rlinsight
