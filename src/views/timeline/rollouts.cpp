#include "rollouts.h"

#include <algorithm>
#include <map>
#include <span>

#include "idle/span_idle.h"

namespace rlinsight {
namespace {

IntervalSet time_of_training(const std::vector<Digest>& digests, const StageTable& stages) {
  std::vector<Interval> times;
  for (const Digest& digest : digests) {
    for (const Span& span : digest.spans) {
      if (digest.capture.has_wall_clock && span.pool != Pool::Rollout && stages.names_stage(span.role) &&
          stages.stage_of(span.role) != kRolloutStage)
        times.push_back(span.time);
    }
  }
  return IntervalSet(std::move(times));
}

// A long reward, or missing mini-batches, can leave little training in it.
bool is_for_training(Interval pause, const IntervalSet& training) {
  if (pause.length() <= 0) return false;
  return 4 * training.length_within(pause) >= pause.length() ||
         std::ranges::any_of(training.parts_within(pause), [&](Interval part) {
           return 2 * part.clipped_to(pause).length() >= part.length();
         });
}

// An asynchronous engine also pauses while training runs, for a tool's answer say, but not for a whole stage.
bool separates_rollouts(Interval pause, const IntervalSet& training) {
  return std::ranges::any_of(training.parts_within(pause), [&](Interval part) {
    return part.clipped_to(pause).length() >= part.length() / 10 * 9;
  });
}

std::vector<KernelTotal> kernels_of(std::span<const Burst> bursts) {
  std::map<std::uint32_t, KernelTotal> totals;
  for (const Burst& burst : bursts) {
    for (const KernelTotal& kernel : burst.kernels) totals[kernel.name].add(kernel);
  }
  std::vector<KernelTotal> kernels;
  kernels.reserve(totals.size());
  for (const auto& [name, total] : totals) kernels.push_back(total);
  return kernels;
}

// The part of the whole capture's span that `time` covers, and that holds these bursts.
Span part_of(const Span& whole, Interval time, std::span<const Burst> bursts) {
  Span part = whole;
  part.time = part.in_job = time;
  part.recorded = whole.recorded.clipped_to(time);
  part.figures = {};
  part.work = {};
  IdleParts idle;
  for (const Burst& burst : bursts) {
    part.figures += burst.figures;
    part.work.add(burst.work);
    if (&burst != bursts.data()) idle.add(burst.idle_before);
    idle.add(burst.idle);
  }
  part.figures.window =
      Interval{bursts.front().time.start, bursts.back().time.end}.clipped_to(part.recorded).length();
  part.idle_time = part.figures.window - part.figures.busy;
  set_idle_parts(part, std::move(idle));
  part.kernels = kernels_of(bursts);
  part.phases.clear();
  const auto slice_at = [&](Nanos moment) {
    return static_cast<std::ptrdiff_t>(__int128_t{moment - whole.time.start} * whole.activity.size() /
                                       whole.time.length());
  };
  const std::ptrdiff_t first = slice_at(time.start);
  part.activity.assign(whole.activity.begin() + first,
                       whole.activity.begin() + std::max(slice_at(time.end), first + 1));
  return part;
}

void cut_capture(Digest& digest, const IntervalSet& training) {
  const Span whole = digest.spans.front();
  const std::vector<Burst>& bursts = digest.bursts;
  const bool starts_late = is_for_training({whole.time.start, bursts.front().time.start}, training);
  const bool ends_early = is_for_training({bursts.back().time.end, whole.time.end}, training);
  std::vector<Span> parts;
  auto first = bursts.begin();
  for (auto next = first + 1; first != bursts.end(); ++next) {
    if (next != bursts.end() && !separates_rollouts({std::prev(next)->time.end, next->time.start}, training))
      continue;
    const Interval time{
        first == bursts.begin() && !starts_late ? whole.time.start : first->time.start,
        next == bursts.end() && !ends_early && parts.empty() ? whole.time.end : std::prev(next)->time.end};
    if (time == whole.time) return;
    parts.push_back(part_of(whole, time, {first, next}));
    if (next == bursts.end()) break;
    first = next;
  }
  // Waking up and taking new weights is work, but no rollout.
  const auto compute = [](const Span& part) { return part.figures.compute; };
  const Nanos most = compute(*std::ranges::max_element(parts, {}, compute));
  digest.spans.clear();
  for (Span& part : parts) {
    const bool is_trained_on = training.length_within({part.time.end, whole.time.end}) > 0;
    if (compute(part) >= most / (is_trained_on ? 20 : 2)) {
      digest.spans.push_back(std::move(part));
    } else {
      digest.outside_work.push_back(
          {{part.time.end - part.figures.window, part.time.end}, part.figures.busy});
    }
  }
}

}  // namespace

void cut_out_rollouts(std::vector<Digest>& digests, const StageTable& stages) {
  if (std::ranges::all_of(digests, [](const Digest& digest) { return digest.bursts.empty(); })) return;
  const IntervalSet training = time_of_training(digests, stages);
  for (Digest& digest : digests) {
    if (!digest.bursts.empty() && digest.capture.has_wall_clock) cut_capture(digest, training);
    digest.bursts = {};
  }
}

}  // namespace rlinsight
