#include "timeline_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include "coverage.h"
#include "rlinsight/base/intervals.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/clocks.h"
#include "rlinsight/trace/steps.h"
#include "step_summary.h"

namespace rlinsight {
namespace {

void drop_duplicates(std::vector<Digest>& digests, Diagnostics& diagnostics) {
  std::map<std::string, std::string> first_files;
  std::erase_if(digests, [&](const Digest& digest) {
    if (digest.identity.empty()) return false;
    const auto [first, is_new] = first_files.emplace(digest.identity, digest.capture.file);
    if (!is_new) {
      diagnostics.push_back(diagnose(problems::kDuplicateCapture, digest.capture.file,
                                     "it is another export of " + first->second));
    }
    return !is_new;
  });
}

void shift(Digest& digest, Nanos by) {
  digest.capture.clock_shift += by;
  digest.capture.detail.origin += by;
  for (Span& span : digest.spans) span.time = {span.time.start + by, span.time.end + by};
}

void move_to_common_clock(std::vector<Digest>& digests, Diagnostics& diagnostics) {
  std::vector<CaptureClock> clocks;
  for (const Digest& digest : digests) {
    Extent time;
    for (const Span& span : digest.spans) time.add(span.time);
    clocks.push_back({digest.capture.file, digest.clock, digest.base, digest.base_period, time.interval()});
  }
  const std::vector<ClockShift> shifts = common_clock(clocks, diagnostics);
  for (std::size_t index = 0; index < digests.size(); ++index) {
    shift(digests[index], shifts[index].shift);
    digests[index].capture.has_wall_clock = shifts[index].has_wall_clock;
  }
}

std::optional<Interval> wall_clock_time(const Timeline& timeline) {
  if (std::ranges::all_of(timeline.captures, &Capture::has_wall_clock)) return std::nullopt;
  Extent extent;
  for (const Span& span : timeline.spans) {
    if (timeline.captures[span.capture].has_wall_clock) extent.add(span.time);
  }
  return extent.empty() ? std::nullopt : std::optional(extent.interval());
}

void number_steps(Timeline& timeline) {
  std::vector<StageSpan> spans;
  spans.reserve(timeline.spans.size());
  for (const Span& span : timeline.spans) spans.push_back({span.stage, span.step, span.worker, span.time});
  assign_steps(spans, timeline.workers);
  for (std::size_t index = 0; index < spans.size(); ++index) timeline.spans[index].step = spans[index].step;
}

// Names arrive in the order in which threads finish. Sorting them makes the outputs independent of that.
std::vector<std::string> sorted_names(const NamePool& pool, std::vector<Digest>& digests) {
  std::vector<NameId> order(pool.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](NameId id) -> const std::string& { return pool[id]; });
  std::vector<NameId> renamed(pool.size());
  std::vector<std::string> names;
  for (const NameId id : order) {
    renamed[id] = static_cast<NameId>(names.size());
    names.push_back(pool[id]);
  }
  for (Digest& digest : digests) for_each_name(digest, [&](NameId& name) { name = renamed[name]; });
  return names;
}

Worker worker_of(const Digest& digest, const Span& span, bool several_drivers) {
  const CaptureOrigin& origin = digest.capture.origin;
  const auto replica = origin.replica ? origin.replica : replica_in(span.role);
  const auto pid = span.process ? span.process : origin.pid;
  std::string process = pid ? fmt::format("pid {}", *pid)
                            : valid_utf8(std::filesystem::path(digest.capture.file).filename().native());
  if (pid && !origin.host.empty()) process = origin.host + " " + process;
  if (digest.is_driver && !span.process)
    return {Pool::Driver, {}, {}, several_drivers ? "driver " + process : "driver"};
  std::string label = origin.rank ? fmt::format("rank {}", *origin.rank) : process;
  if (origin.rank && span.process) label += fmt::format(" pid {}", *span.process);
  if (origin.rank && origin.group.starts_with("DP-")) label += " " + origin.group;
  if (!replica) return {Pool::Trainer, {}, origin.rank, std::move(label)};
  return {Pool::Rollout, replica, origin.rank, fmt::format("replica {} {}", *replica, label)};
}

void sort_spans(std::vector<Span>& spans, const std::vector<Worker>& workers) {
  std::ranges::stable_sort(spans, {}, [&](const Span& span) {
    const Worker& worker = workers[span.worker];
    return std::tuple(span.time.start, -span.time.end, worker.pool, worker.replica, worker.rank);
  });
}

// Fills captures, workers, the stages' names and spans.
void gather(std::vector<Digest>& digests, const StageTable& table, Timeline& timeline) {
  std::set<std::optional<std::int64_t>> driver_pids;
  for (const Digest& digest : digests) {
    if (digest.is_driver) driver_pids.insert(digest.capture.origin.pid);
  }
  NamePool worker_labels;
  NamePool stage_names;
  for (Digest& digest : digests) {
    for (Span& span : digest.spans) {
      Worker worker = worker_of(digest, span, driver_pids.size() > 1);
      span.worker = worker_labels.intern(worker.label);
      if (span.worker == timeline.workers.size()) timeline.workers.push_back(std::move(worker));
      span.role = valid_utf8(span.role);
      span.capture = static_cast<std::uint32_t>(timeline.captures.size());
      span.step = digest.capture.origin.step;
      if (span.role != kStepRole || !digest.has_step_ranges)
        span.stage = stage_names.intern(table.stage_of(span.role));
      timeline.spans.push_back(std::move(span));
    }
    timeline.captures.push_back(std::move(digest.capture));
  }
  for (NameId id = 0; id < stage_names.size(); ++id) timeline.stages.push_back({stage_names[id]});
  sort_spans(timeline.spans, timeline.workers);
}

bool passes(const Span& span, const Timeline& timeline, const StageTable& table, const SpanFilter& filter) {
  const auto rank = timeline.workers[span.worker].rank;
  const auto names_span = [&](const std::string& role) {
    if (replica_in(role)) return replica_in(role) == timeline.workers[span.worker].replica;
    return role == span.role || (span.stage && table.stage_of(role) == timeline.stages[*span.stage].name);
  };
  return (rank ? filter.ranks.contains(*rank) : filter.ranks.is_all()) &&
         filter.steps.contains(span.step.value_or(0)) &&
         (filter.roles.empty() || std::ranges::any_of(filter.roles, names_span));
}

void note_unranked(const Timeline& timeline, const SpanFilter& filter, Diagnostics& diagnostics) {
  const auto count = static_cast<std::uint64_t>(
      std::ranges::count_if(timeline.workers, [](const Worker& one) { return !one.rank; }));
  if (filter.ranks.is_all() || count == 0) return;
  diagnostics.push_back(
      diagnose(problems::kUnrankedLeftOut, "",
               fmt::format("input.rank_list leaves out {} without a rank", counted(count, "worker")), count));
}

// Keeps the rows that some span points to, sorted by `order` and then by first use, and repoints the spans.
template <typename Row, typename IndexIn, typename Order>
void keep_used(std::vector<Row>& rows, std::vector<Span>& spans, const IndexIn& index_in,
               const Order& order) {
  std::vector<std::uint32_t> used;
  std::vector<std::uint32_t> renamed(rows.size());
  for (Span& span : spans) {
    const std::uint32_t* const index = index_in(span);
    if (index != nullptr && std::exchange(renamed[*index], 1) == 0) used.push_back(*index);
  }
  std::ranges::stable_sort(used, {}, [&](std::uint32_t index) { return order(rows[index]); });
  std::vector<Row> kept;
  for (const std::uint32_t index : used) {
    renamed[index] = static_cast<std::uint32_t>(kept.size());
    kept.push_back(std::move(rows[index]));
  }
  for (Span& span : spans) {
    if (std::uint32_t* const index = index_in(span)) *index = renamed[*index];
  }
  rows = std::move(kept);
}

void drop_unused(Timeline& timeline) {
  keep_used(
      timeline.captures, timeline.spans, [](Span& span) { return &span.capture; },
      [](const Capture& capture) { return std::string_view(capture.file); });
  keep_used(
      timeline.workers, timeline.spans, [](Span& span) { return &span.worker; },
      [](const Worker& worker) { return std::tie(worker.pool, worker.replica, worker.rank, worker.label); });
  keep_used(
      timeline.stages, timeline.spans, [](Span& span) { return span.stage ? &*span.stage : nullptr; },
      [](const Stage&) { return 0; });
}

void summarise_stages(Timeline& timeline) {
  std::vector<std::vector<Interval>> times(timeline.stages.size());
  for (const Span& span : timeline.spans) {
    if (span.stage) times[*span.stage].push_back(span.time);
  }
  for (std::size_t i = 0; i < times.size(); ++i) {
    std::vector<Nanos> durations(times[i].size());
    std::ranges::transform(times[i], durations.begin(), &Interval::length);
    std::ranges::sort(durations);
    Stage& stage = timeline.stages[i];
    stage.spans = durations.size();
    stage.wall = IntervalSet(std::move(times[i])).length();
    stage.p50 = median(durations);
    stage.p90 = percentile(durations, 90);
    stage.max = durations.back();
  }
}

void choose_colors(std::vector<Stage>& stages, const StageTable& table) {
  std::vector<std::string> names(stages.size());
  std::ranges::transform(stages, names.begin(), &Stage::name);
  const std::vector<std::uint32_t> slots = table.color_slots(names);
  for (std::size_t index = 0; index < stages.size(); ++index) stages[index].color = slots[index];
}

}  // namespace

