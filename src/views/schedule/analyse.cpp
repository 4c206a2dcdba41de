#include "analyse.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "bubbles.h"
#include "outputs/outputs.h"
#include "outputs/primus_dump.h"
#include "problems.h"
#include "readers/primus.h"
#include "readers/schedule_files.h"
#include "readers/simulation_file.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/report/roles.h"
#include "simulated_runs.h"
#include "simulator/simulator.h"
#include "steady.h"

namespace rlinsight {
namespace schedule_view {
namespace {

std::string_view without_full_stop(std::string_view sentence) {
  return sentence.substr(0, sentence.size() - (sentence.ends_with('.') ? 1 : 0));
}

bool lies_in(const std::filesystem::path& path, const std::filesystem::path& folder) {
  std::error_code absent;
  for (auto at = std::filesystem::weakly_canonical(path, absent); at.has_relative_path();
       at = at.parent_path()) {
    if (std::filesystem::equivalent(at, folder, absent)) return true;
  }
  return false;
}

// Where output.path lies inside input.path, a second call must not read what the first one wrote, unless
// input.path points at it or holds nothing else.
std::vector<PrimusDump> find_dumps(const ViewInput& input, const FileTree& files, bool has_simulations) {
  if (input.config.text("schedule.parser.type") == "simulator") return {};
  std::vector<PrimusDump> dumps = find_primus_dumps(files, input.named());
  if (dumps.empty()) return dumps;
  const std::filesystem::path written = input.output.folder / kDumpFolder;
  const std::vector<std::string> paths = input.config.list("input.path");
  const auto is_leftover = [&](const PrimusDump& dump) {
    return lies_in(dump.folder, written) && std::ranges::none_of(paths, [&](const std::string& path) {
             return lies_in(path, dump.folder) || (lies_in(path, written) && lies_in(dump.folder, path));
           });
  };
  if (has_simulations || !std::ranges::all_of(dumps, is_leftover)) std::erase_if(dumps, is_leftover);
  return dumps;
}

std::vector<const InputFile*> find_simulation_files(const ViewInput& input, const FileTree& files) {
  const std::string type = input.config.text("schedule.parser.type");
  if (type == "primus") return {};
  std::vector<const InputFile*> found;
  for (const InputFile& file : files.files) {
    const bool is_yaml = has_yaml_ending(file);
    const bool meant = file.named_by_user && (type == "simulator" || (input.named() && is_yaml));
    if (meant || (is_yaml && looks_like_simulation_file(file.path))) found.push_back(&file);
  }
  return found;
}

// An iteration is a training step, so every view's step filter chooses iterations too.
NumberSet chosen_iterations(const Config& config) {
  NumberSet iterations = config.number_set("schedule.parser.iterations");
  NumberSet steps = config.number_set("schedule.parser.step");
  if (steps.is_all()) return iterations;
  if (iterations.is_all()) return steps;
  throw Error("schedule.parser.step and schedule.parser.iterations mean the same. Give one of them.",
              ExitCode::Usage);
}

// Collects the runs, and what there is to say about those that are left out.
class RunCollector {
 public:
  RunCollector(const ViewInput& input, Diagnostics& diagnostics)
      : input_(input),
        diagnostics_(diagnostics),
        choice_{input.config.number_set("input.rank_list"), chosen_iterations(input.config)},
        schedule_{.iterations_chosen = !choice_.iterations.is_all(), .title = input.files.title} {}

  // Primus's default folder is pp_data in every run, so dumps whose folders have the same name are named by
  // their paths.
  void add_dumps(const std::vector<PrimusDump>& dumps) {
    std::map<std::string, int> uses;
    for (const PrimusDump& dump : dumps) ++uses[dump.folder.filename()];
    for (const PrimusDump& dump : dumps) {
      const std::string name = dump.folder.filename();
      try {
        add_dump(dump, uses[name] > 1 && dump.relative != "." ? dump.relative : name);
      } catch (const std::bad_alloc&) {
        diagnostics_.push_back(problems::out_of_memory(dump.relative));
      }
    }
  }

  void add_simulations(const InputFile& yaml) {
    SimulationFile file = read_simulation_file(yaml.path, yaml.relative, diagnostics_);
    if (file.has_output_dir && !input_.config.lists("schedule.visualizer.type", "primus"))
      diagnostics_.push_back(
          diagnose(problems::kOutputDirUnused, yaml.relative, "its output_dir is not used"));
    std::vector<std::optional<ScheduleRun>> runs(file.entries.size());
    std::vector<Diagnostics> found(file.entries.size());
    parallel_for(runs.size(), input_.cluster.jobs(), [&](std::size_t index) {
      runs[index] = simulate_entry(std::move(file.entries[index]), yaml.relative, found[index]);
    });
    for (std::size_t index = 0; index < runs.size(); ++index) {
      std::ranges::move(found[index], std::back_inserter(diagnostics_));
      if (std::optional<ScheduleRun>& run = runs[index]) add(std::move(*run));
    }
  }

  [[nodiscard]] const std::string& first_left_out() const { return first_left_out_; }
  [[nodiscard]] const std::set<std::string>& offered() const { return offered_; }
  Schedule take() { return std::move(schedule_); }

