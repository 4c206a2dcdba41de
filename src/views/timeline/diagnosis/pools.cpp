// Who waits: each pool's share of the steps, and the gaps in which nobody runs a stage.
#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>
#include <limits>
#include <set>

#include "../findings.h"
#include "proofs.h"
#include "questions.h"
#include "rlinsight/base/interval_set.h"
#include "rlinsight/base/spare_threads.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr double kGapShare = 0.10;

// Not so for validation, nor for a span on another clock than its step's.
bool lies_in_its_step(const Timeline& timeline, const Span& span) {
  const Step* const step = timeline.step_of(span);
  if (step == nullptr) return false;
  return span.time.start <= step->time.end && step->time.start <= span.time.end;
}

bool is_of_pool(const Timeline& timeline, const Span& span, Pool pool) {
  return span.stage && timeline.workers[span.worker].pool == pool && lies_in_its_step(timeline, span);
}

// Nsight records the driver for the whole run, and the workers for a few steps.
IntervalSet recorded_steps(const Timeline& timeline, Pool pool) {
  std::set<Interval> times;
  for (const Span& span : timeline.spans) {
    if (is_of_pool(timeline, span, pool)) times.insert(timeline.step_of(span)->time);
  }
  return IntervalSet({times.begin(), times.end()});
}

std::optional<PoolUse> use_of(const Timeline& timeline, Pool pool) {
  const IntervalSet steps = recorded_steps(timeline, pool);
  if (steps.length() <= 0) return std::nullopt;
  std::vector<std::vector<Interval>> times(timeline.workers.size());  // by worker
  double busy = 0;
  const auto add = [&](std::uint32_t worker, Interval time, Nanos part) {
    times[worker].push_back(time);
    busy += static_cast<double>(part) * static_cast<double>(steps.length_within(time)) /
            static_cast<double>(std::max<Nanos>(time.length(), 1));
  };
  std::vector<Nanos> counted_until(times.size(), std::numeric_limits<Nanos>::min());
  bool has_device_data = true;
  for (const Span& span : timeline.spans) {
    if (!is_of_pool(timeline, span, pool)) continue;
    has_device_data =
        has_device_data && span.has_device_data && !timeline.captures[span.capture].device_recording_stopped;
    // A nested span's work is already in the outer one's.
    Nanos& until = counted_until[span.worker];
    add(span.worker, timeline.time_in_step(span), span.time.end > until ? span.figures.busy : 0);
    until = std::max(until, span.time.end);
  }
  for (const OutsideWork& work : timeline.outside_work) {
    if (!times[work.worker].empty()) add(work.worker, work.time, work.busy);
  }
  double occupied = 0;
  std::erase_if(times, [](const std::vector<Interval>& own) { return own.empty(); });
  for (std::vector<Interval>& own : times)
    occupied += static_cast<double>(steps.length() - steps.without(IntervalSet(std::move(own))).length());
  const auto rest_pct = [&](double used) {
    const double all = static_cast<double>(steps.length()) * static_cast<double>(times.size());
    return std::round(1e5 * std::max(0.0, 1 - used / all)) / 1e3;
  };
  return PoolUse{pool, times.size(), rest_pct(occupied),
                 has_device_data ? std::optional(rest_pct(busy)) : std::nullopt};
}

IntervalSet time_of_outside_work(const DiagnosisContext& context) {
  std::vector<Interval> times;
  times.reserve(context.timeline.outside_work.size());
  for (const OutsideWork& work : context.timeline.outside_work)
    times.push_back(work.time.shifted(-context.clock_offsets[work.worker]));
  return IntervalSet(std::move(times));
}

// Finds the gaps of each step on aligned clocks, and leaves out those that only a clock offset could explain.
class GapFinder {
 public:
  explicit GapFinder(const DiagnosisContext& context)
      : context_(context),
        outside_work_(time_of_outside_work(context)),
        any_skew_(std::ranges::any_of(context.clock_offsets, [](Nanos offset) { return offset != 0; })) {
    decltype(extents_) drivers_ranges;
    for (const Span& span : context.timeline.spans) {
      if (!lies_in_its_step(context.timeline, span)) continue;
      (span.stage ? extents_ : drivers_ranges)[span.step].add(context.aligned(span));
      if (!span.stage) continue;
      spans_.push_back(&span);
      runners_.emplace(span.step, span.stage, span.worker);
    }
    for (const auto& [step, range] : drivers_ranges) extents_[step] = range;
    overlap_per_step_ = overlap_of_pools() / std::max<Nanos>(std::ssize(extents_), 1);
    if (any_skew_)
      std::ranges::stable_sort(spans_, {}, [&](const Span* span) { return context.aligned(*span).start; });
  }

