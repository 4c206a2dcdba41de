#include "rlinsight/trace/steps.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "rlinsight/base/interval_set.h"
#include "rlinsight/base/intervals.h"

namespace rlinsight {
namespace {

// The middle, unlike the edges, stays inside a driver's range when the hosts' clocks differ a little.
Nanos middle_of(const StageSpan& span) { return span.time.start + span.time.length() / 2; }

// A driver's step ranges have no numbers. Each takes that of the labelled spans inside it, or else the
// previous number plus one.
void label_from_driver(std::vector<StageSpan>& spans) {
  std::vector<StageSpan*> ranges;
  std::set<std::uint32_t> drivers;
  for (StageSpan& span : spans) {
    if (!span.stage) drivers.insert(span.worker);
    // A second driver's range around the same work is no further step.
    if (!span.stage && (ranges.empty() || middle_of(span) >= ranges.back()->time.end))
      ranges.push_back(&span);
  }
  const auto enclosing = [&](const StageSpan& span) -> StageSpan* {
    // The driver's own ranges are on its clock, and an asynchronous one ends in the next step.
    const Nanos moment = drivers.contains(span.worker) && span.stage ? span.time.start : middle_of(span);
    const auto after =
        std::ranges::upper_bound(ranges, moment, {}, [](StageSpan* one) { return one->time.start; });
    return after != ranges.begin() && moment < (*std::prev(after))->time.end ? *std::prev(after) : nullptr;
  };
  for (const StageSpan& span : spans) {
    StageSpan* const range = span.step ? enclosing(span) : nullptr;
    if (range != nullptr && !range->step) range->step = span.step;
  }

  const auto first_labelled =
      std::ranges::find_if(ranges, [](StageSpan* one) { return one->step.has_value(); });
  std::int64_t next = first_labelled == ranges.end()
                          ? 1
                          : (*first_labelled)->step.value_or(0) - (first_labelled - ranges.begin());
  for (StageSpan* const range : ranges) {
    range->step = range->step.value_or(next);
    next = range->step.value_or(0) + 1;
  }
  for (StageSpan& span : spans) {
    if (const StageSpan* const range = span.step ? nullptr : enclosing(span)) span.step = range->step;
  }
}

// Notices when a worker begins a stage that it has run before, with another stage in between: the second A of
// A B A, but not of A A.
class RepeatWatcher {
 public:
  explicit RepeatWatcher(bool only_one_stage) : only_one_stage_(only_one_stage) {}

  bool repeats(const StageSpan& span) {
    if (span.stage != latest_stage_) ++stage_changes_;
    latest_stage_ = span.stage;
    const auto [entry, is_new] = latest_.try_emplace({span.worker, span.stage});
    const Run before = std::exchange(entry->second, {stage_changes_, span.time.end});
    return !is_new && span.may_open_step && middle_of(span) >= before.end &&
           (only_one_stage_ || before.stage_changes != stage_changes_);
  }
  void forget() { latest_ = decltype(latest_)(); }

