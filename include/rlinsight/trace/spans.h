// Which parts of a trace are spans. All views ask here, so that they agree on stages and steps.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/number_set.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

inline constexpr std::string_view kProfilerStep = "ProfilerStep#";
inline bool is_profiler_step(std::string_view name) { return name.starts_with(kProfilerStep); }

// vLLM puts "execute_context_1(888)_generation_0(0)" around each iteration, and SGLang "step[DECODE bs=8]".
bool is_engine_iteration(std::string_view name);

// The N of "ProfilerStep#N". Nothing for any other name.
std::optional<std::int64_t> profiler_step_in(std::string_view name);

inline bool marks_span(std::string_view range_name, const StageTable& stages) {
  return stages.is_known(range_name) || profiler_step_in(range_name);
}

// The outermost ranges with a stage's name, and NVTX's start/end ranges unless they are only a library's; by
// start. Throws Error if there are too many.
std::vector<HostRange> stage_ranges(const Trace& trace, const StageTable& stages);

enum class SpanSource : std::uint8_t { StageRange, ProfilerStep, Capture };

// A span as the host recorded it.
struct HostSpan {
  std::string role;
  SpanSource source = SpanSource::StageRange;
  Interval time;
  std::int64_t process = 0;
  std::int64_t thread = 0;
  std::string domain = "default";
  std::optional<std::int64_t> step;  // as far as the capture tells
  bool may_open_step = true;         // as in StageSpan
};

// For each process: its stage ranges, or else its ProfilerStep#N ranges, or else the whole capture. By
// start, and never empty. Throws Error if there are too many.
std::vector<HostSpan> host_spans(const Trace& trace, const StageTable& stages);

// The host's time in each step, as far as the capture alone tells. Empty if nothing in it has a step's
// number.
std::map<std::int64_t, Interval> steps_of_capture(const std::vector<HostSpan>& recorded,
                                                  const StageTable& stages);

// Whether the capture holds only some mini-batches of its stage, as with the `schedule` of verl's profiler.
bool has_some_mini_batches(const Trace& trace, const std::vector<HostSpan>& spans);

// What input.rank_list and a view's step and role keys keep.
struct SpanFilter {
  NumberSet ranks;
  NumberSet steps;
  std::vector<std::string> roles;  // roles or stages; none means all

  // Validation is in no step.
  [[nodiscard]] bool keeps_step(std::optional<std::int64_t> step) const {
    return step ? steps.contains(*step) : steps.is_all();
  }
};

}  // namespace rlinsight
