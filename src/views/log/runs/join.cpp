// Which launches are one run. Names and folders say little, so the logged values decide: no two runs have the
// same times.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <utility>

#include "../problems.h"
#include "launch.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"

namespace rlinsight::log_view {
namespace {

const Column* column_of(const Launch& launch, const std::string& key) {
  const auto found = std::ranges::find(launch.series, key, &Series::key);
  return found == launch.series.end() ? nullptr : &found->values;
}

// Where the steps of two launches lie among the steps of both.
struct Alignment {
  std::vector<std::int64_t> steps;
  std::vector<std::uint32_t> of_left;
  std::vector<std::uint32_t> of_right;
};

Alignment align(const std::vector<std::int64_t>& left, const std::vector<std::int64_t>& right) {
  Alignment both;
  while (both.of_left.size() < left.size() || both.of_right.size() < right.size()) {
    const std::int64_t one = both.of_left.size() < left.size() ? left[both.of_left.size()] : kLastStep + 1;
    const std::int64_t other =
        both.of_right.size() < right.size() ? right[both.of_right.size()] : kLastStep + 1;
    const auto index = static_cast<std::uint32_t>(both.steps.size());
    both.steps.push_back(std::min(one, other));
    if (one <= other) both.of_left.push_back(index);
    if (other <= one) both.of_right.push_back(index);
  }
  return both;
}

struct Votes {
  std::size_t equal = 0;
  std::size_t unequal = 0;
};

// On a sample of the shared steps. A console may have three decimals or five digits, and an event file has
// floats.
void compare_values(const Launch& left, const Column& ours, const Launch& right, const Column& theirs,
                    std::int64_t shift, Votes& votes) {
  constexpr std::size_t kComparedSteps = 32;
  const auto first = static_cast<std::size_t>(
      std::ranges::lower_bound(right.steps, left.steps.front() - shift) - right.steps.begin());
  const auto end = static_cast<std::size_t>(std::ranges::upper_bound(right.steps, left.steps.back() - shift) -
                                            right.steps.begin());
  for (std::size_t index = first; index < end; index += 1 + (end - first) / kComparedSteps) {
    if (index > 0 && right.steps[index] == right.steps[index - 1]) continue;
    const auto same = std::ranges::lower_bound(left.steps, right.steps[index] + shift);
    const double one = *same == right.steps[index] + shift
                           ? ours[static_cast<std::size_t>(same - left.steps.begin())]
                           : kNotLogged;
    // All runs agree on timers that are nearly zero.
    if (std::isnan(one) || !(theirs[index] > 0.1)) continue;
    ++(std::abs(one - theirs[index]) <= std::max(0.00051, 0.000051 * one) ? votes.equal : votes.unequal);
  }
}

std::pair<double, double> clock_range(const Launch& launch) {
  std::pair range(HUGE_VAL, -HUGE_VAL);
  for (const double time : launch.clock)
    range = {std::fmin(range.first, time), std::fmax(range.second, time)};
  return range;
}

std::filesystem::path folder_of(const Launch& launch) {
  return std::filesystem::path(launch.files.front()).parent_path();
}

class Joiner {
 public:
  Joiner(const TimerTable& table, Diagnostics& diagnostics) : table_(table), diagnostics_(diagnostics) {}

  void merge_copies(std::vector<Launch>& launches, bool of_tables) {
    std::vector<Launch> kept;
    for (Launch& launch : launches) {
      const auto fits = [&](const Launch& one) {
        return (of_tables || (one.format != LogFormat::Table && launch.format != LogFormat::Table)) &&
               shift_to(one, launch);
      };
      if (const auto same = std::ranges::find_if(kept, fits); same != kept.end()) {
        const std::int64_t shift = shift_to(*same, launch).value_or(0);
        for (std::int64_t& step : launch.steps) step += shift;
        merge(*same, std::move(launch));
      } else {
        kept.push_back(std::move(launch));
      }
    }
    launches = std::move(kept);
  }

  void append_resumed(std::vector<Launch>& launches) {
    // Those of one file are in order. Otherwise the one that starts later, or else gets further, came later.
    std::map<std::string, std::pair<std::int64_t, std::int64_t>> reach;
    for (const Launch& launch : launches)
      reach.try_emplace(launch.files.front(), launch.steps.front(), launch.steps.back());
    std::ranges::stable_sort(launches, {}, [&](const Launch& one) { return reach.at(one.files.front()); });
    std::vector<Launch> runs;
    for (Launch& launch : launches) {
      if (Launch* const earlier = resumed_by(launch, runs)) {
        append(*earlier, std::move(launch));
      } else {
        runs.push_back(std::move(launch));
      }
    }
    launches = std::move(runs);
  }