 private:
  struct Run {
    std::uint64_t stage_changes = 0;
    Nanos end = 0;
  };
  bool only_one_stage_;
  std::optional<std::uint32_t> latest_stage_;
  std::uint64_t stage_changes_ = 0;
  boost::unordered_flat_map<std::pair<std::uint32_t, std::optional<std::uint32_t>>, Run> latest_;
};

// Whether each span opens a new step. Only the earliest of the repeating stages opens one, so A B C B A B C B
// is two steps, although B runs twice in each.
std::vector<bool> find_restarts(const std::vector<StageSpan>& spans) {
  const bool one_stage =
      std::ranges::all_of(spans, [&](const StageSpan& span) { return span.stage == spans.front().stage; });
  RepeatWatcher watcher(one_stage);
  std::set<std::optional<std::uint32_t>> recurring;
  for (const StageSpan& span : spans) {
    if (watcher.repeats(span)) recurring.insert(span.stage);
  }
  std::vector<bool> restarts(spans.size());
  const auto opener =
      std::ranges::find_if(spans, [&](const StageSpan& span) { return recurring.contains(span.stage); });
  watcher.forget();
  for (std::size_t i = 0; opener != spans.end() && i < spans.size(); ++i) {
    restarts[i] = watcher.repeats(spans[i]) && spans[i].stage == opener->stage;
    if (!restarts[i]) continue;
    watcher.forget();
    watcher.repeats(spans[i]);
  }
  return restarts;
}

// A B then A C is one step that runs A twice, where A B then A B C is two.
bool steps_are_alike(const std::vector<StageSpan>& spans, const std::vector<bool>& restarts) {
  std::map<std::optional<std::uint32_t>, std::set<std::size_t>> steps_of_stage;
  std::size_t step = 0;
  for (std::size_t i = 0; i < spans.size(); ++i)
    steps_of_stage[spans[i].stage].insert(step += restarts[i] ? 1 : 0);
  const auto recurring =
      std::ranges::count_if(steps_of_stage, [](const auto& stage) { return stage.second.size() > 1; });
  return 2 * recurring >= std::ssize(steps_of_stage);
}

// With profile_continuous_steps, or below global_step_100/, the spans of many steps have the label of the
// first. If counting on reaches another label, each step has its own, and runs its stages several times.
void count_on_from_labels(std::vector<StageSpan>& spans) {
  std::map<std::int64_t, std::vector<StageSpan*>> by_label;
  for (StageSpan& span : spans) {
    if (span.step && span.stage) by_label[*span.step].push_back(&span);
  }
  std::vector<std::pair<StageSpan*, std::int64_t>> numbers;
  for (const auto& [label, labelled] : by_label) {
    std::vector<StageSpan> copies;
    copies.reserve(labelled.size());
    for (const StageSpan* span : labelled) copies.push_back(*span);
    const std::vector<bool> restarts = find_restarts(copies);
    if (!steps_are_alike(copies, restarts)) continue;
    std::int64_t step = label;
    for (std::size_t i = 0; i < labelled.size(); ++i) {
      if (restarts[i] && by_label.contains(++step)) return;
      numbers.emplace_back(labelled[i], step);
    }
  }
  for (const auto& [span, step] : numbers) span->step = step;
}

// An unlabelled span joins the step whose labelled spans come next. After the last label, or without any, a
// step begins where the stages restart.
void number_the_rest(std::vector<StageSpan>& spans) {
  if (std::ranges::all_of(spans, [](const StageSpan& span) { return span.step.has_value(); })) return;
  std::optional<std::int64_t> upcoming;
  for (std::size_t i = spans.size(); i-- > 0;) {
    if (!spans[i].step) spans[i].step = upcoming;
    upcoming = spans[i].step;
  }
  const std::vector<bool> restarts = find_restarts(spans);
  std::int64_t current = 1;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    current = spans[i].step.value_or(current + (restarts[i] ? 1 : 0));
    spans[i].step = current;
  }
}

// The spans must be sorted by start.
void assign_steps_by_time(std::vector<StageSpan>& spans) {
  count_on_from_labels(spans);
  label_from_driver(spans);
  // Validation has rollouts of its own, which are in no step either.
  std::vector<Interval> chores;
  for (const StageSpan& span : spans) {
    if (span.is_between_steps && !span.step) chores.push_back(span.time);
  }
  const IntervalSet between_steps(std::move(chores));
  const auto in_a_step = [&](const StageSpan& span) {
    return span.step || (!span.is_between_steps && !between_steps.contains(middle_of(span)));
  };
  std::vector<StageSpan> of_steps;
  std::ranges::copy_if(spans, std::back_inserter(of_steps), in_a_step);
  number_the_rest(of_steps);
  auto numbered = of_steps.begin();
  for (StageSpan& span : spans) {
    if (in_a_step(span)) span.step = (numbered++)->step;
  }
}

using SpanIndices = std::vector<std::size_t>;

// The distance of one rank's spans from another's, if it is the same for all of them.
Nanos steady_offset(const std::vector<StageSpan>& spans, const SpanIndices& own,
                    const SpanIndices& reference) {
  std::vector<Nanos> distances;
  std::vector<Nanos> lengths;
  for (std::size_t i = 0; i < own.size(); ++i) {
    distances.push_back(spans[own[i]].time.end - spans[reference[i]].time.end);
    lengths.push_back(spans[own[i]].time.length());
  }
  const auto [least, most] = std::ranges::minmax(distances);
  return most - least <= median(lengths) / 4 ? median(distances) : 0;
}

// By worker. Training ranks run their stages together, so if each span of a rank ends 30 s after its peers',
// its clock is 30 s ahead. That must not put its spans into another step.
std::vector<Nanos> trainer_clock_offsets(const std::vector<StageSpan>& spans,
                                         const std::vector<Worker>& workers) {
  using Sequence = std::vector<std::pair<std::optional<std::uint32_t>, std::optional<std::int64_t>>>;
  std::vector<SpanIndices> own(workers.size());
  for (std::size_t i = 0; i < spans.size(); ++i) own[spans[i].worker].push_back(i);
  std::map<Sequence, std::vector<std::uint32_t>> alike;
  for (std::uint32_t worker = 0; worker < workers.size(); ++worker) {
    Sequence sequence;
    for (const std::size_t i : own[worker]) sequence.emplace_back(spans[i].stage, spans[i].step);
    if (workers[worker].pool == Pool::Trainer && workers[worker].rank && sequence.size() > 1)
      alike[sequence].push_back(worker);
  }
  std::vector<Nanos> offsets(workers.size());
  for (const auto& [sequence, group] : alike) {
    std::vector<std::uint32_t> by_time = group;
    std::ranges::sort(by_time, {}, [&](std::uint32_t worker) { return own[worker].front(); });
    const std::uint32_t lowest =
        *std::ranges::min_element(group, {}, [&](std::uint32_t worker) { return workers[worker].rank; });
    // The median rank's clock is the reference. If half of the ranks disagree with the other half, the half
    // with the lowest rank is taken.
    const std::uint32_t lower = by_time[(by_time.size() - 1) / 2];
    const std::uint32_t reference =
        own[lowest].front() <= own[lower].front() ? lower : by_time[by_time.size() / 2];
    for (const std::uint32_t worker : group)
      offsets[worker] = steady_offset(spans, own[worker], own[reference]);
  }
  return offsets;
}

}  // namespace