  std::vector<StageGap> find() {
    const Span* previous = nullptr;  // the one that ends last so far
    for (const Span* next : spans_) {
      add_between(previous, next);
      if (previous == nullptr || context_.aligned(*next).end > context_.aligned(*previous).end)
        previous = next;
    }
    add_between(previous, nullptr);
    std::vector<StageGap> gaps;
    gaps.reserve(gaps_.size());
    for (const auto& [stages, gap] : gaps_) gaps.push_back(gap);
    std::ranges::stable_sort(gaps, std::greater(), &StageGap::total);
    return gaps;
  }

 private:
  void add_between(const Span* previous, const Span* next) {
    const Interval gap{previous != nullptr ? context_.aligned(*previous).end : -kLatestTime,
                       next != nullptr ? context_.aligned(*next).start : kLatestTime};
    if (gap.length() <= 0 || lacks_mini_batches(previous) || lacks_mini_batches(next)) return;
    if (previous != nullptr && next != nullptr && previous->step == next->step) {
      const bool beside_rollout = pool_of(*previous) == Pool::Rollout || pool_of(*next) == Pool::Rollout;
      const bool one_clock = pool_of(*previous) != pool_of(*next) && same_host(*previous, *next);
      const bool in_doubt = beside_rollout && !one_clock && 4 * overlap_per_step_ >= gap.length();
      if (clocks_agree(*previous, *next) && !in_doubt) add(previous->stage, next->stage, gap);
      return;
    }
    // Between steps, only what a driver's step range encloses belongs to one.
    if (previous != nullptr)
      add(previous->stage, {}, {gap.start, std::min(gap.end, extents_[previous->step].interval().end)});
    if (next != nullptr)
      add({}, next->stage, {std::max(gap.start, extents_[next->step].interval().start), gap.end});
  }

  // Its stage ran before and after it too.
  [[nodiscard]] bool lacks_mini_batches(const Span* span) const {
    return span != nullptr && context_.timeline.captures[span->capture].has_some_mini_batches;
  }

  [[nodiscard]] bool clocks_agree(const Span& previous, const Span& next) const {
    if (previous.worker == next.worker) return true;
    // The ranks of one stage start together, so a gap between two of them can only be a clock offset.
    if (previous.stage == next.stage) return false;
    if (runners_.contains({next.step, next.stage, previous.worker})) return true;
    const Capture& first = context_.timeline.captures[previous.capture];
    const Capture& second = context_.timeline.captures[next.capture];
    return first.has_wall_clock && second.has_wall_clock && (same_host(previous, next) || !any_skew_);
  }

  [[nodiscard]] Pool pool_of(const Span& span) const { return context_.timeline.workers[span.worker].pool; }

  [[nodiscard]] bool same_host(const Span& one, const Span& other) const {
    const std::string& host = context_.timeline.captures[one.capture].origin.host;
    return !host.empty() && host == context_.timeline.captures[other.capture].origin.host;
  }

  // How long rollout and training seem to run at once. If the trainer's clock is 2 s ahead, training seems to
  // start 2 s after rollout ends, and to overlap the next rollout by 2 s. So a gap that comes with such an
  // overlap is not reported.
  [[nodiscard]] Nanos overlap_of_pools() const {
    std::vector<Interval> rollout;
    std::vector<Interval> training;
    for (const Span* span : spans_) {
      if (pool_of(*span) != Pool::Driver)
        (pool_of(*span) == Pool::Rollout ? rollout : training).push_back(context_.aligned(*span));
    }
    const IntervalSet generating(std::move(rollout));
    return generating.length() - generating.without(IntervalSet(std::move(training))).length();
  }

  void add(std::optional<std::uint32_t> after, std::optional<std::uint32_t> before, Interval time) {
    if (time.length() <= 0) return;
    const auto work = outside_work_.parts_within(time);
    const IntervalSet pauses = IntervalSet({time}).without(IntervalSet({work.begin(), work.end()}));
    if (pauses.length() == 0) return;
    const Interval longest = std::ranges::max(pauses.parts(), {}, &Interval::length);
    StageGap& gap = gaps_[{after, before}];
    gap = {after, before, gap.count + 1, gap.total + pauses.length(),
           longest.length() > gap.longest.length() ? longest : gap.longest};
  }

