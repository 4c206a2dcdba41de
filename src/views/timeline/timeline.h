#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "detail.h"
#include "graph/recorded_calls.h"
#include "idle/host_causes.h"
#include "operators/peaks.h"
#include "operators/sums.h"
#include "replay/flow.h"
#include "rlinsight/base/time.h"
#include "rlinsight/trace/activity.h"
#include "rlinsight/trace/spans.h"
#include "rlinsight/trace/steps.h"

// The timeline of a run as the outputs show it. All times are epoch nanoseconds.
namespace rlinsight {

// The stage in which verl's one-step-off driver only waits for a rollout.
inline constexpr std::string_view kRolloutWait = "rollout_wait";

struct KernelTotal {
  std::uint32_t name = 0;  // index into the name table
  WorkKind kind = WorkKind::Compute;
  std::uint64_t calls = 0;
  Nanos total = 0;

  void add(const KernelTotal& more) {
    *this = {more.name, more.kind, calls + more.calls, total + more.total};
  }
};

// What a job that names no stage does within a step, by its own annotations: "forward".
struct Phase {
  std::string name;
  Interval extent;
  Nanos time = 0;
};

// One bar of the Gantt chart.
struct Span {
  std::string role;
  SpanSource source = SpanSource::StageRange;
  std::optional<std::uint32_t> stage;  // index into Timeline::stages; none for a driver's step range
  std::optional<std::int64_t> step;    // none for validation and the like
  bool may_open_step = true;           // as in StageSpan
  std::uint32_t capture = 0;           // index into Timeline::captures
  std::uint32_t worker = 0;            // index into Timeline::workers
  std::uint32_t number = 0;            // among its capture's; the parts of a rollout that was cut share one
  Pool pool = Pool::Trainer;
  Interval time;     // it lasts until the work that it launched has ended
  Interval on_host;  // its range, or its capture
  std::int64_t thread = 0;
  std::optional<std::int64_t> process;  // set only when its capture has several workers
  std::string domain = "default";

  bool has_device_data = false;  // false: its process recorded no device work, so idle time is unknown
  std::uint32_t devices = 1;     // that its process uses
  // These four are means over the process's devices.
  DeviceFigures figures;                 // of its own work
  Nanos idle_time = 0;                   // no span's work ran, and the profiler would have recorded any
  Nanos host_wait = 0;                   // the part of that before the launch of the next op
  Nanos queued = 0;                      // the part of `idle_time` after the start of that launch
  Nanos host_comm = 0;                   // in gloo's collectives
  std::vector<HostCause> host_causes;    // of `host_wait`, the largest first
  std::vector<HostCause> causes_before;  // the same for the time since its worker's previous span
  std::vector<IdleGap> longest_gaps;     // a few, the longest first
  Interval in_job;                       // `time` without the profiler's own start and stop
  Interval recorded;                     // the part of that in which no work means that the devices idled
  Nanos lead_in = 0;  // its first op waits so long for work that belongs to no span before it
  std::vector<ActivityShare> activity;  // equal slices of `time`; empty without device data
  std::uint32_t activity_group = 0;     // its Activity lanes in the capture's detail
  std::vector<KernelTotal> kernels;
  OperatorSums work;
  Nanos host_time = 0;         // by the clock of RecordedCall::host_before
  Nanos host_time_before = 0;  // since its previous span
  std::uint64_t sends = 0;     // and receives
  CollectiveKind first_send = CollectiveKind::SendReceive;
  Nanos work_before_sends = 0;  // its compute before the first of them
  std::vector<Phase> phases;    // in order of first start