bool runs_per_batch(std::string_view role) {
  return role == "train_batch" || role == "train-batch" || role == "forward_backward" ||
         role == "forward-backward";
}

bool runs_between_steps(std::string_view role) {
  constexpr std::array<std::string_view, 6> kTimers{"testing",         "rollouter/validate_time",
                                                    "save_checkpoint", "start_profile",
                                                    "stop_profile",    "dump_rollout_generations"};
  return std::ranges::find(kTimers, role) != kTimers.end();
}

void assign_steps(std::vector<StageSpan>& spans, const std::vector<Worker>& workers) {
  const std::vector<Nanos> offsets = trainer_clock_offsets(spans, workers);
  const auto aligned = [&](std::size_t i) { return spans[i].time.shifted(-offsets[spans[i].worker]); };
  SpanIndices order(spans.size());
  std::iota(order.begin(), order.end(), 0);
  const auto start_of = [&](std::size_t i) { return aligned(i).start; };
  if (!std::ranges::is_sorted(order, {}, start_of)) std::ranges::stable_sort(order, {}, start_of);
  std::vector<StageSpan> stand_ins;
  stand_ins.reserve(spans.size());
  for (const std::size_t i : order) stand_ins.emplace_back(spans[i]).time = aligned(i);
  assign_steps_by_time(stand_ins);
  for (std::size_t at = 0; at < order.size(); ++at) spans[order[at]].step = stand_ins[at].step;
}

}  // namespace rlinsight
