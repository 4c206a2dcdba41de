#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "../trace_builder.h"
#include "hccl_tasks.h"

namespace rlinsight {

// One of HCCL's calls, as both exports have it.
struct HcclCall {
  std::string_view name;   // "hcom_allReduce__586_0_1"
  std::string_view group;  // the communicator's name; empty or "N/A" if unknown
  std::string_view type;   // "FP32"
  std::optional<std::int64_t> count;
  std::optional<std::int64_t> group_size;
};

CollectiveCall describe_hccl_call(const HcclCall& call, CollectiveRecorder& collectives);

// The value of parallel_group_info, whose keys are the communicators' names.
void read_parallel_groups(std::string_view info, CollectiveRecorder& collectives);

// In trace_view.json, only the name of a call's lane tells its communicator, and that can come last.
class HcclLanes {
 public:
  using Lane = std::pair<std::int64_t, std::int64_t>;  // pid and tid

  struct PendingCall {
    std::uint32_t arrival = 0;
    Interval time;
    Lane lane;
    std::string name;
    std::string type;
    std::optional<std::int64_t> count;
    std::optional<std::int64_t> group_size;
  };

  explicit HcclLanes(CollectiveRecorder& collectives) : collectives_(collectives) {}

  static PendingCall pending(const TraceEvent& event, Interval time);

  void name_lane(const TraceEvent& thread_name);
  void describe_last_op(PendingCall call);
  void add_task(const TraceEvent& event, Interval time);
  void finish();

 private:
  using Communicator = std::pair<std::int64_t, std::string>;  // pid and group

  static Lane lane_of(const TraceEvent& event) { return {id_number(event.pid), id_number(event.tid)}; }
  std::map<Communicator, HcclPlanes> planes_by_group();

  CollectiveRecorder& collectives_;
  std::map<Lane, std::string> groups_;  // of the lanes of calls; empty if unknown
  std::map<Lane, HcclPlane> planes_;
  std::vector<PendingCall> calls_;
};

}  // namespace rlinsight
