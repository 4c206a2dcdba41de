#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rlinsight/base/diagnostics.h"
#include "rlinsight/base/interval_set.h"
#include "rlinsight/base/name_pool.h"
#include "rlinsight/base/time.h"
#include "rlinsight/trace/allocator.h"
#include "rlinsight/trace/arguments.h"
#include "rlinsight/trace/collective.h"
#include "rlinsight/trace/shape.h"
#include "rlinsight/trace/side_table.h"
#include "rlinsight/trace/trace_ids.h"
#include "rlinsight/trace/wait.h"

// The event model that every parser fills: tables that refer to each other by id. A trace is sorted
// once, when its parser finishes, and from then on is only read. Times are the capture's own; `Trace::base`
// makes them epoch.
namespace rlinsight {

enum class WorkKind : std::uint8_t { Compute = 0, Comm = 1, Copy = 2, Annotation = 3 };

// What a profile says about the process that wrote it.
struct CaptureOrigin {
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> world_size;
  std::optional<std::int64_t> replica;
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> pipeline_stage;
  std::optional<std::int64_t> pid;
  std::string host;
  std::string group;                      // tells apart processes that share a rank number: "critic", "DP-1"
  bool names_step = false;                // `step` is from its own name, and not from a folder's
  bool synthetic = false;                 // written by the demo generator
  bool is_window = false;                 // verl's schedule chose some mini-batches for it
  bool is_engine = false;                 // it is named as vLLM or SGLang name their traces
  std::vector<std::string> merged_ranks;  // of SGLang's merged trace, by process: "TP00-PP01"
};

// September 2001. Relative times are always far below it, and wall-clock times above.
inline constexpr Nanos kEarliestWallClock = 1'000'000'000 * kSecond;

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

struct DeviceName {
  std::int64_t process = 0;
  std::int64_t device = 0;
  std::string name;  // "NVIDIA H100 80GB HBM3"
};

struct DeviceOp {
  Interval time;
  NameId name = 0;
  StreamId stream : 24 = {};
  WorkKind kind : 8 = WorkKind::Compute;
};
static_assert(sizeof(DeviceOp) == 24, "a capture can have tens of millions; rare facts go in side tables");

// An annotation, MSTX range or NVTX range. "ProfilerStep#N" is one in every format.
struct HostRange {
  Interval time;
  NameId name = 0;
  NameId domain = 0;
  std::int64_t process = 0;
  std::int64_t thread = 0;
  bool always_span = false;  // an NVTX start/end range is a span whatever its name
};

// When a device computed and communicated, by Ascend's own Overlap Analysis. It is used instead of the unions
// of that device's kernels.
struct VendorActivity {
  std::int64_t device = 0;
  IntervalSet compute;
  IntervalSet comm;
  Extent window;
};

// The same as the file lists it, where intervals can overlap.
struct VendorRows {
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

// The name of a host op in a capture that has too many.
inline constexpr std::string_view kNameLeftOut = "(name left out)";

struct HostOp {
  Interval time;
  NameId name = 0;
  ThreadId thread : 24 = {};
  HostOpKind kind : 8 = HostOpKind::Operator;
};

// torch_npu launches from a thread of its own. The way from a kernel to its operator is: its launch, the
// "Dequeue@..." around that, the "Enqueue" that fed it, and that one's parents.
struct QueuedCall {
  HostOpId enqueue{};
  HostOpId dequeue{};
};

// Autograd gives an operator, and the node that later differentiates it, the same number.
struct SequenceNumber {
  HostOpId op{};
  std::int64_t number = 0;
};

struct CounterSample {
  Nanos time = 0;
  std::int64_t bytes = 0;
};

struct MemoryCounter {
  std::string name;                    // "GPU 0 allocated", "NPU reserved"
  std::vector<CounterSample> samples;  // by time
};

// The Python stack that the profiler recorded with one call of an operator.
struct OperatorStack {
  Interval time;
  NameId op = 0;
  NameId stack = 0;  // frames separated by ';', the innermost first
};

// The events in the order in which the file lists them, for an export that keeps to it.
struct FileOrder {
  std::vector<DeviceOpId> ops;
  std::vector<RangeId> ranges;
  std::vector<HostOpId> host_ops;
  std::vector<VendorRows> vendor;  // only of a capture without device ops
};

struct Trace {
  CaptureOrigin origin;
  std::string role;   // of the whole capture, for when no range is a span
  Extent extent;      // of that one span
  Extent job_extent;  // the same without the profiler's own start and stop
  Clock clock = Clock::Wall;
  Nanos base = 0;
  std::string identity;  // equal for two exports of one capture; empty where the format gives no proof

