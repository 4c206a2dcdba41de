#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rlinsight/base/diagnostics.h"
#include "rlinsight/model/name_pool.h"
#include "rlinsight/model/timeline.h"

// The event model that every timeline parser fills. Times are the capture's own; `Trace::base` makes them
// epoch.
namespace rlinsight {

enum class Clock : std::uint8_t {
  Wall,
  Boot,        // counts from the start of the host
  Unanchored,  // the file does not say where its times start
};

struct DeviceStream {
  std::int64_t process = 0;
  std::int64_t device = 0;
  std::string name;  // "stream 7"
};

struct DeviceOp {
  Interval time;
  NameId name = 0;
  std::uint32_t stream : 24 = 0;  // index into Trace::streams
  WorkKind kind : 8 = WorkKind::Compute;
};

// An annotation, MSTX range or NVTX range.
struct HostRange {
  Interval time;
  NameId name = 0;
  NameId domain = 0;
  std::int64_t process = 0;
  std::int64_t thread = 0;
  bool always_span = false;  // an NVTX start/end range is a span whatever its name
};

// Ascend's own account of a device. It takes the place of the unions of that device's kernels.
struct VendorActivity {
  std::int64_t device = 0;
  std::vector<Interval> compute;
  std::vector<Interval> comm;
  Extent window;
};

struct HostThread {
  std::int64_t process = 0;  // as in HostRange: 0 where a capture is one process (torch, Ascend)
  std::int64_t thread = 0;
  std::string name;  // empty if none was recorded
};

enum class HostOpKind : std::uint8_t {
  Operator,  // of the framework: "aten::mm"
  Python,    // a Python function: "model.py(12): forward"
  Runtime,   // a call of the CUDA or HIP runtime or driver, or of CANN
};

struct HostOp {
  Interval time;
  NameId name = 0;
  std::uint32_t thread : 24 = 0;  // index into HostEvents::threads
  HostOpKind kind : 8 = HostOpKind::Operator;
};

// The host call that started a device op. One call can start many, as a graph launch does.
struct Launch {
  std::uint32_t host_op = 0;    // index into HostEvents::ops
  std::uint32_t device_op = 0;  // index into Trace::ops, as the parser ordered them
};

struct CounterSample {
  Nanos time = 0;
  std::int64_t bytes = 0;
};

struct MemoryCounter {
  std::string name;                    // "GPU 0 allocated", "NPU reserved"
  std::vector<CounterSample> samples;  // by time
};

// What the host did besides its ranges. Empty unless ParseOptions::host_events asks for it.
struct HostEvents {
  // Every thread that has an op or a range, by process and thread.
  std::vector<HostThread> threads;
  std::vector<HostOp> ops;       // in the file's order; those of one thread may partly overlap
  std::vector<Launch> launches;  // by device op, of which each has at most one
  std::vector<MemoryCounter> memory;
};

struct Trace {
  CaptureOrigin origin;
  std::string role;  // of the whole capture, for when no range is a span
  Extent extent;     // of that one span
  Clock clock = Clock::Wall;
  Nanos base = 0;
  std::string identity;  // equal for two exports of one capture; empty where the format gives no proof

  std::vector<std::string> names;  // by NameId
  std::vector<DeviceStream> streams;
  std::vector<DeviceOp> ops;
  std::vector<HostRange> ranges;
  std::vector<VendorActivity> vendor;
  HostEvents host;
  Diagnostics diagnostics;
};

}  // namespace rlinsight
