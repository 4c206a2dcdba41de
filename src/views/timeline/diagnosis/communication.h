#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/time.h"
#include "rlinsight/trace/collective.h"

// What the matched collectives of a run show. Stages, workers and captures are indices into the Timeline.
namespace rlinsight {

// What a process group is for.
enum class GroupRole : std::uint8_t { Unknown, Tensor, Pipeline, Data, Expert, Context };

// The calls of one stage, group, kind and size.
struct CollectiveRow {
  std::optional<std::uint32_t> stage;  // none between stages
  CollectiveKind kind = CollectiveKind::Unknown;
  std::string group;  // its recorded name, if any
  GroupRole role = GroupRole::Unknown;
  std::vector<std::uint32_t> workers;  // the profiled members, sorted
  std::optional<std::int64_t> group_size;
  std::int64_t least_group_size = 0;  // the same, or what HCCL's tasks show of it
  bool is_matched = false;            // else each call was seen on one rank only, and has no wait
  bool is_whole = false;  // all members were profiled; else `transfer` includes waiting for the others
  bool on_host = false;   // gloo's

  std::uint64_t calls = 0;
  std::uint64_t sizes = 1;            // a row can stand for many similar sizes
  std::optional<std::int64_t> bytes;  // of one call; then their mean
  std::optional<std::int64_t> total_bytes;
  Nanos transfer = 0;            // summed over calls
  Nanos wait = 0;                // summed over calls and ranks
  Nanos duration = 0;            // likewise
  Nanos hidden = 0;              // the part of `duration` with compute beside it
  std::optional<Nanos> transit;  // the part of `transfer` in which HCCL's tasks moved data
  std::optional<double> bus_gbps;
  std::optional<std::uint32_t> most_often_last;  // a worker
  std::uint64_t times_last = 0;
};

struct MatchedCall {
  Nanos transfer = 0;
  std::uint32_t last = 0;  // a worker
  std::uint32_t members = 0;
};

// One call on all its profiled ranks, with times as the chart has them.
struct ShownCall {
  struct Part {
    std::uint32_t worker = 0;
    Interval time;
  };

  std::uint32_t row = 0;
  std::optional<std::int64_t> step;
  Nanos transfer = 0;
  std::uint32_t last = 0;   // a worker
  std::vector<Part> parts;  // by worker
};

struct WorkerWaiting {
  std::uint32_t worker = 0;
  std::uint64_t calls = 0;  // matched ones
  std::uint64_t last = 0;
  Nanos wait = 0;
  Nanos exposed_wait = 0;  // with no compute beside it
  Nanos caused = 0;        // the exposed waiting of all ranks that has its origin here
};

// `waiter` waited in calls at which `last` was last.
struct WaitingPair {
  std::uint32_t waiter = 0;
  std::uint32_t last = 0;
  std::uint64_t calls = 0;
  Nanos wait = 0;
};

// How many ranks share each kind of parallelism; none where the captures do not tell.
struct ParallelSizes {
  std::optional<std::int64_t> tensor;
  std::optional<std::int64_t> pipeline;
  std::optional<std::int64_t> data;
  std::optional<std::int64_t> expert;
  std::optional<std::int64_t> context;
};

struct Communication {
  static constexpr std::uint32_t kUnmatched = 0xFFFFFFFF;

  std::vector<MatchedCall> matched;
  std::uint64_t unmatched = 0;
  std::uint64_t partial = 0;  // matched calls with members that were not profiled
  Nanos transfer = 0;         // of the matched calls
  Nanos duration = 0;         // of all calls on all ranks
  Nanos hidden = 0;           // the part of that with compute beside it

  std::vector<CollectiveRow> rows;     // costliest first, by transfer and wait
  std::vector<ShownCall> shown;        // by row; of each row, the few with the longest wait, longest first
  std::vector<WorkerWaiting> workers;  // those with a matched call
  std::vector<WaitingPair> pairs;      // by waiter, then last
  // By capture, then by the CollectiveId of its Trace: an index into `matched`, or kUnmatched. The list of a
  // capture can be shorter than its table.
  std::vector<std::vector<std::uint32_t>> call_of;

  ParallelSizes sizes;
  // By worker: equal for ranks of one pipeline stage, and in their order; none without a pipeline.
  std::vector<std::optional<std::uint32_t>> pipeline_stages;
};

// "all_reduce", "send_receive"; "unknown".
std::string_view collective_kind_name(CollectiveKind kind);
// "tensor", "data"; empty if unknown.
std::string_view group_role_name(GroupRole role);

}  // namespace rlinsight
