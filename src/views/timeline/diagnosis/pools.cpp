// Who waits: each pool's share of the steps, and the gaps in which nobody runs a stage.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "../findings.h"
#include "questions.h"
#include "rlinsight/base/interval_set.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr double kGapShare = 0.10;

// Where only some captures have a wall clock, the spans of the others lie outside their step's interval.
bool lies_in_its_step(const Timeline& timeline, const Span& span) {
  if (!timeline.wall_clock_time) return true;
  const auto step = std::ranges::lower_bound(timeline.steps, span.step.value_or(0), {}, &Step::number);
  return step->time.contains(span.time);
}

std::optional<PoolUse> use_of(const DiagnosisContext& context, Pool pool, Nanos total) {
  std::map<std::uint32_t, std::vector<Interval>> times;
  std::map<std::uint32_t, Nanos> counted_until;
  double busy = 0;
  bool has_device_data = true;
  for (const Span& span : context.timeline.spans) {
    if (!span.stage || context.timeline.workers[span.worker].pool != pool) continue;
    if (!lies_in_its_step(context.timeline, span)) continue;
    times[span.worker].push_back(span.time);
    has_device_data = has_device_data && span.has_device_data;
    // A nested span's work is already in the outer one's.
    const auto [until, is_first] = counted_until.try_emplace(span.worker, span.time.end);
    if (is_first || span.time.end > until->second) busy += static_cast<double>(span.figures.busy);
    until->second = std::max(until->second, span.time.end);
  }
  if (times.empty() || total <= 0) return std::nullopt;
  double in_stages = 0;
  for (auto& [worker, own] : times) in_stages += static_cast<double>(IntervalSet(std::move(own)).length());
  const auto rest_pct = [&](double used) {
    return std::round(1e5 * std::max(0.0, 1 - used / static_cast<double>(total) /
                                                  static_cast<double>(times.size()))) /
           1e3;
  };
  return PoolUse{pool, times.size(), rest_pct(in_stages),
                 has_device_data ? std::optional(rest_pct(busy)) : std::nullopt};
}

// Finds the gaps of each step on aligned clocks, and leaves out those that only a clock offset could explain.
class GapFinder {
 public:
  explicit GapFinder(const DiagnosisContext& context)
      : context_(context),
        any_skew_(std::ranges::any_of(context.clock_offsets, [](Nanos offset) { return offset != 0; })) {
    for (const Span& span : context.timeline.spans) {
      if (!lies_in_its_step(context.timeline, span)) continue;
      extents_[span.step].add(context.aligned(span));
      if (!span.stage) continue;
      spans_.push_back(&span);
      runners_.emplace(span.step, span.stage, span.worker);
    }
    overlap_per_step_ = overlap_of_pools() / std::ssize(extents_);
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
    if (gap.length() <= 0) return;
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
    StageGap& gap = gaps_[{after, before}];
    gap = {after, before, gap.count + 1, gap.total + time.length(),
           time.length() > gap.longest.length() ? time : gap.longest};
  }

  const DiagnosisContext& context_;
  bool any_skew_;
  Nanos overlap_per_step_ = 0;
  std::vector<const Span*> spans_;
  std::map<std::optional<std::int64_t>, Extent> extents_;
  std::set<std::tuple<std::optional<std::int64_t>, std::optional<std::uint32_t>, std::uint32_t>> runners_;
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

std::string pools_text(const std::vector<PoolUse>& pools) {
  std::vector<std::string> parts;
  parts.reserve(pools.size());
  for (const PoolUse& use : pools) {
    parts.push_back(
        fmt::format("{} waits outside its stages for {:.0f}% of the step time{}",
                    use.pool == Pool::Trainer ? "the trainer" : "rollout", use.waiting_pct,
                    use.idle_pct ? fmt::format(" (its devices idle {:.0f}%)", *use.idle_pct) : ""));
  }
  std::string text = parts.empty() ? "no worker was profiled" : joined(parts, ", ");
  text.front() = static_cast<char>(text.front() - 'a' + 'A');
  return text;
}

}  // namespace

void diagnose_pools(DiagnosisContext& context, bool all_stages) {
  Diagnosis& diagnosis = context.diagnosis;
  Answer answer{"pools", "Who waits, trainer or rollout?", "Unknown: the role filter hides stages."};
  if (!all_stages) return diagnosis.answers.push_back(answer);

  const Nanos total = context.time_of_steps();
  for (const Pool pool : {Pool::Trainer, Pool::Rollout}) {
    if (const auto use = use_of(context, pool, total)) diagnosis.pools.push_back(*use);
  }
  diagnosis.gaps = GapFinder(context).find();
  const auto unknown = unrelated_captures(context.timeline);
  answer.message = unknown.value_or(pools_text(diagnosis.pools) + ".");
  if (unknown || diagnosis.gaps.empty()) return diagnosis.answers.push_back(answer);

  Nanos idle = 0;
  for (const StageGap& gap : diagnosis.gaps) idle += gap.total;
  const StageGap& longest = diagnosis.gaps.front();
  const std::string where =
      diagnosis.gaps.size() == 1
          ? "all of it " + place_of(context.timeline, longest)
          : fmt::format("{} of it {}", human_duration(longest.total), place_of(context.timeline, longest));
  answer.message =
      fmt::format("{}; no stage runs for {}, {}.", pools_text(diagnosis.pools), human_duration(idle), where);
  answer.cost = idle;
  answer.evidence = Evidence{longest.longest};
  diagnosis.answers.push_back(answer);
  if (idle < kSmallestCost || !at_least(idle, kGapShare, total)) return;
  context.diagnosis.findings.push_back(
      {{.kind = &finding_kinds::kIdleGap,
        .message = fmt::format(
            "No profiled stage runs for {} ({} of the step time), {}; look there for driver work, "
            "data transfer, or the profiler writing its files.",
            human_duration(idle), percent_text(idle, total), where),
        .cost = idle},
       answer.evidence});
}

}  // namespace rlinsight
