#pragma once

#include <string>
#include <vector>

#include "rlinsight/trace/trace.h"
#include "timeline.h"

namespace rlinsight {

// A stretch of work in a rollout capture, between pauses in which training may have run.
struct Burst {
  Interval time;
  DeviceFigures figures;
  std::vector<KernelTotal> kernels;
  OperatorSums work;
  IdleParts idle;
  IdleParts idle_before;  // since the previous burst
};

// What the timeline keeps of a capture once its Trace is freed. Times are still the capture's own.
struct Digest {
  Capture capture;
  std::vector<Span> spans;  // without stage, capture, worker and final step, which depend on the whole run
  std::vector<OutsideWork> outside_work;
  std::vector<Burst> bursts;       // only if its one span is a whole capture of rollout
  std::vector<std::string> names;  // the name table of its spans and detail
  std::vector<ShapeKind> shapes;
  Clock clock = Clock::Wall;
  Nanos base = 0;
  Nanos base_period = 0;  // these two as in its TraceFormat
  bool has_step_ranges = false;
  std::string identity;

  [[nodiscard]] Interval time() const {
    Extent extent;
    for (const Span& span : spans) extent.add(span.time);
    return extent.interval();
  }
};

// Visits every index into the digest's name table, so that the table can be replaced.
template <typename Visit>
void for_each_name(Digest& digest, const Visit& visit) {
  for (NameId& name : digest.capture.detail.names) visit(name);
  for (ShapeKind& shape : digest.shapes) visit(shape.name);
  const auto visit_work = [&](auto& stretch) {
    for (KernelTotal& kernel : stretch.kernels) visit(kernel.name);
    for (OperatorTotal& total : stretch.work.operators) visit(total.name);
    for (ModuleTotal& total : stretch.work.modules) visit(total.name);
  };
  for (Span& span : digest.spans) visit_work(span);
  for (Burst& burst : digest.bursts) visit_work(burst);
}

}  // namespace rlinsight