 private:
  [[nodiscard]] const Framework* framework(const Launch& launch) const {
    return framework_of(table_, keys_of(launch.series));
  }

  // What to add to the step numbers of `right`, if both tell of the same steps. AReaL's console counts from
  // 1, and its event files from 0.
  [[nodiscard]] std::optional<std::int64_t> shift_to(const Launch& left, const Launch& right) {
    if (!left.label.empty() && !right.label.empty() && left.label != right.label) return std::nullopt;
    if (left.steps.front() > right.steps.back() + 1 || right.steps.front() > left.steps.back() + 1)
      return std::nullopt;
    const bool is_later_start = right.has_start && right.steps.front() > left.steps.front();
    const bool is_earlier_start = left.has_start && left.steps.front() > right.steps.front();
    const bool has_table = left.format == LogFormat::Table || right.format == LogFormat::Table;
    const bool is_resumed = left.format == right.format && left.restarts.empty() && right.restarts.empty() &&
                            (is_later_start || is_earlier_start);
    bool shares_timer = false;
    for (const std::int64_t shift : {0, 1, -1}) {
      Votes votes;
      for (const Series& theirs : right.series) {
        const Column* const ours = is_timer(theirs.key) ? column_of(left, theirs.key) : nullptr;
        shares_timer = shares_timer || ours != nullptr;
        if (ours != nullptr) compare_values(left, *ours, right, theirs.values, shift, votes);
      }
      // wandb keeps the first values of steps that were done again.
      if (!is_resumed && votes.equal > 0 && votes.unequal <= (has_table ? votes.equal / 4 : 0)) return shift;
      if (left.format == right.format) break;
    }
    return !shares_timer && are_halves(left, right) ? std::optional<std::int64_t>(0) : std::nullopt;
  }

  bool is_timer(const std::string& key) {
    const auto known = is_timer_.find(key);
    return (known != is_timer_.end() ? known : is_timer_.emplace(key, is_timer_key(table_, key)).first)
        ->second;
  }

  // wandb exports a file for each chart, and slime's rollout and trainer each write an event file.
  [[nodiscard]] bool are_halves(const Launch& left, const Launch& right) const {
    if (!left.label.empty() && left.label == right.label) return true;
    const Framework* const shared = framework(left);
    if (shared == nullptr || shared != framework(right) || left.format != right.format) return false;
    const auto lengths = [&](const Launch& launch) -> const Column* {
      const auto rule = std::ranges::find(shared->measures, "response_length", &MeasureRule::name);
      if (rule == shared->measures.end()) return nullptr;
      const auto key = std::ranges::find_if(
          rule->keys, [&](const std::string& one) { return column_of(launch, one) != nullptr; });
      return key == rule->keys.end() ? nullptr : column_of(launch, *key);
    };
    Votes votes;
    if (lengths(left) != nullptr && lengths(right) != nullptr)
      compare_values(left, *lengths(left), right, *lengths(right), 0, votes);
    if (votes.equal + votes.unequal > 0) return votes.equal > votes.unequal;
    const auto [first, last] = clock_range(left);
    const auto [other_first, other_last] = clock_range(right);
    return first <= other_last && other_first <= last &&
           folder_of(left).parent_path() == folder_of(right).parent_path();
  }

  static Column spread(const Column& values, const std::vector<std::uint32_t>& places, Column into) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (std::isnan(into[places[index]])) into[places[index]] = values[index];
    }
    return into;
  }

  static void merge_curves(Launch& run, std::vector<Curve> more, const std::vector<std::uint32_t>& places) {
    for (Curve& curve : more) {
      auto own = std::ranges::find(run.curves, curve.name, &Curve::name);
      if (own == run.curves.end()) own = run.curves.insert(own, {curve.name});
      std::vector<CurvePoint>& points = own->points;
      for (CurvePoint& point : curve.points) point.index = places[point.index];
      // Its own points stay where it has any.
      const auto is_covered = [&](const CurvePoint& point) {
        return !points.empty() && points.front().index <= point.index && point.index <= points.back().index;
      };
      std::erase_if(curve.points, is_covered);
      const auto later = points.empty() ? curve.points.end()
                                        : std::ranges::lower_bound(curve.points, points.front().index, {},
                                                                   &CurvePoint::index);
      points.insert(points.begin(), curve.points.begin(), later);
      points.insert(points.end(), later, curve.points.end());
    }
  }

