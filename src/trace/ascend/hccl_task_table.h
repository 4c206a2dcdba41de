#pragma once

#include <map>
#include <utility>
#include <vector>

#include "ascend_strings.h"
#include "hccl_tasks.h"

namespace rlinsight {

// A database's COMMUNICATION_TASK_INFO, whose times and devices are in TASK.
class HcclTaskTable {
 public:
  HcclTaskTable(Database& database, const AscendStrings& strings);

  // For each row of TASK that is no kernel.
  void time_task(std::int64_t id, std::int64_t device, const Cell& start, const Cell& end);
  void finish();

  // `group` is the string id of its name.
  void describe(CollectiveCall& call, Interval time, std::int64_t device, std::int64_t group) const;

 private:
  struct Untimed {
    std::int64_t id = 0;
    std::uint32_t plane = 0;  // index into listed_
    HcclTaskKind kind = HcclTaskKind::Other;
  };
  struct ListedPlane {
    std::int64_t group = 0;
    std::int64_t number = 0;
    HcclPlane plane;  // without tasks
  };

  std::vector<ListedPlane> listed_;
  std::vector<Untimed> untimed_;                                        // by id
  std::map<std::int64_t, std::int64_t> least_sizes_;                    // by group
  std::map<std::pair<std::int64_t, std::int64_t>, HcclPlanes> planes_;  // by device and group
};

}  // namespace rlinsight