  [[nodiscard]] Nanos in_profiler() const { return time.length() - in_job.length(); }
  [[nodiscard]] Nanos unrecorded() const { return in_job.length() - recorded.length(); }
  // What it would take in any other step, and without a profiler.
  [[nodiscard]] Interval own_time() const {
    return {std::min(std::max(in_job.start, time.start + lead_in), in_job.end), in_job.end};
  }
  [[nodiscard]] std::optional<Nanos> idle() const {
    return has_device_data ? std::optional(idle_time) : std::nullopt;
  }
};

// A stretch of device work that no span launched, such as the forward pass of verl's critic.
struct OutsideWork {
  Interval time;
  Nanos busy = 0;
  std::optional<std::int64_t> process;  // as in Span
  std::uint32_t worker = 0;
};

struct DeviceRow {
  std::int64_t device = 0;
  DeviceFigures figures;
  std::optional<Nanos> host_wait;  // none without launches
  std::string name;                // empty if none was recorded
};

// One profiler file or *_ascend_pt folder.
struct Capture {
  std::string file;    // relative to input.path
  std::string format;  // the parser's name
  CaptureOrigin origin;
  std::vector<DeviceRow> devices;  // those that did work
  Detail detail;
  CaptureCalls calls;
  std::vector<replay::Flow> flows;  // one for each process; none in a baseline
  std::optional<std::uint32_t>
      peaks;                   // index into Timeline::peaks; none unless its devices are of one known kind
  Nanos clock_shift = 0;       // added to the times in its file, it gives the timeline's
  bool has_wall_clock = true;  // its own, or one that it borrowed
  bool incomplete = false;     // some of it was lost
  bool unclosed = false;       // its writer stopped between two events, so more may be missing
  bool has_some_mini_batches = false;  // and not all of its stage
  bool device_recording_stopped = false;
  bool traces_python = false;  // as with_stack does
};

struct Stage {
  std::string name;
  bool is_known = false;                       // to the stage table
  SpanSource source = SpanSource::StageRange;  // the best of its spans'
  bool has_some_mini_batches = false;
  std::uint32_t color = 0;  // a slot of the palette; verl's main stages have the same one in every run
  std::uint64_t spans = 0;
  Nanos wall = 0;  // the union of its spans on all ranks
  Nanos p50 = 0;
  Nanos p90 = 0;
  Nanos max = 0;

  // Then it is only called after a file or folder, and stands for all that the job does.
  [[nodiscard]] bool is_unnamed() const { return !is_known && source != SpanSource::StageRange; }
};

struct StepStage {
  std::uint32_t stage = 0;
  Interval extent;
  Nanos wall = 0;
  // The part of `wall` for which the step waited. Where stages overlap, no moment counts twice.
  Nanos attributed = 0;
};

struct Step {
  std::int64_t number = 0;
  // The driver's range, or else first start to last end; on the wall clock if any span has one.
  Interval time;
  std::vector<StepStage> stages;  // in order of first start
  Nanos unattributed = 0;         // no stage running anywhere
  // Only stages of other steps were running. This, `unattributed` and the stages' `attributed` add up to
  // `time`.
  Nanos other_steps = 0;
  Nanos outside_work = 0;  // the part of `unattributed` in which some device works

  // In a plain job, of the mean worker.
  Nanos in_spans = 0;
  Nanos own_time = 0;  // as in Span
  std::vector<Phase> phases;
};

struct Timeline {
  std::string title;  // the name of the input folder
  Interval time;      // its start is the origin
  bool synthetic = false;
  std::vector<Capture> captures;             // by file
  std::vector<Worker> workers;               // drivers, replicas, training ranks
  std::vector<Stage> stages;                 // in order of first start
  bool is_filtered = false;                  // some spans do not pass the filters of steps and roles
  std::vector<std::string> filtered_stages;  // the run has them, but no span passes the filters
  std::vector<Step> steps;                   // by number
  std::vector<Span> spans;                   // by start; the spans of one worker can nest or overlap
  std::vector<OutsideWork> outside_work;
  std::vector<std::string> names;  // of kernels, annotations, operators and modules; sorted
  std::vector<ShapeKind> shapes;   // in no order
  std::vector<DevicePeaks> peaks;
  // Where only some captures have a wall clock, their extent. `time` then spans unrelated clocks.
  std::optional<Interval> wall_clock_time;
  std::shared_ptr<ScratchMemory> scratch;  // for the tables that grow with collectives and ranks; may be null

  // Null for a span between steps.
  [[nodiscard]] const Step* step_of(const Span& span) const {
    return span.step ? &*std::ranges::lower_bound(steps, *span.step, {}, &Step::number) : nullptr;
  }

  // The largest that a trainer's capture gives, or without one, any capture.
  [[nodiscard]] std::optional<std::int64_t> world_size() const {
    std::pair<bool, std::optional<std::int64_t>> largest;
    for (const Capture& capture : captures) {
      const CaptureOrigin& origin = capture.origin;
      if (origin.world_size)
        largest = std::max(largest, std::pair(!origin.replica && !origin.is_engine, origin.world_size));
    }
    return largest.second;
  }

  // A job that names no stage, such as most outside RL.
  [[nodiscard]] bool is_plain() const { return stages.size() == 1 && stages.front().is_unnamed(); }

  // A worker's profiler may stop long after the step of the others, which name their stages, has ended.
  [[nodiscard]] Interval time_in_step(const Span& span) const {
    return span.stage && stages[*span.stage].is_unnamed() && !is_plain() ? span.in_job : span.time;
  }

  // How long the run took, as far as one clock can tell.
  [[nodiscard]] Interval run_time() const { return wall_clock_time.value_or(time); }
};

}  // namespace rlinsight