void TimelineBuilder::add(Digest digest) {
  std::vector<NameId> shared(digest.names.size());
  std::ranges::transform(digest.names, shared.begin(),
                         [this](const std::string& name) { return names_.intern(name); });
  for_each_name(digest, [&](NameId& name) { name = shared[name]; });
  digest.names = std::vector<std::string>();
  digests_.push_back(std::move(digest));
}

std::optional<Timeline> TimelineBuilder::finish(const StageTable& stages, const SpanFilter& filter,
                                                Diagnostics& diagnostics) {
  std::ranges::sort(digests_, {}, [](const Digest& digest) { return std::string_view(digest.capture.file); });
  drop_duplicates(digests_, diagnostics);
  move_to_common_clock(digests_, diagnostics);

  Timeline timeline;
  timeline.names = sorted_names(names_, digests_);
  gather(digests_, stages, timeline);
  digests_.clear();
  // Steps are found first, so that a span has the same step whatever the filter leaves.
  number_steps(timeline);
  note_unranked(timeline, filter, diagnostics);
  std::erase_if(timeline.spans, [&](const Span& span) { return !passes(span, timeline, stages, filter); });
  if (timeline.spans.empty()) return std::nullopt;
  drop_unused(timeline);

  Extent extent;
  for (const Span& span : timeline.spans) extent.add(span.time);
  timeline.time = extent.interval();
  timeline.wall_clock_time = wall_clock_time(timeline);
  timeline.synthetic =
      std::ranges::any_of(timeline.captures, [](const Capture& one) { return one.origin.synthetic; });
  summarise_stages(timeline);
  choose_colors(timeline.stages, stages);
  timeline.steps = summarise_steps(timeline.spans, timeline.captures);
  note_coverage(timeline, diagnostics);
  return timeline;
}

}  // namespace rlinsight
