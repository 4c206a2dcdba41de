#pragma once

#include <cstdint>
#include <optional>

#include "rlinsight/base/time.h"
#include "rlinsight/trace/trace_ids.h"

// How threads and streams wait for each other. To make stream 20 wait for stream 7, a program records an
// event on 7 (an EventRecord), and has 20 wait for that event (a StreamWait). The calls are always there;
// their streams and events are absent unless the profiler recorded them.
namespace rlinsight {

// A stream of the calling process. One that only passes waits on has no ops, and so no id.
struct StreamRef {
  std::int64_t number = 0;
  std::optional<std::int64_t> device;
  OptionalId<StreamId> id;
};

struct EventRecord {
  HostOpId call{};
  std::optional<StreamRef> stream;
  std::optional<Nanos> reached;  // when the stream got to it; only Ascend says
};

// What is launched on the stream after this call starts only once the event is reached.
struct StreamWait {
  HostOpId call{};
  std::optional<StreamRef> stream;
  OptionalId<EventRecordId> event;
};

enum class HostWaitKind : std::uint8_t {
  Device,  // for all that was launched on it
  Stream,
  Event,
  Copy,  // for the copy that the call itself launches
};

// A call that blocks its thread.
struct HostWait {
  HostOpId call{};
  HostWaitKind kind = HostWaitKind::Device;
  std::optional<std::int64_t> device;
  std::optional<StreamRef> stream;
  OptionalId<EventRecordId> event;
  OptionalId<DeviceOpId> copy;
};

}  // namespace rlinsight
