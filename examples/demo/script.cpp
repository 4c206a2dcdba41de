#include "script.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace rlinsight::demo {
namespace {

// Scripts are written in these units per Operation::weight, then stretched to their duration.
constexpr Nanos kUnitsPerWeight = 10'000;

void add_beat(Script& script, const Operation& operation, Random& random) {
  const Nanos launch_gap = random.between(kUnitsPerWeight / 20, kUnitsPerWeight / 4);
  script.beats.push_back({&operation, launch_gap, random.around(operation.weight * kUnitsPerWeight, 12)});
}

// Repeats the layer for `count` beats. The last is always the layer's collective, so the ranks meet.
void add_pass(Script& script, std::span<const Operation> layer, int count, Random& random) {
  for (int i = 0; i < std::max(count - 1, 1); ++i) {
    add_beat(script, layer[static_cast<std::size_t>(i) % layer.size()], random);
  }
  add_beat(script, layer.back(), random);
}

Nanos total_length(std::span<const Beat> beats) {
  Nanos total = 0;
  for (const Beat& beat : beats) total += beat.idle_before + beat.length;
  return total;
}

void add_micro_batch(Script& script, int number, int kernels, bool backward, Random& random) {
  const std::size_t first = script.beats.size();
  add_beat(script, kLoadBatch, random);
  add_pass(script, kForwardLayer, backward ? kernels / 2 : kernels - 1, random);
  if (backward) add_pass(script, kBackwardLayer, kernels / 2, random);
  // The device waits while the host pads and loads the batch.
  const Nanos length = total_length(std::span(script.beats).subspan(first));
  script.beats[first].idle_before = random.around(length / 25, 40);
  script.beats[first].length = random.around(length / 40, 20);
  script.sections.push_back({fmt::format("micro_batch{}", number), first, script.beats.size() - 1});
}

Script stretched(Script script, Nanos duration) {
  const Nanos total = total_length(script.beats);
  const auto stretch = [&](Nanos units) {
    return units * (duration / total) + units * (duration % total) / total;
  };
  for (Beat& beat : script.beats) {
    beat.idle_before = stretch(beat.idle_before);
    beat.length = stretch(beat.length);
  }
  return script;
}

}  // namespace

Script inference_script(int kernels, Nanos duration, Random& random) {
  Script script;
  const int micro_batches = std::clamp(kernels / 30, 1, 3);
  for (int i = 0; i < micro_batches; ++i) add_micro_batch(script, i, kernels / micro_batches, false, random);
  return stretched(std::move(script), duration);
}

Script update_script(int kernels, Nanos duration, Random& random) {
  Script script;
  const int batches = std::clamp(kernels / 60, 1, 2);  // mini-batches, and micro-batches in each
  for (int mini = 0; mini < batches; ++mini) {
    const std::size_t first = script.beats.size();
    for (int i = 0; i < batches; ++i) add_micro_batch(script, i, kernels / (batches * batches), true, random);
    add_beat(script, kAdam, random);
    add_beat(script, kAllReduce, random);
    script.sections.push_back({fmt::format("mini_batch{}", mini), first, script.beats.size() - 1});
  }
  return stretched(std::move(script), duration);
}

Script rollout_script(int kernels, Nanos duration, bool tensor_parallel, Random& random) {
  Script script;
  add_beat(script, kLoadBatch, random);
  const int tokens = std::max(kernels / static_cast<int>(kDecodeStep.size()), 1);
  for (int token = 0; token < tokens; ++token) {
    const std::size_t first = script.beats.size();
    for (const Operation& operation : kDecodeStep) {
      if (tensor_parallel || !operation.is_comm()) add_beat(script, operation, random);
    }
    // As sequences finish the batch drains, and the device waits ever longer for the scheduler.
    const Nanos drained_pct = Nanos{100} * token / tokens;
    script.beats[first].idle_before =
        random.around(kUnitsPerWeight * (2 + drained_pct * drained_pct / 300), 15);
  }
  return stretched(std::move(script), duration);
}

}  // namespace rlinsight::demo
