#pragma once

#include <string>
#include <vector>

#include "rlinsight/trace/trace.h"
#include "timeline.h"

namespace rlinsight {

// What the timeline keeps of a capture once its Trace is freed. Times are still the capture's own.
struct Digest {
  Capture capture;
  std::vector<Span> spans;         // without stage, step, capture and worker, which depend on the whole run
  std::vector<std::string> names;  // the name table of its spans and detail
  Clock clock = Clock::Wall;
  Nanos base = 0;
  Nanos base_period = 0;  // these two as in its TraceFormat
  bool has_step_ranges = false;
  std::string identity;
  bool is_driver = false;
};

// Visits every index into the digest's name table, so that the table can be replaced.
template <typename Visit>
void for_each_name(Digest& digest, const Visit& visit) {
  for (NameId& name : digest.capture.detail.names) visit(name);
  for (Span& span : digest.spans) {
    for (KernelTotal& kernel : span.kernels) visit(kernel.name);
  }
}

}  // namespace rlinsight