  void add_files(Launch& run, const Launch& more, const Problem& problem, std::string_view relation) {
    for (const std::string& file : more.files) {
      if (std::ranges::count(run.files, file) > 0) continue;
      diagnostics_.push_back(diagnose(problem, file, fmt::format("{} {}", relation, run.files.front())));
      run.files.push_back(file);
    }
    run.has_console = run.has_console || more.has_console;
    run.synthetic = run.synthetic || more.synthetic;
    run.planned_steps = std::max(run.planned_steps, more.planned_steps);
    if (run.label.empty()) run.label = more.label;
  }

  void merge(Launch& run, Launch copy) {
    Alignment both = align(run.steps, copy.steps);
    const auto empty = [&] { return Column(both.steps.size(), kNotLogged); };
    for (Series& series : run.series) series.values = spread(series.values, both.of_left, empty());
    for (Series& series : copy.series) {
      auto own = std::ranges::find(run.series, series.key, &Series::key);
      if (own == run.series.end()) own = run.series.insert(own, {series.key, empty()});
      own->values = spread(std::exchange(series.values, {}), both.of_right, std::move(own->values));
    }
    // Clocks of different formats may be in different time zones. A step ends with its last record.
    const bool takes_clock = !copy.clock.empty() && (run.clock.empty() || copy.format == LogFormat::Events);
    if (takes_clock && run.format != copy.format) run.clock.clear();
    if (!run.clock.empty() || takes_clock) run.clock = spread(run.clock, both.of_left, empty());
    if (takes_clock) run.format = copy.format;
    for (std::size_t index = 0; takes_clock && index < copy.clock.size(); ++index)
      run.clock[both.of_right[index]] = std::fmax(run.clock[both.of_right[index]], copy.clock[index]);

    for (Curve& curve : run.curves) {
      for (CurvePoint& point : curve.points) point.index = both.of_left[point.index];
    }
    merge_curves(run, std::move(copy.curves), both.of_right);
    const bool takes_restarts = copy.restarts.size() > run.restarts.size();
    if (takes_restarts) run.restarts = std::move(copy.restarts);
    for (Restart& restart : run.restarts)
      restart.index = (takes_restarts ? both.of_right : both.of_left)[restart.index];
    const bool ends_later = copy.steps.back() > run.steps.back() + 1;
    if (ends_later || (run.ending.how == End::Stops && copy.steps.back() + 1 >= run.steps.back()))
      run.ending = copy.ending;
    run.has_start = run.has_start || copy.has_start;
    run.early_validation = std::max(run.early_validation, copy.early_validation);
    run.steps = std::move(both.steps);
    add_files(run, copy, problems::kSameRun, "it is of the same run as");
  }

  // For a launch in another file whose step numbers would continue the run.
  [[nodiscard]] bool is_other_experiment(const Launch& run, const Launch& later) const {
    if (run.planned_steps && later.planned_steps && run.planned_steps != later.planned_steps &&
        run.ending.how != End::Finished)
      return true;
    // Two variants start from one checkpoint, and neither fails.
    const auto kept = static_cast<std::size_t>(std::ranges::lower_bound(run.steps, later.steps.front()) -
                                               run.steps.begin());
    const bool starts_alike = kept <= (run.restarts.empty() ? 0 : run.restarts.back().index);
    if (starts_alike && !run.ending.is_error() && 2 * (run.steps.size() - kept) > later.steps.size())
      return true;
    const auto pace = [&](const Launch& launch, std::size_t first, std::size_t end) {
      double fastest = HUGE_VAL;
      for (std::size_t index = first; index < std::min(end, launch.steps.size()); ++index)
        fastest = std::min(fastest, time_of(launch, index, index + 1));
      return fastest;
    };
    const double ratio = pace(later, 0, 4) / pace(run, kept - std::min<std::size_t>(kept, 3), kept + 3);
    return later.steps.size() > 1 && run.steps.size() > 1 && (ratio > 3 || ratio < 1.0 / 3);
  }

