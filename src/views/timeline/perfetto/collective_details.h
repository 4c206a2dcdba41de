#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tracks.h"

namespace rlinsight::perfetto {

// Gives each place what the run as a whole knows about its capture's collectives.
void place_calls(const Timeline& timeline, const Communication& communication,
                 std::vector<CapturePlace>& places);

// The arguments of one capture's collectives, and the flows that join them to those of other ranks.
class CollectiveDetails {
 public:
  CollectiveDetails(const CapturePlace& place, const Trace& trace);

  // Each adds nothing unless the slice is a collective.
  void describe_kernel(DeviceOpId op, Details& details) const;
  void describe_on_host(std::int64_t thread, Interval time, Details& details) const;

 private:
  void describe(CollectiveId id, Details& details) const;
  void describe_recorded(const CollectiveCall& call, Details& details) const;

  const CapturePlace& place_;
  const Trace& trace_;
  IdTable<GroupId, std::string> ranks_;
  std::map<DeviceOpId, CollectiveId> kernels_;
  std::map<std::pair<std::int64_t, Interval>, CollectiveId> on_host_;  // by thread and time
};

}  // namespace rlinsight::perfetto