  const DiagnosisContext& context_;
  IntervalSet outside_work_;
  bool any_skew_;
  Nanos overlap_per_step_ = 0;
  std::vector<const Span*> spans_;
  std::map<std::optional<std::int64_t>, Extent> extents_;
  boost::unordered_flat_set<
      std::tuple<std::optional<std::int64_t>, std::optional<std::uint32_t>, std::uint32_t>>
      runners_;
  std::map<std::pair<std::optional<std::uint32_t>, std::optional<std::uint32_t>>, StageGap> gaps_;
};

std::string place_of(const Timeline& timeline, const StageGap& gap) {
  const auto name = [&](std::optional<std::uint32_t> stage) {
    return shortened(timeline.stages[stage.value_or(0)].name, 60);
  };
  if (!gap.after) return "before " + name(gap.before);
  if (!gap.before) return "after " + name(gap.after);
  return gap.after == gap.before ? "between calls of " + name(gap.after)
                                 : fmt::format("between {} and {}", name(gap.after), name(gap.before));
}

// One part for each pool that waits at all.
std::vector<std::string> waiting_pools(const std::vector<PoolUse>& pools) {
  std::vector<std::string> parts;
  for (const PoolUse& use : pools) {
    if (use.waiting_pct < 0.5) continue;
    parts.push_back(
        fmt::format("{} waits outside its stages for {:.0f}% of the step time{}",
                    use.pool == Pool::Trainer ? "the trainer" : "rollout", use.waiting_pct,
                    use.idle_pct ? fmt::format(" (and runs no kernel for {:.0f}%)", *use.idle_pct) : ""));
  }
  return parts;
}

BarChart gap_proof(const Timeline& timeline, const std::vector<StageGap>& gaps, Nanos in_stages) {
  std::vector<BarChart::Bar> bars{time_bar("a stage runs, or a device works", in_stages)};
  for (const StageGap& gap : gaps) bars.push_back(time_bar(place_of(timeline, gap), gap.total, true));
  return of_mean_step({.title = "The gaps between the stages", .bars = largest_bars(std::move(bars))},
                      timeline.steps.size());
}

std::string place_of_gaps(const Timeline& timeline, const std::vector<StageGap>& gaps) {
  const std::string place = place_of(timeline, gaps.front());
  return gaps.size() == 1 ? "all of it " + place
                          : fmt::format("{} of it {}", human_duration(gaps.front().total), place);
}

}  // namespace

void diagnose_pools(DiagnosisContext& context, bool all_stages) {
  const Timeline& timeline = context.timeline;
  Diagnosis& diagnosis = context.diagnosis;
  if (!all_stages) return;
  run_together({[&] { diagnosis.gaps = GapFinder(context).find(); },
                [&] {
                  for (const Pool pool : {Pool::Trainer, Pool::Rollout}) {
                    if (const auto use = use_of(timeline, pool)) diagnosis.pools.push_back(*use);
                  }
                }});
  if (timeline.is_plain() || unrelated_captures(timeline)) return;

  const Nanos total = context.time_of_steps();
  Nanos idle = 0;
  for (const StageGap& gap : diagnosis.gaps) idle += gap.total;
  const bool is_rl = std::ranges::any_of(timeline.stages, &Stage::is_known);
  // The missing mini-batches would count as waiting.
  const bool knows_waiting = is_rl && std::ranges::none_of(timeline.stages, &Stage::has_some_mini_batches);
  Answer answer{"pools", is_rl ? "Who waits, trainer or rollout?" : "What lies between the stages?",
                knows_waiting ? joined(waiting_pools(diagnosis.pools), ", ") : ""};
  if (idle > 0 && at_least(idle, 0.005, total)) {
    answer.message += fmt::format("{}no stage runs for {}, {}", answer.message.empty() ? "" : "; ",
                                  human_duration(idle), place_of_gaps(timeline, diagnosis.gaps));
    answer.cost = idle;
    answer.evidence = Evidence{diagnosis.gaps.front().longest};
  }
  if (answer.message.empty()) return;
  answer.message = capitalised(answer.message) + ".";
  diagnosis.answers.push_back(answer);
  if (idle < kSmallestCost || !at_least(idle, kGapShare, total)) return;
  diagnosis.findings.push_back(
      {{.kind = &finding_kinds::kIdleGap,
        .message =
            fmt::format("No profiled stage runs for {} ({} of the step time), {}.", human_duration(idle),
                        percent_text(idle, total), place_of_gaps(timeline, diagnosis.gaps)),
        .cost = idle,
        .advice = "Look there for driver work, data transfer, or the profiler writing its files."},
       answer.evidence,
       {},
       {},
       gap_proof(timeline, diagnosis.gaps, total - idle)});
}

}  // namespace rlinsight