  std::vector<std::string> names;  // by NameId
  IdTable<StreamId, DeviceStream> streams;
  IdTable<DeviceOpId, DeviceOp> ops;   // by start, then end
  IdTable<RangeId, HostRange> ranges;  // by start; a range comes before those that it encloses
  std::vector<VendorActivity> vendor;
  bool has_device_memory_events = false;  // so TraceNeeds::allocator would find something
  Diagnostics diagnostics;

  // The rest is empty unless the member of TraceNeeds that is named above it asks for it.

  // host_ops; `launches` alone fills these three with runtime calls and torch_npu's queue
  IdTable<ThreadId, HostThread> threads;  // all that have an op or a range, by process and thread
  // By thread, then start; a caller comes before its calls. Those of one thread may partly overlap.
  IdTable<HostOpId, HostOp> host_ops;
  IdTable<HostOpId, OptionalId<HostOpId>> parents;  // the innermost op of its thread that encloses it

  // launches: the host call that started each device op. The kernels of a graph share one. It is empty
  // only if there are no host ops.
  SideTable<DeviceOpId, HostOpId> launches;
  std::vector<QueuedCall> queued_calls;  // by dequeue

  // waits: each in order of its call's id
  IdTable<EventRecordId, EventRecord> event_records;
  IdTable<StreamWaitId, StreamWait> stream_waits;
  IdTable<HostWaitId, HostWait> host_waits;

  // collectives
  IdTable<GroupId, ProcessGroup> groups;  // those that are named anywhere, used or not
  // By start, then end. One for each op of kind Comm, each other op that has a collective's arguments, and
  // each of gloo's calls.
  IdTable<CollectiveId, Collective> collectives;

  // shapes
  IdTable<ShapeId, Shape> shapes;
  SideTable<HostOpId, ShapeId> host_op_shapes;
  SideTable<DeviceOpId, ShapeId> device_op_shapes;  // of Ascend's kernels
  SideTable<RangeId, ShapeId> range_shapes;         // of Nsight, where operators are ranges
  std::vector<SequenceNumber> sequence_numbers;     // by op; only of torch's traces with stacks

  // devices
  std::vector<DeviceName> devices;

  // counters
  std::vector<MemoryCounter> counters;

  // allocator
  AllocatorLog allocator;

  // operator_stacks: in the order of the file
  std::vector<OperatorStack> operator_stacks;

  // file_order
  FileOrder file_order;

  // arguments
  IdTable<ArgumentsId, ArgumentList> arguments;
  SideTable<HostOpId, ArgumentsId> host_op_arguments;
  SideTable<DeviceOpId, ArgumentsId> device_op_arguments;
};

// The thread with these numbers, as a range has them.
OptionalId<ThreadId> find_thread(const Trace& trace, std::int64_t process, std::int64_t thread);

// Puts the ops, ranges and host ops in their order, and finds the parents. A parser has done so already; this
// is for a trace made by hand, in which nothing refers to an event yet. Returns the ids of the events in
// their earlier order, those of the device ops only on request.
FileOrder sort_events(Trace& trace, bool number_device_ops = false);

}  // namespace rlinsight
