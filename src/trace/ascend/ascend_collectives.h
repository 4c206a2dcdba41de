#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "../trace_builder.h"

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
  explicit HcclLanes(CollectiveRecorder& collectives) : collectives_(collectives) {}

  void name_lane(const TraceEvent& thread_name);
  void describe_last_op(const TraceEvent& event);
  void finish();

 private:
  using Lane = std::pair<std::int64_t, std::int64_t>;  // pid and tid

  struct PendingCall {
    std::uint32_t arrival = 0;
    Lane lane;
    std::string name;
    std::string type;
    std::optional<std::int64_t> count;
    std::optional<std::int64_t> group_size;
  };

  CollectiveRecorder& collectives_;
  std::map<Lane, std::string> groups_;
  std::vector<PendingCall> calls_;
};

}  // namespace rlinsight
