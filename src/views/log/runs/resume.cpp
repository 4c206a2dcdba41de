// Which launch resumes which, and what the restart between them cost.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "join.h"

namespace rlinsight::log_view {
namespace {

// The time of some steps, before it is known exactly how their timers nest.
double time_of(const TimerTable& table, const Launch& launch, std::size_t first, std::size_t end) {
  const Framework* const rules = framework_of(table, launch);
  double total = 0;
  double work = 0;
  double chores = 0;
  for (const Series& series : launch.series) {
    const auto timer = rules != nullptr ? rules->timer_in(series.key) : std::nullopt;
    if (!timer) continue;
    double sum = 0;
    for (std::size_t index = first; index < end; ++index) sum += or_zero(series.values[index]);
    const TimerRule* const rule = rules->rule_of(*timer);
    if (*timer == rules->total) total = sum;
    if (rule == nullptr || !rule->inside.empty() || rule->use == Use::Beside) continue;
    (rule->use == Use::Stage || rule->use == Use::Total ? work : chores) += sum;
  }
  return std::max(total, work + chores);
}

// For a launch in another file whose step numbers would continue the run.
bool is_other_experiment(const TimerTable& table, const Launch& run, const Launch& later) {
  // An experiment has its own folder of event files.
  if (run.format == LogFormat::Events && later.format == LogFormat::Events &&
      folder_of(run) == folder_of(later))
    return false;
  if (run.planned_steps && later.planned_steps && run.planned_steps != later.planned_steps &&
      run.ending.how != End::Finished)
    return true;
  // Two variants start from one checkpoint, and neither fails.
  const auto kept =
      static_cast<std::size_t>(std::ranges::lower_bound(run.steps, later.steps.front()) - run.steps.begin());
  const bool starts_alike = kept <= (run.restarts.empty() ? 0 : run.restarts.back().index);
  if (starts_alike && !run.ending.is_error() && 2 * (run.steps.size() - kept) > later.steps.size())
    return true;
  const auto pace = [&](const Launch& launch, std::size_t first, std::size_t end) {
    double fastest = HUGE_VAL;
    for (std::size_t index = first; index < std::min(end, launch.steps.size()); ++index)
      fastest = std::min(fastest, time_of(table, launch, index, index + 1));
    return fastest;
  };
  const double ratio = pace(later, 0, 4) / pace(run, kept - std::min<std::size_t>(kept, 3), kept + 3);
  return later.steps.size() > 1 && run.steps.size() > 1 && (ratio > 3 || ratio < 1.0 / 3);
}

// How well `later` continues `run`; 0 if it does not.
int closeness(const TimerTable& table, const Launch& run, const Launch& later) {
  const std::int64_t first = later.steps.front();
  // An asynchronous trainer's first line has the number 2.
  const bool is_from_scratch =
      first <= 1 ? !(first == 1 && run.steps.back() == 0) : first == 2 && run.steps.front() == 2;
  if (is_from_scratch || first < run.steps.front() || run.label != later.label) return 0;
  if (std::ranges::count(run.files, later.files.front()) > 0) return 3;
  const bool repeats_finished_steps = run.ending.how == End::Finished && first <= run.steps.back();
  const bool is_earlier = run.format == later.format && clock_range(later).first < clock_range(run).second;
  if (first > run.steps.back() + 1 || repeats_finished_steps || is_earlier ||
      framework_of(table, run) != framework_of(table, later))
    return 0;
  if (is_other_experiment(table, run, later)) return 0;
  if (folder_of(run) == folder_of(later)) return 2;
  return run.steps.back() - first < first - run.steps.front() || run.ending.is_error() ? 1 : 0;
}

// Null also if two runs fit equally well.
Launch* resumed_by(const TimerTable& table, const Launch& later, std::vector<Launch>& runs) {
  Launch* best = nullptr;
  int best_closeness = 0;
  for (auto run = runs.rbegin(); run != runs.rend() && best_closeness < 3; ++run) {
    const int own = closeness(table, *run, later);
    if (own > 0 && own >= best_closeness) best = own > best_closeness ? &*run : nullptr;
    best_closeness = std::max(best_closeness, own);
  }
  return best;
}

void append(const TimerTable& table, Launch& run, Launch later, Diagnostics& diagnostics) {
  const auto kept =
      static_cast<std::size_t>(std::ranges::lower_bound(run.steps, later.steps.front()) - run.steps.begin());
  Restart restart{kept, run.steps.size() - kept, time_of(table, run, kept, run.steps.size()), std::nullopt,
                  run.ending};
  const bool shares_clock = run.format == later.format && !run.clock.empty() && !later.clock.empty();
  if (const double down =
          shares_clock ? later.clock.front() - time_of(table, later, 0, 1) - run.clock.back() : -1;
      down >= 0)
    restart.down = std::max(down - later.early_validation, 0.0);
  // A log that is only continued in a new file has no restart.
  const bool is_restart = later.has_start || restart.redone_steps > 0 || run.ending.is_error();
  for (Restart& earlier : run.restarts) earlier.index = std::min(earlier.index, kept);
  if (is_restart) run.restarts.push_back(restart);

  const std::size_t steps = kept + later.steps.size();
  const auto extend = [&](Column& values, const Column& more) {
    values.resize(kept, kNotLogged);
    values.insert(values.end(), more.begin(), more.end());
    values.resize(steps, kNotLogged);
  };
  for (const Series& series : later.series) {
    if (column_of(run, series.key) == nullptr) run.series.push_back({series.key});
  }
  for (Series& series : run.series) {
    const Column* const more = column_of(later, series.key);
    extend(series.values, more != nullptr ? *more : Column());
  }
  if (!run.clock.empty() || !later.clock.empty()) extend(run.clock, later.clock);
  for (Curve& curve : run.curves)
    std::erase_if(curve.points, [&](const CurvePoint& point) { return point.index >= kept; });
  std::vector<std::uint32_t> places(later.steps.size());
  std::iota(places.begin(), places.end(), static_cast<std::uint32_t>(kept));
  merge_curves(run, std::move(later.curves), places);
  run.steps.resize(kept);
  run.steps.insert(run.steps.end(), later.steps.begin(), later.steps.end());
  run.early_validation += later.early_validation;
  run.ending = later.ending;
  run.format = later.format;
  add_files(run, later, problems::kResumedRun, fmt::format("from step {}, it continues", later.steps.front()),
            diagnostics);
}

}  // namespace

void append_resumed(std::vector<Launch>& launches, const TimerTable& table, Diagnostics& diagnostics) {
  // Those of one file are in order. Otherwise the one that starts later, or else gets further, came later.
  std::map<std::string, std::pair<std::int64_t, std::int64_t>> reach;
  for (const Launch& launch : launches)
    reach.try_emplace(launch.files.front(), launch.steps.front(), launch.steps.back());
  std::ranges::stable_sort(launches, {}, [&](const Launch& one) { return reach.at(one.files.front()); });
  std::vector<Launch> runs;
  for (Launch& launch : launches) {
    if (Launch* const earlier = resumed_by(table, launch, runs)) {
      append(table, *earlier, std::move(launch), diagnostics);
    } else {
      runs.push_back(std::move(launch));
    }
  }
  launches = std::move(runs);
}

}  // namespace rlinsight::log_view
