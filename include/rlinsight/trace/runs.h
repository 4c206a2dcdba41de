// A job that is started again writes into the same folder. This tells its runs apart.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rlinsight/base/spare_threads.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight {

struct CaptureSketch {
  std::string file;
  CaptureOrigin origin;
  std::optional<Interval> time;    // none without a wall clock, and then it is of every run
  std::vector<std::string> roles;  // sorted, each once
  std::optional<std::int64_t> first_step;
  std::optional<std::int64_t> last_step;
};

// `spans` have a role and a step, and are by start.
template <typename Spans>
CaptureSketch sketch_of(std::string file, CaptureOrigin origin, std::optional<Interval> time,
                        const Spans& spans) {
  CaptureSketch sketch{std::move(file), std::move(origin), time};
  std::set<std::string_view> roles;
  for (const auto& span : spans) {
    roles.insert(span.role);
    if (!sketch.first_step) sketch.first_step = span.step;
    if (span.step) sketch.last_step = span.step;
  }
  sketch.roles = {roles.begin(), roles.end()};
  return sketch;
}

// The files that are not of the `wanted` run, counted from 1 for the oldest, or else of the newest. Their
// diagnostics give way to one that names the runs. Throws Error if there is no such run.
std::set<std::string> files_of_other_runs(const std::vector<CaptureSketch>& captures,
                                          std::optional<std::int64_t> wanted, const StageTable& stages,
                                          Diagnostics& diagnostics);

// Each time a process opens the profiler, ProfilerStep counts from the start. For each capture of one run,
// this is what to add to its steps so that they go on.
std::vector<std::int64_t> step_offsets(const std::vector<CaptureSketch>& captures);

// Applies both to a view's captures, which have `spans`. `sketch` gives the CaptureSketch of one.
template <typename Capture, typename Sketch>
void keep_one_run(std::vector<Capture>& captures, const Sketch& sketch, std::optional<std::int64_t> wanted,
                  const StageTable& stages, Diagnostics& diagnostics) {
  std::vector<CaptureSketch> sketches(captures.size());
  for_each_index(captures.size(), [&](std::size_t index) { sketches[index] = sketch(captures[index]); });
  std::set<std::string> others;
  std::vector<std::int64_t> offsets;
  run_together({[&] { others = files_of_other_runs(sketches, wanted, stages, diagnostics); },
                [&] { offsets = step_offsets(sketches); }});
  if (!others.empty()) {
    std::erase_if(captures, [&](const Capture& one) { return others.contains(sketch(one).file); });
    std::erase_if(sketches, [&](const CaptureSketch& one) { return others.contains(one.file); });
    offsets = step_offsets(sketches);
  }
  for_each_index(captures.size(), [&](std::size_t index) {
    for (auto& span : captures[index].spans) {
      if (span.step) *span.step += offsets[index];
    }
  });
}

}  // namespace rlinsight
