// A file's records become launches. The step numbers of timers show where one ends: other metrics may be
// logged early, late or by another count.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "../problems.h"
#include "launch.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kMostLaunches = 4096;
constexpr std::int32_t kNoSlot = -1;

double value_at(const Column& values, std::size_t record) {
  return record < values.size() ? values[record] : kNotLogged;
}

// The n-th time that a launch logs this step.
struct Slot {
  std::int64_t step = 0;
  std::uint32_t repeat = 0;
  std::uint32_t record = 0;
};

struct Stretch {
  std::size_t first = 0;    // record
  std::vector<Slot> slots;  // of its records with timers, as they come
  bool has_start = false;
  Ending ending;
};

class Splitter {
 public:
  Splitter(Recording& recording, const Framework* framework) : recording_(recording), framework_(framework) {
    for (const Series& series : recording.series) {
      const auto timer = framework != nullptr ? framework->timer_in(series.key) : std::nullopt;
      const TimerRule* const rule = timer ? framework->rule_of(*timer) : nullptr;
      const bool is_chore = rule != nullptr && is_in_bar(rule->use) && !is_work(rule->use);
      if (framework == nullptr || (timer && !is_chore)) clocks_.push_back({&series.values});
      if (is_chore && rule->use != Use::Outside && rule->inside.empty()) chores_.push_back(&series.values);
    }
    slot_of_.assign(recording.steps.size(), kNoSlot);
  }

  // A table's rows may have been sorted by anything, and it has no restarts.
  [[nodiscard]] std::vector<Stretch> stretches(bool is_table) {
    std::vector<Stretch> found(1);
    auto event = recording_.events.begin();
    std::vector<std::uint32_t> order(recording_.steps.size());
    std::iota(order.begin(), order.end(), 0);
    if (is_table)
      std::ranges::stable_sort(order, {}, [&](std::uint32_t record) { return recording_.steps[record]; });
    for (const std::uint32_t record : order) {
      if (!has_timer(record)) continue;
      for (; event != recording_.events.end() && event->record <= record; ++event) pass(*event, found);
      if (found.back().ending.is_error()) begin_stretch(record, true, found);
      if (is_copy(record, found.back())) continue;
      if (goes_back(record)) begin_stretch(record, true, found);
      found.back().slots.push_back({recording_.steps[record], advance(record), record});
    }
    for (; event != recording_.events.end(); ++event) pass(*event, found);
    // What happened after the last restart is how the log ends.
    if (found.size() > 1 && found.back().slots.empty()) {
      found[found.size() - 2].ending = found.back().ending;
      found.pop_back();
    }
    return found;
  }

  // Sets the launch's steps, and which of them each record up to `end` belongs to.
  void place_records(Stretch& stretch, std::size_t end, Launch& launch) {
    std::vector<Slot>& slots = stretch.slots;
    const auto key = [](const Slot& slot) { return std::pair(slot.step, slot.repeat); };
    std::ranges::sort(slots, {}, key);
    drop_unfinished_step(slots);
    for (std::size_t index = 0; index < slots.size(); ++index) {
      if (index == 0 || key(slots[index]) != key(slots[index - 1])) launch.steps.push_back(slots[index].step);
      slot_of_[slots[index].record] = static_cast<std::int32_t>(launch.steps.size() - 1);
    }
    slots = std::vector<Slot>();
    for (std::size_t record = stretch.first; record < end; ++record) {
      if (has_timer(record)) continue;
      const auto after = std::ranges::upper_bound(launch.steps, recording_.steps[record]);
      if (after != launch.steps.begin() && after[-1] == recording_.steps[record]) {
        slot_of_[record] = static_cast<std::int32_t>(after - launch.steps.begin() - 1);
      } else {
        for (const Column* chore : chores_) launch.early_validation += or_zero(value_at(*chore, record));
      }
    }
  }

  // Empty if the launch has none of these values.
  [[nodiscard]] Column column(const Column& values, std::size_t first, std::size_t end,
                              std::size_t steps) const {
    Column own;
    for (std::size_t record = first; record < std::min(end, values.size()); ++record) {
      if (slot_of_[record] == kNoSlot || std::isnan(values[record])) continue;
      own.resize(steps, kNotLogged);
      own[static_cast<std::size_t>(slot_of_[record])] = values[record];
    }
    return own;
  }

