#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Nearly all lines of a log are of no interest. One pass finds the few words that mark the others.
namespace rlinsight::log_view {

enum class Cue : std::uint8_t {
  VerlStep,       // step:3 - timing_s/gen:30.2 - ...
  NumberedDict,   // perf 3: {'perf/rollout_time': 64.8, ...}
  JsonStep,       // {"step": 3, "data": {...}}
  TableFollows,   // Train step 3/500 done.
  StepBanner,     // ===== Step 3/100 =====
  EpochBanner,    // ===== Epoch 2/3 =====
  Bullet,         // • generation: 32.52s (48.9%)
  TimerStarted,   // Started: 'step'
  TimerFinished,  // Finished: 'generate', time cost: 28.78s
  Planned,
  Start,
  Finish,
  Synthetic,
  Frame,
  Quote,  // a prompt or a response, as verl's reward manager prints samples
  QuoteEnd,
  Harmless,  // the next traceback does not end the job
  JobFailed,
  DeviceMemory,
  HostMemory,
  CollectiveTimeout,
  Cancelled,
  Signal
};

struct CueHit {
  Cue cue = Cue::VerlStep;
  std::size_t start = 0;
  std::size_t end = 0;
};

// The first that starts at or after `from`.
std::optional<CueHit> find_cue(std::string_view line, std::size_t from);

}  // namespace rlinsight::log_view
