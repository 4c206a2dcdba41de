#pragma once

#include <functional>
#include <vector>

#include "diagnosis.h"

namespace rlinsight {

// What one worker did in one stage of one step.
struct WorkerRun {
  std::uint32_t worker = 0;
  const Capture* capture = nullptr;  // of its first span
  std::vector<const Span*> spans;
  Extent extent;
  TimeSplit split;
  Nanos window = 0;  // first to last device work, summed over spans
  bool has_device_data = true;
  bool whole = true;  // nothing of its captures was lost

  // A capture that is cut off does not count, since its lost kernels would seem idle time.
  [[nodiscard]] bool is_measured() const { return has_device_data && whole; }
  // Its device's work can be compared with that of others.
  [[nodiscard]] bool is_comparable() const { return whole && !capture->device_recording_stopped; }
};

// One stage in one step, on all workers; if a step has several rollouts, one of them. A driver only waits for
// the workers, so it is in `worker_runs` only if no worker ran the stage.
struct StageRun {
  std::uint32_t stage = 0;
  std::int64_t step = 0;
  bool is_rollout = false;
  std::vector<WorkerRun> worker_runs;  // by worker
  Nanos longest = 0;                   // the own time of the slowest worker, drivers included

  [[nodiscard]] Interval time() const {
    Extent extent;
    for (const WorkerRun& run : worker_runs) extent.add(run.extent.interval());
    return extent.interval();
  }
};

// By step, then stage.
std::vector<StageRun> stage_runs_of(const Timeline& timeline);

// Calls `visit` with each run. Those of one stage come in order, and different stages in parallel.
void for_each_run_by_stage(const Timeline& timeline, const std::vector<StageRun>& stage_runs,
                           const std::function<void(const StageRun&)>& visit);

void add_to(TimeSplit& sum, const TimeSplit& more);
TimeSplit divided(TimeSplit split, std::uint64_t by);

// "37%", with a decimal below 10.
std::string share_text(double share);
std::string percent_text(Nanos part, Nanos whole);

inline bool at_least(Nanos part, double share, Nanos whole) {
  return static_cast<double>(part) >= share * static_cast<double>(whole);
}

// Differences below this are not worth a finding, however large in proportion.
inline constexpr Nanos kSmallestCost = kMillisecond;

}  // namespace rlinsight
