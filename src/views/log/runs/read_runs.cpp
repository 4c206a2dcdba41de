#include "read_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "../problems.h"
#include "launch.h"
#include "rlinsight/base/text.h"
#include "rlinsight/cluster/reading.h"
#include "rlinsight/trace/capture_names.h"

namespace rlinsight::log_view {
namespace {

struct FoundLogs {
  std::vector<LogSource> sources;
};

struct FindLogs {
  static constexpr std::string_view kName = "find logs";
  using Item = FileTree;

  TimerTable table;
  std::vector<std::string> profiles;
  bool thorough = false;

  FoundLogs operator()(const FileTree& tree, Process& here) const {
    return {find_logs(tree, profiles, table, thorough, here.jobs)};
  }
};

struct ReadLog {
  static constexpr std::string_view kName = "read log";
  using Item = LogSource;

  TimerTable table;

  LogFile operator()(const LogSource& source, Process& /*here*/) const { return read_log(source, table); }
};

std::vector<std::string> files_of_profiles(CaptureReader& captures) {
  std::vector<std::string> files;
  for (const CaptureSource& source : captures.search().sources) {
    for (const InputFile& file : source.exports) files.push_back(file.relative);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<std::int64_t> steps_of_profiles(CaptureReader& captures) {
  std::set<std::int64_t> steps;
  for (const CaptureSource& source : captures.search().sources) {
    if (source.exports.empty()) continue;
    const InputFile& file = source.exports.front();
    if (const auto step = origin_in_names(file.path, file.relative).step) steps.insert(*step);
  }
  return {steps.begin(), steps.end()};
}

bool has_type(const LogSource& source, std::string_view type) {
  constexpr std::array<std::string_view, 4> kTypes{"console", "jsonl", "tensorboard", "csv"};
  return type == "auto" || type == kTypes.at(static_cast<std::size_t>(source.format));
}

struct Stepless {
  bool is_of_rl_job = false;
  bool is_of_driver = false;
  bool is_named = false;
  bool is_damaged = false;
};

// Any program's log may end in a traceback, and each of Ray's workers has a file. Beside other input, a file
// without steps must be a driver's. Beside files that are no text, such as dumps, a plain exception needs
// some sign of an RL job.
bool tells_of_run(const Ending& ending, const Stepless& file, bool is_alone, bool has_other_files) {
  if (ending.how == End::Exception && has_other_files && !file.is_named && !file.is_of_rl_job &&
      !file.is_of_driver)
    return false;
  if (ending.is_error()) return is_alone || file.is_named || (file.is_of_rl_job && file.is_of_driver);
  return is_alone && file.is_of_rl_job && !file.is_damaged;
}

// Returns whether the file is a log of steps.
bool take_file(const LogSource& source, LogFile file, const TimerTable& table, std::vector<Launch>& launches,
               std::map<std::string, Stepless>& stepless, Diagnostics& diagnostics) {
  bool has_steps = false;
  bool has_metrics = false;
  for (Recording& recording : file.recordings) {
    const bool is_of_driver = recording.is_of_driver;
    has_metrics = has_metrics || !recording.curves.empty();
    // An event file without a value is what a job leaves that dies while it starts.
    const bool is_of_rl_job = recording.is_of_rl_job || (source.format == LogFormat::Events && !has_metrics &&
                                                         file.diagnostics.empty());
    for (Launch& launch : launches_of(std::move(recording), source, table, file.diagnostics)) {
      has_steps = has_steps || !launch.steps.empty();
      if (launch.steps.empty() && source.format == LogFormat::Table) continue;
      if (launch.steps.empty())
        stepless[source.file.relative] = {is_of_rl_job, is_of_driver, source.file.named_by_user,
                                          any_loss(file.diagnostics)};
      launches.push_back(std::move(launch));
    }
  }
  // Damage in some other program's text is no loss.
  const bool is_surely_log =
      has_steps || source.format == LogFormat::Events ||
      (source.is_meant && source.format == LogFormat::Table) ||
      (file.recordings.empty() && (source.file.named_by_user || file.has_records)) ||
      (stepless.contains(source.file.relative) && stepless.at(source.file.relative).is_of_rl_job);
  if (is_surely_log) std::ranges::move(file.diagnostics, std::back_inserter(diagnostics));
  if (!has_steps && has_metrics && source.file.named_by_user)
    diagnostics.push_back(diagnose(problems::kNoTimers, source.file.relative,
                                   "it has metrics, but no timer of a known framework"));
  return has_steps || (is_surely_log && any_loss(diagnostics));
}

// An event file's own name says nothing.
std::string name_of(const Run& run, const std::string& title) {
  std::filesystem::path name = run.files.front();
  if (!contains(name.filename().native(), "tfevents")) return name;
  name = name.parent_path();
  for (const std::string& file : run.files) {
    while (!name.empty() && contains(file, "tfevents") && !file.starts_with(name.native() + '/'))
      name = name.parent_path();
  }
  return name.empty() ? title : name.native();
}

void name_runs(std::vector<Run>& runs, const std::string& title) {
  std::map<std::string, std::size_t> bearers;
  for (Run& run : runs) {
    if (run.name.empty()) run.name = name_of(run, title);
    ++bearers[run.name];
  }
  std::ranges::stable_sort(runs, {}, &Run::name);
  std::map<std::string, std::size_t> seen;
  for (Run& run : runs) {
    if (bearers[run.name] > 1) run.name += fmt::format(" ({})", ++seen[run.name]);
  }
}

void keep_steps(Launch& launch, const NumberSet& wanted) {
  if (wanted.is_all() || launch.steps.empty()) return;
  std::vector<std::uint32_t> before{0};  // how many are kept before each step
  for (const std::int64_t step : launch.steps)
    before.push_back(before.back() + (wanted.contains(step) ? 1 : 0));
  const auto is_kept = [&](std::size_t index) { return before[index + 1] > before[index]; };
  const auto filter = [&](auto& values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (is_kept(index)) values[before[index]] = values[index];
    }
    values.resize(std::min<std::size_t>(values.size(), before.back()));
  };
  if (!is_kept(0)) launch.early_validation = 0;
  launch.has_start = launch.has_start && is_kept(0);
  if (!is_kept(launch.steps.size() - 1)) launch.ending = {End::NotShown};
  filter(launch.steps);
  filter(launch.clock);
  for (Series& series : launch.series) filter(series.values);
  for (Curve& curve : launch.curves) {
    std::erase_if(curve.points, [&](const CurvePoint& point) { return !is_kept(point.index); });
    for (CurvePoint& point : curve.points) point.index = before[point.index];
  }
  std::erase_if(launch.restarts, [&](const Restart& restart) { return !is_kept(restart.index); });
  for (Restart& restart : launch.restarts) restart.index = before[restart.index];
}

}  // namespace

FoundRuns read_runs(const ViewInput& input, const TimerTable& table) {
  const bool has_profiles = !input.captures.search().sources.empty();
  std::vector<FoundLogs> searches = input.cluster.collect(
      FindLogs{table, files_of_profiles(input.captures), input.named()}, input.files.trees);
  std::vector<LogSource> sources = join_found(searches, &FoundLogs::sources);
  const bool has_other_files = std::ranges::any_of(input.files.trees, [&](const FileTree& tree) {
    return std::ranges::any_of(tree.files, [&](const InputFile& file) {
      return !std::ranges::binary_search(
          sources, file.relative, {},
          [](const LogSource& one) -> const std::string& { return one.file.relative; });
    });
  });
  std::erase_if(sources, [type = input.config.text("log.parser.type")](const LogSource& one) {
    return !has_type(one, type);
  });
  std::vector<LogFile> files = input.cluster.collect(ReadLog{table}, sources);

  FoundRuns found;
  std::vector<Launch> launches;
  std::map<std::string, Stepless> stepless;
  for (std::size_t index = 0; index < files.size(); ++index)
    found.files +=
        take_file(sources[index], std::move(files[index]), table, launches, stepless, found.diagnostics) ? 1
                                                                                                         : 0;
  launches = join_launches(std::move(launches), table, found.diagnostics);
  const bool is_alone =
      !has_profiles && std::ranges::all_of(launches, [](const Launch& one) { return one.steps.empty(); });
  const bool any_error =
      std::ranges::any_of(launches, [](const Launch& one) { return one.ending.is_error(); });
  for (Launch& launch : launches) {
    if (launch.steps.empty()) {
      const Stepless& own = stepless.at(launch.files.front());
      if (!tells_of_run(launch.ending, own, is_alone && (launch.ending.is_error() || !any_error),
                        has_other_files))
        continue;
    } else {
      // A baseline has its own step numbers.
      keep_steps(launch, input.is_baseline ? NumberSet() : input.config.number_set("log.parser.step"));
      if (launch.steps.empty()) continue;
    }
    found.runs.push_back(run_of(std::move(launch), table, input.stages, found.diagnostics));
  }
  if (found.runs.size() == 1) found.runs.front().profiled_steps = steps_of_profiles(input.captures);
  name_runs(found.runs, input.files.title);
  return found;
}

}  // namespace rlinsight::log_view
