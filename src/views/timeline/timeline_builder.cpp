#include "timeline_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "coverage.h"
#include "rlinsight/base/intervals.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/spare_threads.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/clocks.h"
#include "rlinsight/trace/runs.h"
#include "rlinsight/trace/steps.h"
#include "rollouts.h"
#include "step_summary.h"
#include "workers.h"

namespace rlinsight {
namespace {

void drop_duplicates(std::vector<Digest>& digests, Diagnostics& diagnostics) {
  std::unordered_map<std::string, std::string> first_files;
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
  const auto move = [by](Interval& time) { time = time.shifted(by); };
  for (Span& span : digest.spans) {
    move(span.time);
    move(span.on_host);
    move(span.in_job);
    move(span.recorded);
    for (Phase& phase : span.phases) move(phase.extent);
    for (IdleGap& gap : span.longest_gaps) move(gap.time);
    span.work.shift(by);
  }
  for (DeviceCalls& device : digest.capture.calls.devices) {
    device.start += by;
    for (RecordedCall& call : device.calls) move(call.time);
  }
  for (OutsideWork& work : digest.outside_work) move(work.time);
  for (Burst& burst : digest.bursts) {
    move(burst.time);
    burst.work.shift(by);
    for (IdleGap& gap : burst.idle.longest_gaps) move(gap.time);
    for (IdleGap& gap : burst.idle_before.longest_gaps) move(gap.time);
  }
}

void move_to_common_clock(std::vector<Digest>& digests, Diagnostics& diagnostics) {
  std::vector<CaptureClock> clocks(digests.size());
  for_each_index(digests.size(), [&](std::size_t index) {
    const Digest& digest = digests[index];
    clocks[index] = {digest.capture.file, digest.clock, digest.base, digest.base_period, digest.time()};
  });
  const std::vector<ClockShift> shifts = common_clock(clocks, diagnostics);
  for_each_index(digests.size(), [&](std::size_t index) {
    shift(digests[index], shifts[index].shift);
    digests[index].capture.has_wall_clock = shifts[index].has_wall_clock;
  });
}

CaptureSketch sketch_of_digest(const Digest& digest) {
  const Capture& capture = digest.capture;
  return sketch_of(capture.file, capture.origin,
                   capture.has_wall_clock ? std::optional(digest.time()) : std::nullopt, digest.spans);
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
  for (const Span& span : timeline.spans) {
    spans.push_back({span.stage, span.step, span.worker, span.time, span.may_open_step,
                     span.source == SpanSource::StageRange && runs_between_steps(span.role)});
  }
  assign_steps(spans, timeline.workers);
  for (std::size_t index = 0; index < spans.size(); ++index) timeline.spans[index].step = spans[index].step;
}

// Names arrive in the order in which threads finish. Sorting them makes the outputs independent of that.
std::vector<std::string> sorted_names(const NamePool& pool, std::vector<Digest>& digests,
                                      std::vector<ShapeKind>& shapes) {
  std::vector<NameId> order(pool.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](NameId id) -> const std::string& { return pool[id]; });
  std::vector<NameId> renamed(pool.size());
  std::vector<std::string> names;
  for (const NameId id : order) {
    renamed[id] = static_cast<NameId>(names.size());
    names.push_back(pool[id]);
  }
  for_each_index(digests.size(), [&](std::size_t index) {
    for_each_name(digests[index], [&](NameId& name) { name = renamed[name]; });
  });
  for (ShapeKind& shape : shapes) shape.name = renamed[shape.name];
  return names;
}

// By start. Only their keys are sorted, since a span is large.
std::vector<Span*> spans_in_order(std::vector<Digest>& digests, const std::vector<Worker>& workers) {
  struct Key {
    Interval time;
    std::uint32_t worker = 0;
    Span* span = nullptr;
  };
  std::vector<Key> keys;
  for (Digest& digest : digests) {
    for (Span& span : digest.spans) keys.push_back({span.time, span.worker, &span});
  }
  const auto place = [&](const Key& key) {
    const Worker& worker = workers[key.worker];
    return std::tuple(-key.time.end, worker.pool, worker.replica, worker.rank);
  };
  std::ranges::stable_sort(keys, [&](const Key& left, const Key& right) {
    return left.time.start != right.time.start ? left.time.start < right.time.start
                                               : place(left) < place(right);
  });
  std::vector<Span*> spans(keys.size());
  std::ranges::transform(keys, spans.begin(), &Key::span);
  return spans;
}

// In verl's one-step-off trainer, generate_async is the rollout, and gen only the wait for it.
std::string stage_of(const Span& span, bool has_async_rollout, const StageTable& table) {
  return has_async_rollout && span.role == "gen" ? std::string(kRolloutWait) : table.stage_of(span.role);
}

// Gives each span its capture and its stage.
std::vector<Stage> find_stages(std::vector<Digest>& digests, const StageTable& table) {
  NamePool names;
  for (std::uint32_t capture = 0; capture < digests.size(); ++capture) {
    Digest& digest = digests[capture];
    const bool has_async_rollout =
        std::ranges::count(digest.spans, std::string_view("generate_async"), &Span::role) > 0;
    for (Span& span : digest.spans) {
      span.role = valid_utf8(span.role);
      span.capture = capture;
      if (span.role != kStepRole || !digest.has_step_ranges || span.source != SpanSource::StageRange)
        span.stage = names.intern(stage_of(span, has_async_rollout, table));
    }
  }
  std::vector<Stage> stages;
  stages.reserve(names.size());
  for (NameId id = 0; id < names.size(); ++id) stages.push_back({names[id], table.names_stage(names[id])});
  return stages;
}

// Fills captures, workers, the stages' names, spans and outside work.
void gather(std::vector<Digest>& digests, const StageTable& table, Timeline& timeline) {
  std::size_t count = 0;
  for (const Digest& digest : digests) count += digest.spans.size();
  run_together({[&] { timeline.workers = find_workers(digests, table); },
                [&] { timeline.spans.resize(count); }, [&] { timeline.captures.resize(digests.size()); }});
  std::vector<Span*> spans;
  run_together({[&] { spans = spans_in_order(digests, timeline.workers); },
                [&] { timeline.stages = find_stages(digests, table); }});
  for_each_index(count, [&](std::size_t index) { timeline.spans[index] = std::move(*spans[index]); });
  for (const Digest& digest : digests)
    std::ranges::copy(digest.outside_work, std::back_inserter(timeline.outside_work));
  for_each_index(digests.size(), [&](std::size_t index) {
    timeline.captures[index] = std::exchange(digests[index], {}).capture;
  });
}

bool passes(const Span& span, const Timeline& timeline, const StageTable& table, const SpanFilter& filter) {
  const auto rank = timeline.workers[span.worker].rank;
  const auto names_span = [&](const std::string& role) {
    if (replica_in(role)) return replica_in(role) == timeline.workers[span.worker].replica;
    return role == span.role || (span.stage && table.stage_of(role) == timeline.stages[*span.stage].name);
  };
  return (rank ? filter.ranks.contains(*rank) : filter.ranks.is_all()) && filter.keeps_step(span.step) &&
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
// Returns the new index of each row.
template <typename Row, typename IndexIn, typename Order>
std::vector<std::optional<std::uint32_t>> keep_used(std::vector<Row>& rows, std::vector<Span>& spans,
                                                    const IndexIn& index_in, const Order& order) {
  std::vector<std::uint32_t> used;
  std::vector<std::optional<std::uint32_t>> renamed(rows.size());
  for (Span& span : spans) {
    const std::uint32_t* const index = index_in(span);
    if (index != nullptr && !std::exchange(renamed[*index], 0)) used.push_back(*index);
  }
  if (used.size() == rows.size() &&
      std::ranges::adjacent_find(rows, std::greater_equal(), order) == rows.end()) {
    std::iota(renamed.begin(), renamed.end(), 0U);
    return renamed;
  }
  std::ranges::stable_sort(used, {}, [&](std::uint32_t index) { return order(rows[index]); });
  std::vector<Row> kept;
  kept.reserve(used.size());
  for (const std::uint32_t index : used) {
    renamed[index] = static_cast<std::uint32_t>(kept.size());
    kept.push_back(std::move(rows[index]));
  }
  for (Span& span : spans) {
    if (std::uint32_t* const index = index_in(span)) *index = renamed[*index].value_or(0);
  }
  rows = std::move(kept);
  return renamed;
}

void drop_unused_workers(Timeline& timeline) {
  const auto workers = keep_used(
      timeline.workers, timeline.spans, [](Span& span) { return &span.worker; },
      [](const Worker& worker) {
        return std::tie(worker.pool, worker.group, worker.replica, worker.rank, worker.label);
      });
  std::erase_if(timeline.outside_work, [&](const OutsideWork& work) { return !workers[work.worker]; });
  for (OutsideWork& work : timeline.outside_work) work.worker = workers[work.worker].value_or(0);
}

void drop_unused(Timeline& timeline) {
  run_together({[&] { drop_unused_workers(timeline); },
                [&] {
                  keep_used(
                      timeline.captures, timeline.spans, [](Span& span) { return &span.capture; },
                      [](const Capture& capture) { return std::string_view(capture.file); });
                },
                [&] {
                  keep_used(
                      timeline.stages, timeline.spans,
                      [](Span& span) { return span.stage ? &*span.stage : nullptr; },
                      [](const Stage&) { return 0; });
                }});
}

void summarise_stages(Timeline& timeline) {
  std::vector<std::vector<Interval>> times(timeline.stages.size());
  for (const Span& span : timeline.spans) {
    if (!span.stage) continue;
    Stage& stage = timeline.stages[*span.stage];
    stage.source = times[*span.stage].empty() ? span.source : std::min(stage.source, span.source);
    stage.has_some_mini_batches |= timeline.captures[span.capture].has_some_mini_batches;
    times[*span.stage].push_back(span.time);
  }
  parallel_for_on_spare_threads(times.size(), [&](std::size_t i) {
    std::vector<Nanos> durations(times[i].size());
    std::ranges::transform(times[i], durations.begin(), &Interval::length);
    Stage& stage = timeline.stages[i];
    stage.spans = durations.size();
    stage.wall = IntervalSet(std::move(times[i])).length();
    stage.p50 = median(durations);
    stage.p90 = percentile(durations, 90);
    stage.max = std::ranges::max(durations);
  });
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
  const auto hold = [this](auto& table) { hold_in(scratch_, table); };
  for (DeviceCalls& device : digest.capture.calls.devices) hold(device.calls);
  for (replay::Flow& flow : digest.capture.flows) for_each_table(flow, hold);
  std::vector<std::uint32_t> kinds;
  kinds.reserve(digest.shapes.size());
  for (ShapeKind& shape : std::exchange(digest.shapes, {})) kinds.push_back(shapes_.intern(std::move(shape)));
  const auto renumber = [&](OperatorSums& work) {
    for (ShapeTotal& total : work.shapes) total.kind = kinds[total.kind];
  };
  for (Span& span : digest.spans) renumber(span.work);
  for (Burst& burst : digest.bursts) renumber(burst.work);
  digests_.push_back(std::move(digest));
}

std::optional<Timeline> TimelineBuilder::finish(const StageTable& stages, const SpanFilter& filter,
                                                Diagnostics& diagnostics, std::optional<std::int64_t> run) {
  std::ranges::sort(digests_, {}, [](const Digest& digest) { return std::string_view(digest.capture.file); });
  drop_duplicates(digests_, diagnostics);
  move_to_common_clock(digests_, diagnostics);
  keep_one_run(digests_, sketch_of_digest, run, stages, diagnostics);
  cut_out_rollouts(digests_, stages);

  Timeline timeline;
  timeline.scratch = scratch_;
  timeline.shapes = shapes_.take();
  timeline.names = sorted_names(names_, digests_, timeline.shapes);
  gather(digests_, stages, timeline);
  // Steps are found first, so that a span has the same step whatever the filter leaves.
  run_together({[&] { number_steps(timeline); },
                [&] {
                  for (const Span& span : timeline.spans) roles_.insert(span.role);
                },
                [&] { digests_ = std::vector<Digest>(); }});
  note_unranked(timeline, filter, diagnostics);
  const std::vector<Stage> all_stages = timeline.stages;
  for (const Stage& stage : all_stages) roles_.insert(stage.name);
  std::erase_if(timeline.spans, [&](const Span& span) { return !passes(span, timeline, stages, filter); });
  if (timeline.spans.empty()) return std::nullopt;
  timeline.is_filtered = !filter.steps.is_all() || !filter.roles.empty();
  drop_unused(timeline);
  for (const Stage& stage : all_stages) {
    if (std::ranges::count(timeline.stages, stage.name, &Stage::name) == 0)
      timeline.filtered_stages.push_back(stage.name);
  }

  Extent extent;
  for (const Span& span : timeline.spans) extent.add(span.time);
  timeline.time = extent.interval();
  timeline.wall_clock_time = wall_clock_time(timeline);
  timeline.synthetic =
      std::ranges::any_of(timeline.captures, [](const Capture& one) { return one.origin.synthetic; });
  summarise_stages(timeline);
  choose_colors(timeline.stages, stages);
  timeline.steps = summarise_steps(timeline);
  note_coverage(timeline, diagnostics);
  return timeline;
}

}  // namespace rlinsight