  [[nodiscard]] std::vector<CurvePoint> points(const Curve& curve, std::size_t first, std::size_t end) const {
    std::vector<CurvePoint> own;
    for (auto point = std::ranges::lower_bound(curve.points, first, {}, &CurvePoint::index);
         point != curve.points.end() && point->index < end; ++point) {
      if (slot_of_[point->index] != kNoSlot)
        own.emplace_back(*point).index = static_cast<std::uint32_t>(slot_of_[point->index]);
    }
    if (!std::ranges::is_sorted(own, {}, &CurvePoint::index))
      std::ranges::stable_sort(own, {}, &CurvePoint::index);
    const auto repeats = std::ranges::unique(own, {}, &CurvePoint::index);
    own.erase(repeats.begin(), repeats.end());
    return own;
  }

 private:
  struct TimerClock {
    const Column* values = nullptr;
    std::optional<std::int64_t> step;  // its latest in this launch
    std::uint32_t repeat = 0;
  };

  [[nodiscard]] bool has_timer(std::size_t record) const {
    return std::ranges::any_of(
        clocks_, [&](const TimerClock& one) { return !std::isnan(value_at(*one.values, record)); });
  }

  [[nodiscard]] bool goes_back(std::size_t record) const {
    return std::ranges::any_of(clocks_, [&](const TimerClock& one) {
      return one.step > recording_.steps[record] && !std::isnan(value_at(*one.values, record));
    });
  }

  // Two loggers may print each line, and logs are pasted together.
  [[nodiscard]] bool is_copy(std::size_t record, const Stretch& stretch) const {
    constexpr std::ptrdiff_t kDisorder = 8;
    const std::span slots(stretch.slots);
    const std::int64_t step = recording_.steps[record];
    if (std::ranges::none_of(clocks_, [&](const TimerClock& one) { return one.step >= step; })) return false;
    std::ptrdiff_t near = 0;  // the slots are only nearly sorted
    for (std::ptrdiff_t stride = std::ssize(slots) / 2 + 1; stride > 0; stride /= 2) {
      while (near + stride < std::ssize(slots) && slots[static_cast<std::size_t>(near + stride)].step < step)
        near += stride;
    }
    return std::any_of(slots.begin() + std::max<std::ptrdiff_t>(near - kDisorder, 0),
                       slots.begin() + std::min(near + kDisorder, std::ssize(slots)), [&](const Slot& slot) {
                         return slot.step == step && std::ranges::all_of(clocks_, [&](const TimerClock& one) {
                                  const double value = value_at(*one.values, record);
                                  return std::isnan(value) || value == value_at(*one.values, slot.record);
                                });
                       });
  }

  // Returns how often the record's timers have had its step before.
  std::uint32_t advance(std::size_t record) {
    std::uint32_t repeat = 0;
    for (TimerClock& one : clocks_) {
      if (std::isnan(value_at(*one.values, record))) continue;
      one.repeat = one.step == recording_.steps[record] ? one.repeat + 1 : 0;
      one.step = recording_.steps[record];
      repeat = std::max(repeat, one.repeat);
    }
    return repeat;
  }

  void begin_stretch(std::size_t record, bool has_start, std::vector<Stretch>& found) {
    if (!found.back().slots.empty()) found.push_back({record});
    found.back().has_start = has_start;
    found.back().ending = {};
    for (TimerClock& one : clocks_) one = {one.values};
  }

  void pass(const JobEvent& event, std::vector<Stretch>& found) {
    if (event.is_start) return begin_stretch(event.record, true, found);
    found.back().ending = event.ending;
  }

  // slime logs a step's rollout long before its training.
  void drop_unfinished_step(std::vector<Slot>& slots) const {
    if (framework_ == nullptr) return;
    const auto total = std::ranges::find_if(recording_.series, [&](const Series& one) {
      return framework_->timer_in(one.key) == framework_->total;
    });
    if (total == recording_.series.end()) return;
    const auto last = std::find_if(slots.rbegin(), slots.rend(), [&](const Slot& slot) {
      return !std::isnan(value_at(total->values, slot.record));
    });
    if (last == slots.rend()) return;
    std::erase_if(slots, [whole = last->step](const Slot& slot) { return slot.step > whole; });
  }