 private:
  void add_dump(const PrimusDump& dump, const std::string& name) {
    PrimusRun read = read_primus_dump(dump, choice_, input_.cluster.jobs(), diagnostics_);
    ScheduleRun& run = read.run;
    run.name = name;
    if (run.iterations.empty()) return;
    narrow_if_enough(run, choice_.iterations);
    measure_run(run);
    if (run.origin == RunOrigin::Measured && input_.config.flag("schedule.parser.what_if")) {
      run.what_if = what_if(run, {.wgrad_share = input_.config.number("schedule.parser.wgrad_share"),
                                  .jobs = input_.cluster.jobs()});
      if (run.schedule.empty()) run.schedule = run.what_if->measured_schedule;
    }
    if (!keep_iterations(run, choice_.iterations)) {
      leave_out(run, fmt::format("schedule.parser.iterations matches none of {}, which has {}", name,
                                 shortened(number_ranges(read.all_iterations), 200)));
      return;
    }
    if (run.steady.iterations.empty())
      diagnostics_.push_back(diagnose(problems::kOnlyWarmUp, run.source, "it has only the job's warm-up"));
    schedule_.synthetic |= read.synthetic;
    std::vector<ScheduleRun> predicted =
        predicted_runs(run, input_.config.integer("schedule.parser.predicted_runs"));
    add(std::move(run));
    for (ScheduleRun& one : predicted) add(std::move(one));
  }

  std::optional<ScheduleRun> simulate_entry(SimulationEntry entry, const std::string& file,
                                            Diagnostics& diagnostics) const {
    constexpr std::string_view kCommunication = "schedule.parser.comm_time_ms";
    if (input_.config.has(kCommunication))
      entry.request.communication = std::llround(input_.config.number(kCommunication) * kMillisecond);
    const auto report = [&](const Problem& problem, std::string_view sentence) {
      diagnostics.push_back(
          diagnose(problem, file,
                   fmt::format("line {}: {}: {}", entry.line, entry.name, without_full_stop(sentence))));
    };
    try {
      std::vector<std::string> notes;
      ScheduleRun run = simulated_run(entry.request, notes);
      for (const std::string& note : notes) report(problems::kSimulationDoubt, note);
      run.name = entry.name;
      run.source = file;
      return run;
    } catch (const Error& error) {
      report(problems::kNotSimulated, error.what());
    } catch (const std::bad_alloc&) {
      report(problems::kNotSimulated, "memory ran out. Simulate fewer micro-batches");
    }
    return std::nullopt;
  }

  [[nodiscard]] bool is_chosen(const ScheduleRun& run) const {
    const std::vector<std::string> roles = input_.config.list("schedule.parser.role");
    return roles.empty() || std::ranges::any_of(roles, [&](const std::string& role) {
             return run.name == role || run.name.starts_with(role + " as ");
           });
  }

  void add(ScheduleRun run) {
    offered_.insert(run.name);
    if (!is_chosen(run)) return leave_out(run, "schedule.parser.role does not name the run " + run.name);
    if (!keep_ranks(run, choice_.ranks)) {
      leave_out(run, fmt::format("input.rank_list matches no rank that was read of {}, which has {}",
                                 run.name, counted(run.stages, "stage")));
      return;
    }
    const std::string name = valid_utf8(run.name);
    run.name = name;
    for (int copy = 2; !names_.insert(run.name).second; ++copy) run.name = fmt::format("{} ({})", name, copy);
    schedule_.runs.push_back(std::move(run));
  }

  void leave_out(const ScheduleRun& run, const std::string& cause) {
    diagnostics_.push_back(diagnose(problems::kRunLeftOut, run.source, cause));
    if (first_left_out_.empty()) first_left_out_ = cause + ".";
  }

  const ViewInput& input_;
  Diagnostics& diagnostics_;
  PrimusChoice choice_;
  Schedule schedule_;
  std::set<std::string> names_;
  std::set<std::string> offered_;  // before the filter
  std::string first_left_out_;
};

NothingToShow no_files(const Config& config) {
  const std::string type = config.text("schedule.parser.type");
  std::vector<std::string> kinds;
  if (type != "simulator") kinds.emplace_back("a Primus dump (config.json and pp_rank_N.json)");
  if (type != "primus") kinds.emplace_back("a simulator's YAML file with a list of schedulers");
  return {fmt::format("the schedule view needs {}.", joined(kinds, ", or "))};
}

}  // namespace
}  // namespace schedule_view

ViewOutcome analyse_schedule(const ViewInput& input, Report& report) {
  using namespace schedule_view;
  const FileTree files = schedule_files_on_root(input);
  const std::vector<const InputFile*> simulations = find_simulation_files(input, files);
  const std::vector<PrimusDump> dumps = find_dumps(input, files, !simulations.empty());
  if (dumps.empty() && simulations.empty()) return no_files(input.config);

  Diagnostics diagnostics;
  RunCollector collector(input, diagnostics);
  collector.add_dumps(dumps);
  for (const InputFile* file : simulations) collector.add_simulations(*file);
  // A run that could not be read has no name to compare with.
  if (!any_loss(diagnostics)) check_role_filter(input, "schedule.parser.role", collector.offered());
  Schedule schedule = collector.take();
  add_diagnostics(report, std::move(diagnostics));
  if (schedule.runs.empty()) {
    const std::string& filtered = collector.first_left_out();
    return NothingToShow{
        filtered.empty() ? "no schedule could be read or simulated; the lines above say why." : filtered,
        true};
  }
  compare_runs(schedule);
  std::ranges::move(find_pipeline_waste(schedule), std::back_inserter(report.findings));
  std::ranges::move(schedule_gaps(schedule), std::back_inserter(report.unjudged));
  return schedule_result(input, std::make_shared<Schedule>(std::move(schedule)), report);
}

}  // namespace rlinsight
