#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "arrivals.h"
#include "rlinsight/trace/trace.h"

namespace rlinsight {

// Gives every kernel that communicates a row in Trace::collectives. What is known about it is spread over
// the kernel and the host calls around its launch, so each fact comes from the first that has it:
//
//   record_param_comms  |------------------------|        Arguments: group, sizes, sequence
//   nccl:all_to_all        |------------------|           Annotation: kind, and the input's shape
//   ncclGroupEnd              |------------|              Library: communicator and sizes
//   cuLaunchKernelEx             |---|
//   ncclDevKernel_SendRecv                 |==========|   its own arguments come first, and its name last
class CollectiveRecorder {
 public:
  enum class Source : std::uint8_t { Arguments, Annotation, Library };

  struct HostCall {
    std::int64_t process = 0;
    std::int64_t thread = 0;
    Interval time;
    CollectiveCall call;
    bool is_batch = false;  // the sum of several calls, which holds only if they became one kernel
  };

  explicit CollectiveRecorder(Trace& trace) : trace_(trace) {}

  // The group of this name, which is added if it is new.
  GroupId group(std::string_view name);
  GroupId unnamed_group(const std::vector<std::int64_t>& ranks);
  ProcessGroup& operator[](GroupId id) { return trace_.groups[id]; }
  // Fills the group's ranks if its size is known and they are not. `stride` is positive.
  void set_evenly_spaced_ranks(GroupId id, std::int64_t first, std::int64_t stride);

  // The arrival of the latest device op, for a parser that can describe it only later.
  [[nodiscard]] std::uint32_t last_op() const { return static_cast<std::uint32_t>(trace_.ops.size() - 1); }
  void describe_op(std::uint32_t arrival, const CollectiveCall& call) { of_ops_.emplace_back(arrival, call); }
  // A call that describes the kernels launched within it.
  void add_caller(Source source, const HostCall& caller);
  // A collective that runs on the host.
  void add_on_host(const HostCall& call) { on_host_.push_back(call); }

  void drop_clamped();
  void finish(const Arrivals<DeviceOpId>& device_ops);  // after the launches and names

 private:
  static constexpr std::int64_t kMostListedRanks = std::int64_t{1} << 22;  // of all groups together

  void add_kernels(const Arrivals<DeviceOpId>& device_ops);
  void add_host_collectives();
  void fill_group_sizes();

  Trace& trace_;
  std::map<std::string, GroupId, std::less<>> named_groups_;
  std::map<std::vector<std::int64_t>, GroupId> unnamed_groups_;
  std::int64_t listed_ranks_ = 0;
  std::vector<std::pair<std::uint32_t, CollectiveCall>> of_ops_;
  std::array<std::vector<HostCall>, 3> callers_;  // by Source
  std::vector<HostCall> on_host_;
};

}  // namespace rlinsight
