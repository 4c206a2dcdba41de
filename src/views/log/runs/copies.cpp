// Which launches tell of the same steps. Names and folders say little, so the logged values decide: no two
// runs have the same times.
#include <algorithm>
#include <map>
#include <utility>

#include "join.h"

namespace rlinsight::log_view {
namespace {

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

class CopyFinder {
 public:
  explicit CopyFinder(const TimerTable& table) : table_(table) {}

  // What to add to the step numbers of `right`, if both tell of the same steps. AReaL's console counts from
  // 1, and its event files from 0.
  [[nodiscard]] std::optional<std::int64_t> shift_to(const Launch& left, const Launch& right) {
    if (!left.label.empty() && !right.label.empty() && left.label != right.label) return std::nullopt;
    if (left.steps.front() > right.steps.back() + 1 || right.steps.front() > left.steps.back() + 1)
      return std::nullopt;
    const auto shares = [&](const Series& one) {
      return is_timer(one.key) && column_of(left, one.key) != nullptr;
    };
    if (std::ranges::none_of(right.series, shares))
      return are_halves(left, right) ? std::optional<std::int64_t>(0) : std::nullopt;
    if (left.format == right.format)
      return !starts_apart(left, right) && agree(left, right, 0) ? std::optional<std::int64_t>(0)
                                                                 : std::nullopt;
    for (const std::int64_t shift : {0, 1, -1}) {
      if (agree(left, right, shift)) return shift;
    }
    return std::nullopt;
  }

 private:
  // Then one resumes the other, even if a run repeats its times exactly.
  static bool starts_apart(const Launch& left, const Launch& right) {
    const Launch& later = left.steps.front() > right.steps.front() ? left : right;
    return later.has_start && left.steps.front() != right.steps.front() && left.restarts.empty() &&
           right.restarts.empty();
  }

  bool agree(const Launch& left, const Launch& right, std::int64_t shift) {
    // wandb keeps the first values of steps that were done again.
    const bool has_table = left.format == LogFormat::Table || right.format == LogFormat::Table;
    Votes votes;
    for (const Series& theirs : right.series) {
      const Column* const ours = is_timer(theirs.key) ? column_of(left, theirs.key) : nullptr;
      if (ours != nullptr) compare_values(left, *ours, right, theirs.values, shift, votes);
      if (votes.unequal > 0 && !has_table) return false;
    }
    return votes.equal > 0 && votes.unequal <= votes.equal / 4;
  }

  bool is_timer(const std::string& key) {
    const auto known = is_timer_.find(key);
    return (known != is_timer_.end() ? known : is_timer_.emplace(key, is_timer_key(table_, key)).first)
        ->second;
  }

  // wandb exports a file for each chart, and slime's rollout and trainer each write an event file.
  [[nodiscard]] bool are_halves(const Launch& left, const Launch& right) const {
    if (!left.label.empty() && left.label == right.label) return true;
    const Framework* const shared = framework_of(table_, left);
    if (shared == nullptr || shared != framework_of(table_, right) || left.format != right.format)
      return false;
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

  const TimerTable& table_;
  std::map<std::string, bool> is_timer_;
};

Column spread(const Column& values, const std::vector<std::uint32_t>& places, Column into) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (std::isnan(into[places[index]])) into[places[index]] = values[index];
  }
  return into;
}

void merge(Launch& run, Launch copy, Diagnostics& diagnostics) {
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
  add_files(run, copy, problems::kSameRun, "it is of the same run as", diagnostics);
}

}  // namespace

void merge_copies(std::vector<Launch>& launches, bool of_tables, const TimerTable& table,
                  Diagnostics& diagnostics) {
  CopyFinder finder(table);
  std::vector<Launch> kept;
  for (Launch& launch : launches) {
    const auto fits = [&](const Launch& one) {
      return (of_tables || (one.format != LogFormat::Table && launch.format != LogFormat::Table)) &&
             finder.shift_to(one, launch);
    };
    if (const auto same = std::ranges::find_if(kept, fits); same != kept.end()) {
      const std::int64_t shift = finder.shift_to(*same, launch).value_or(0);
      for (std::int64_t& step : launch.steps) step += shift;
      merge(*same, std::move(launch), diagnostics);
    } else {
      kept.push_back(std::move(launch));
    }
  }
  launches = std::move(kept);
}

}  // namespace rlinsight::log_view
