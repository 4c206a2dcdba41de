#include "hccl_task_table.h"

#include <algorithm>
#include <string>

namespace rlinsight {
namespace {

class HcclEnum {
 public:
  HcclEnum(Database& database, std::string_view table) {
    database.scan(table, {"id", "name"}, [this](Row row) {
      if (row[0].integer) names_[*row[0].integer] = row[1].text.value_or("");
    });
  }

  std::string_view operator()(const Cell& id) const {
    const auto found = names_.find(id.integer.value_or(-1));
    return found == names_.end() ? std::string_view() : found->second;
  }

 private:
  std::map<std::int64_t, std::string> names_;
};

}  // namespace

HcclTaskTable::HcclTaskTable(Database& database, const AscendStrings& strings) {
  const HcclEnum transports(database, "ENUM_HCCL_TRANSPORT_TYPE");
  const HcclEnum links(database, "ENUM_HCCL_LINK_TYPE");
  const HcclEnum sends(database, "ENUM_HCCL_RDMA_TYPE");
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> indices;
  database.scan("COMMUNICATION_TASK_INFO",
                {"globalTaskId", "groupName", "planeId", "dstRank", "taskType", "transportType", "linkType",
                 "size", "rdmaType"},
                [&](Row row) {
                  if (!row[0].integer || !row[1].integer || !row[2].integer) return;
                  const auto [entry, is_new] = indices.try_emplace(
                      {*row[1].integer, *row[2].integer}, static_cast<std::uint32_t>(listed_.size()));
                  if (is_new) listed_.push_back({.group = *row[1].integer, .number = *row[2].integer});
                  HcclPlane& plane = listed_[entry->second].plane;
                  plane.note_rank(row[3].integer);
                  const HcclTaskKind kind = sends(row[8]) == "RDMA_SEND_PAYLOAD"
                                                ? HcclTaskKind::Payload
                                                : hccl_task_kind(strings(row[4]), transports(row[5]),
                                                                 links(row[6]), row[7].integer);
                  if (plane.keeps(kind)) untimed_.push_back({*row[0].integer, entry->second, kind});
                });
  std::ranges::stable_sort(untimed_, {}, &Untimed::id);
  for (const ListedPlane& one : listed_)
    least_sizes_[one.group] = std::max(least_sizes_[one.group], one.plane.least_group_size());
}

// A graph's task has a row in TASK for each replay.
void HcclTaskTable::time_task(std::int64_t id, std::int64_t device, const Cell& start, const Cell& end) {
  const auto task = std::ranges::lower_bound(untimed_, id, {}, &Untimed::id);
  if (task == untimed_.end() || task->id != id) return;
  const Interval time{start.integer.value_or(0), end.integer.value_or(0)};
  if (time.start <= 0 || time.start > time.end || time.end > kLatestTime) return;
  const ListedPlane& listed = listed_[task->plane];
  planes_[{device, listed.group}][listed.number].add(task->kind, time);
}

void HcclTaskTable::finish() {
  untimed_ = {};
  for (auto& [group, planes] : planes_) {
    for (auto& [number, plane] : planes) plane.finish();
  }
}

void HcclTaskTable::describe(CollectiveCall& call, Interval time, std::int64_t device,
                             std::int64_t group) const {
  if (const auto planes = planes_.find({device, group}); planes != planes_.end())
    call.transit = hccl_transit(planes->second, time, call.kind);
  if (const auto size = least_sizes_.find(group); size != least_sizes_.end())
    set_least_group_size(call, size->second);
}

}  // namespace rlinsight