  Recording& recording_;
  const Framework* framework_;
  std::vector<TimerClock> clocks_;     // the timers that every step has
  std::vector<const Column*> chores_;  // validation and checkpoints
  std::vector<std::int32_t> slot_of_;  // by record
};

// slime logs train/* by optimizer step, of which a step can have several.
void drop_curves_of_other_counts(Recording& recording, std::int64_t last_step, const std::string& file,
                                 Diagnostics& diagnostics) {
  std::vector<std::string> names;
  std::erase_if(recording.curves, [&](const Curve& curve) {
    const auto beyond = std::ranges::count_if(
        curve.points, [&](const CurvePoint& point) { return recording.steps[point.index] > last_step + 2; });
    if (4 * beyond > std::ssize(curve.points)) names.push_back(curve.name);
    return 4 * beyond > std::ssize(curve.points);
  });
  if (names.empty()) return;
  diagnostics.push_back(
      diagnose(problems::kOtherAxis, file,
               fmt::format("{}, such as {}, are logged by another count than the steps, and are not plotted",
                           counted(names.size(), "metric"), names.front()),
               names.size()));
}

}  // namespace

std::vector<std::string> keys_of(const std::vector<Series>& series) {
  std::vector<std::string> keys;
  keys.reserve(series.size());
  for (const Series& one : series) keys.push_back(one.key);
  return keys;
}

std::vector<Launch> launches_of(Recording recording, const LogSource& source, const TimerTable& table,
                                Diagnostics& diagnostics) {
  const bool is_table = source.format == LogFormat::Table;
  const Framework* const framework = framework_of(table, keys_of(recording.series));
  if (framework == nullptr && !is_table) recording.series.clear();
  Splitter splitter(recording, framework);
  std::vector<Stretch> stretches = splitter.stretches(is_table);
  if (stretches.size() > kMostLaunches) {
    diagnostics.push_back(
        diagnose(problems::kLogOverLimit, source.file.relative,
                 fmt::format("its steps start again {} times, and only the last {} launches are read",
                             with_commas(stretches.size() - 1), with_commas(kMostLaunches))));
    stretches.erase(stretches.begin(), stretches.end() - kMostLaunches);
  }

  std::vector<Launch> launches;
  const auto end_of = [&](std::size_t index) {
    return index + 1 < stretches.size() ? stretches[index + 1].first : recording.steps.size();
  };
  std::int64_t last_step = 0;
  for (std::size_t index = 0; index < stretches.size(); ++index) {
    Stretch& stretch = stretches[index];
    Launch& launch =
        launches.emplace_back(Launch{.label = recording.label,
                                     .files = {source.file.relative},
                                     .format = source.format,
                                     .has_console = source.format == LogFormat::Console,
                                     .has_start = stretch.has_start || source.format == LogFormat::Events,
                                     .synthetic = recording.synthetic,
                                     .ending = stretch.ending,
                                     .planned_steps = recording.planned_steps});
    splitter.place_records(stretch, end_of(index), launch);
    launch.clock = splitter.column(recording.clock, stretch.first, end_of(index), launch.steps.size());
    if (launch.steps.empty()) continue;
    last_step = std::max(last_step, launch.steps.back());
    launch.has_start = launch.has_start || launch.steps.front() <= 1;
  }
  if (!launches.front().steps.empty())
    drop_curves_of_other_counts(recording, last_step, source.file.relative, diagnostics);

  // A series at a time, so that a long log is not held twice.
  for (Series& series : recording.series) {
    for (std::size_t index = 0; index < launches.size(); ++index) {
      Column own =
          splitter.column(series.values, stretches[index].first, end_of(index), launches[index].steps.size());
      if (!own.empty()) launches[index].series.push_back({series.key, std::move(own)});
    }
    series.values = Column();
  }
  for (Curve& curve : recording.curves) {
    for (std::size_t index = 0; index < launches.size(); ++index) {
      std::vector<CurvePoint> own = splitter.points(curve, stretches[index].first, end_of(index));
      if (!own.empty()) launches[index].curves.push_back({curve.name, std::move(own)});
    }
    curve = {};
  }
  return launches;
}

}  // namespace rlinsight::log_view
