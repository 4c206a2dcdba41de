#include "layout.h"

#include <algorithm>
#include <set>
#include <span>

#include "../outputs/style.h"

namespace rlinsight::schedule_picture {
namespace {

using schedule_style::extent_of;

constexpr double kTallest = 8000;
constexpr double kRoomyRows = 760;  // few rows grow until they are this tall together
constexpr double kTallestRow = 36;
constexpr double kLabelledRow = 14;
constexpr double kThinnestRow = 3;

std::vector<Row> rows_of(const ScheduleRun& run, const PipelineIteration& iteration) {
  std::vector<Row> rows;
  rows.reserve(iteration.ranks.size() + run.missing_ranks.size());
  for (const PipelineRank& rank : iteration.ranks) rows.push_back({rank.rank, &rank});
  for (const std::uint32_t rank : run.missing_ranks) {
    if (std::ranges::find(rows, rank, &Row::rank) == rows.end()) rows.push_back({rank, nullptr});
  }
  std::ranges::sort(rows, {}, &Row::rank);
  return rows;
}

// As on the page.
std::span<const PipelineIteration> wanted_iterations(const Schedule& schedule, const ScheduleRun& run) {
  return schedule.iterations_chosen ? std::span(run.iterations) : std::span(&run.typical_iteration(), 1);
}

// A run, and the time across its strips.
struct ScaledRun {
  const ScheduleRun* run = nullptr;
  Nanos axis = 1;
};

// Long enough for every iteration but the outliers, and for those in a few strips.
Nanos axis_length(const Schedule& schedule, const std::vector<const ScheduleRun*>& runs) {
  constexpr Nanos kMostStrips = 6;
  Nanos typical = 1;
  for (const ScheduleRun* run : runs) typical = std::max(typical, extent_of(run->typical_iteration()));
  Nanos axis = typical;
  for (const ScheduleRun* run : runs) {
    for (const PipelineIteration& iteration : wanted_iterations(schedule, *run)) {
      const Nanos extent = extent_of(iteration);
      axis = std::max(axis, extent - typical <= typical / 2 ? extent : extent / kMostStrips + 1);
    }
  }
  return axis;
}

// Those that share an axis stand together.
std::vector<ScaledRun> scaled_runs(const Schedule& schedule) {
  const std::vector<std::size_t> axes = schedule_style::axis_of_each(schedule.runs);
  std::vector<std::vector<const ScheduleRun*>> groups(std::ranges::max(axes) + 1);
  for (std::size_t i = 0; i < axes.size(); ++i) groups[axes[i]].push_back(&schedule.runs[i]);
  std::vector<ScaledRun> scaled;
  for (const auto& group : groups) {
    const Nanos axis = axis_length(schedule, group);
    for (const ScheduleRun* run : group) scaled.push_back({run, axis});
  }
  return scaled;
}

Nanos strip_count(const PipelineIteration& iteration, Nanos axis) {
  return (extent_of(iteration) - 1) / axis + 1;
}

// Each run's typical iteration, then as many as fit from the start of every run.
std::set<const PipelineIteration*> fitting_iterations(const std::vector<ScaledRun>& runs) {
  std::set<const PipelineIteration*> kept;
  double height = 0;
  const auto add = [&](const ScheduleRun& run, Nanos axis, const PipelineIteration& iteration, bool always) {
    const auto rows = static_cast<double>(iteration.ranks.size() + run.missing_ranks.size());
    const double more =
        static_cast<double>(strip_count(iteration, axis)) * (kStripHeading + rows * kThinnestRow);
    if ((always || height + more <= kTallest) && kept.insert(&iteration).second) height += more;
  };
  std::size_t longest = 0;
  for (const auto& [run, axis] : runs) {
    add(*run, axis, run->typical_iteration(), true);
    longest = std::max(longest, run->iterations.size());
  }
  for (std::size_t i = 0; i < longest; ++i) {
    for (const auto& [run, axis] : runs) {
      if (i < run->iterations.size()) add(*run, axis, run->iterations[i], false);
    }
  }
  return kept;
}

// Where the pipeline fills and drains. They come last, as each has an axis of its own.
std::vector<Strip> close_ups(const std::vector<ScheduleRun>& runs) {
  constexpr Nanos kTooManyOps = 800;  // in a row
  constexpr Nanos kOpsInCloseUp = 200;
  std::vector<Strip> strips;
  for (const ScheduleRun& run : runs) {
    const PipelineIteration& iteration = run.typical_iteration();
    const Nanos ops = std::ssize(iteration.ranks.front().ops);
    if (ops < kTooManyOps || iteration.time < ops) continue;
    const Nanos length = iteration.time / ops * kOpsInCloseUp;
    for (const Nanos start : {Nanos{0}, iteration.time - length}) {
      strips.push_back({.run = &run,
                        .iteration = &iteration,
                        .rows = rows_of(run, iteration),
                        .time = {start, start + length},
                        .last = false,
                        .close_up = true,
                        .ends_axis = true});
    }
  }
  return strips;
}

double row_height_of(const std::vector<Strip>& strips) {
  double rows = 0;
  for (const Strip& strip : strips) rows += static_cast<double>(strip.rows.size());
  const double fitting = (kTallest - kStripHeading * static_cast<double>(strips.size())) / rows;
  return std::max(std::min(std::clamp(kRoomyRows / rows, kLabelledRow, kTallestRow), fitting), 1.0);
}

}  // namespace

std::size_t row_count(const Schedule& schedule) {
  std::size_t rows = 0;
  for (const ScheduleRun& run : schedule.runs) {
    for (const PipelineIteration& iteration : wanted_iterations(schedule, run))
      rows += iteration.ranks.size();
  }
  return rows;
}

Layout lay_out(const Schedule& schedule) {
  const std::vector<ScaledRun> runs = scaled_runs(schedule);
  const std::set<const PipelineIteration*> kept = fitting_iterations(runs);
  Layout layout;
  for (const auto& [run, axis] : runs) {
    layout.axis = std::max(layout.axis, axis);
    for (const PipelineIteration& iteration : wanted_iterations(schedule, *run)) {
      const Nanos count = kept.contains(&iteration) ? strip_count(iteration, axis) : 0;
      if (count == 0) ++layout.left_out;
      for (Nanos i = 0; i < count; ++i) {
        layout.strips.push_back(
            {run, &iteration, rows_of(*run, iteration), {i * axis, (i + 1) * axis}, i + 1 == count});
      }
    }
  }
  for (std::size_t i = 1; i < layout.strips.size(); ++i) {
    Strip& above = layout.strips[i - 1];
    above.ends_axis = layout.strips[i].starts_axis = above.time.length() != layout.strips[i].time.length();
  }
  layout.strips.back().ends_axis = true;
  std::vector<Strip> with_close_ups = layout.strips;
  std::ranges::move(close_ups(schedule.runs), std::back_inserter(with_close_ups));
  if (row_height_of(with_close_ups) >= kLabelledRow) layout.strips = std::move(with_close_ups);
  layout.row_height = row_height_of(layout.strips);
  for (Strip& strip : layout.strips) {
    if (strip.starts_axis) layout.height += 2 * kTickLabels;
    strip.top = layout.height;
    layout.height += kStripHeading + layout.row_height * static_cast<double>(strip.rows.size());
    if (strip.ends_axis) layout.height += kTickLabels;
  }
  return layout;
}

}  // namespace rlinsight::schedule_picture