  // How well `later` continues `run`; 0 if it does not.
  [[nodiscard]] int closeness(const Launch& run, const Launch& later) const {
    const std::int64_t first = later.steps.front();
    // An asynchronous trainer's first line has the number 2.
    const bool is_from_scratch =
        first <= 1 ? !(first == 1 && run.steps.back() == 0) : first == 2 && run.steps.front() == 2;
    if (is_from_scratch || first < run.steps.front() || run.label != later.label) return 0;
    if (run.files.back() == later.files.front()) return 3;
    const bool repeats_finished_steps = run.ending.how == End::Finished && first <= run.steps.back();
    const bool is_earlier = run.format == later.format && clock_range(later).first < clock_range(run).second;
    if (first > run.steps.back() + 1 || repeats_finished_steps || is_earlier ||
        framework(run) != framework(later))
      return 0;
    if (is_other_experiment(run, later)) return 0;
    if (folder_of(run) == folder_of(later)) return 2;
    return run.steps.back() - first < first - run.steps.front() || run.ending.is_error() ? 1 : 0;
  }

  // Null also if two runs fit equally well.
  Launch* resumed_by(const Launch& later, std::vector<Launch>& runs) const {
    Launch* best = nullptr;
    int best_closeness = 0;
    for (auto run = runs.rbegin(); run != runs.rend() && best_closeness < 3; ++run) {
      const int own = closeness(*run, later);
      if (own > 0 && own >= best_closeness) best = own > best_closeness ? &*run : nullptr;
      best_closeness = std::max(best_closeness, own);
    }
    return best;
  }

  // The time of some steps, before it is known exactly how their timers nest.
  [[nodiscard]] double time_of(const Launch& launch, std::size_t first, std::size_t end) const {
    const Framework* const rules = framework(launch);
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

  void append(Launch& run, Launch later) {
    const auto kept = static_cast<std::size_t>(std::ranges::lower_bound(run.steps, later.steps.front()) -
                                               run.steps.begin());
    Restart restart{kept, run.steps.size() - kept, time_of(run, kept, run.steps.size()), std::nullopt,
                    run.ending};
    const bool shares_clock = run.format == later.format && !run.clock.empty() && !later.clock.empty();
    if (const double down = shares_clock ? later.clock.front() - time_of(later, 0, 1) - run.clock.back() : -1;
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
    add_files(run, later, problems::kResumedRun,
              fmt::format("from step {}, it continues", later.steps.front()));
  }

  const TimerTable& table_;
  Diagnostics& diagnostics_;
  std::map<std::string, bool> is_timer_;
};

// "job-7" for job-7.out and job-7.err, and "" for stdout.log and stderr.log; with its folder.
std::string stream_stem(const std::string& file) {
  std::string stem = lowercase(without_compression(file));
  for (const std::string_view word : {"stdout", "stderr", ".out", ".err"}) {
    if (const std::size_t at = stem.rfind(word); at != std::string::npos) return stem.erase(at, word.size());
  }
  return stem;
}

// A scheduler keeps the errors in a file of their own.
bool lend_ending(const Launch& stepless, std::vector<Launch>& runs) {
  const auto is_other_stream = [&](const Launch& run) {
    return std::ranges::any_of(run.files, [&](const std::string& file) {
      return stream_stem(file) == stream_stem(stepless.files.front());
    });
  };
  const auto run = std::find_if(runs.rbegin(), runs.rend(), is_other_stream);
  if (run == runs.rend()) return false;
  if (run->ending.how == End::Stops) run->ending = stepless.ending;
  run->files.push_back(stepless.files.front());
  return true;
}

}  // namespace

std::vector<Launch> join_launches(std::vector<Launch> launches, const TimerTable& table,
                                  Diagnostics& diagnostics) {
  std::vector<Launch> stepless;
  std::vector<Launch> runs;
  for (Launch& launch : launches) (launch.steps.empty() ? stepless : runs).push_back(std::move(launch));
  Joiner joiner(table, diagnostics);
  // A table has only the steps that were kept after a restart, so it is matched with the whole run.
  joiner.merge_copies(runs, false);
  joiner.append_resumed(runs);
  joiner.merge_copies(runs, true);
  std::erase_if(runs, [&](const Launch& run) { return framework_of(table, keys_of(run.series)) == nullptr; });
  for (Launch& launch : stepless) {
    if (!lend_ending(launch, runs)) runs.push_back(std::move(launch));
  }
  return runs;
}

}  // namespace rlinsight::log_view
