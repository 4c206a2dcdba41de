#include "ascend_collectives.h"

#include "../collective_kinds.h"
#include "../json_lists.h"
#include "ascend.h"
#include "rlinsight/base/text.h"

namespace rlinsight {

// The name ends in the last three digits of a hash of the communicator, the call's number in it, and an
// iteration. The number is -1 for a call from before the capture's start.
CollectiveCall describe_hccl_call(const HcclCall& call, CollectiveRecorder& collectives) {
  CollectiveCall described{.kind = kind_of_call(call.name), .type = data_type_named(call.type)};
  set_size_per_rank(described, size_in_bytes(call.count, described.type));
  // "Unknown" is -1, or its unsigned form.
  if (call.group_size > 0 && call.group_size < 0xFFFFFFFF) described.group_size = call.group_size;

  std::string_view group = call.group == "N/A" ? "" : call.group;
  const std::vector<std::string_view> words = split(call.name, '_');
  const auto number = words.size() >= 5 ? parse_integer(words[words.size() - 2]) : std::nullopt;
  if (number && group.empty() && words[words.size() - 3] != "N/A") group = words[words.size() - 3];
  if (!group.empty()) described.group = collectives.group(valid_utf8(group));
  // The kernels that run a call on the AI CPU are counted apart, and would repeat the calls' numbers.
  if (number >= 0 && !is_aicpu_call(call.name)) {
    described.sequence = number;
    described.sequence_starts_with_capture = true;
  }
  return described;
}

void add_core_collectives(const std::vector<CoreCollective>& tasks, TraceBuilder& builder,
                          const std::function<void(std::size_t)>& added) {
  if (tasks.empty()) return;
  std::vector<Interval> times;
  for (const DeviceOp& op : builder.trace().ops) {
    if (op.kind == WorkKind::Comm) times.push_back(op.time);
  }
  const IntervalSet calls(std::move(times));
  for (const CoreCollective& task : tasks) {
    if (is_work_of(calls, task.time)) continue;
    builder.add_op(task.time, task.name, builder.stream(task.process, task.device, task.stream),
                   WorkKind::Comm);
    if (HostRecorder* const host = builder.launches()) host->link_last_device_op(task.link);
    if (added) added(static_cast<std::size_t>(&task - tasks.data()));
  }
}

void read_parallel_groups(std::string_view info, CollectiveRecorder& collectives) {
  JsonScanner(info).members([&](std::string_view name, const JsonValue& fields) {
    ProcessGroup& group = collectives[collectives.group(decode_json_string(name))];
    JsonScanner(fields.raw).members([&](std::string_view key, const JsonValue& value) {
      if (key == "group_name") group.description = decode_json_string(value.raw);
      if (key == "global_ranks") group.ranks = RankList(integers_of(value.raw));
    });
    if (!group.ranks.empty()) group.size = group.ranks.size();
  });
}

// "Group group_name_3 Communication". Older exports number the lanes instead, on each rank from 0.
void HcclLanes::name_lane(const TraceEvent& thread_name) {
  const auto label = find_member(thread_name.args, "\"name\"");
  if (!label || !label->raw.ends_with("Communication")) return;
  const std::vector<std::string_view> words = split(label->raw, ' ');
  const bool is_group = words.size() >= 3 && words[0] == "Group";
  if (is_group || words.size() == 1)
    groups_[lane_of(thread_name)] = is_group ? decode_json_string(words[1]) : "";
}

HcclLanes::PendingCall HcclLanes::pending(const TraceEvent& event, Interval time) {
  return {.time = time,
          .lane = lane_of(event),
          .name = std::string(event.name),
          .type = std::string(find_member(event.args, "\"data_type\"").value_or(JsonValue{}).raw),
          .count = integer_arg(event, "\"count\""),
          .group_size = integer_arg(event, "\"rank_size\"")};
}

void HcclLanes::describe_last_op(PendingCall call) {
  call.arrival = collectives_.last_op();
  calls_.push_back(std::move(call));
}

void HcclLanes::add_task(const TraceEvent& event, Interval time) {
  const auto text = [&](std::string_view key) {
    return find_member(event.args, key).value_or(JsonValue{}).raw;
  };
  HcclPlane& plane = planes_[lane_of(event)];
  plane.note_rank(integer_arg(event, "\"dst rank\""));
  const HcclTaskKind kind = event.name.starts_with("Notify")
                                ? HcclTaskKind::Other
                                : hccl_task_kind(event.name, text("\"transport type\""),
                                                 text("\"link type\""), integer_arg(event, "\"size(Byte)\""));
  if (plane.keeps(kind)) plane.add(kind, time);
}

// A group's planes follow its lane. The AI CPU's tasks follow a second lane of the same group.
std::map<HcclLanes::Communicator, HcclPlanes> HcclLanes::planes_by_group() {
  std::map<Communicator, HcclPlanes> by_group;
  for (auto& [lane, plane] : planes_) {
    const auto next = groups_.upper_bound(lane);
    if (next == groups_.begin()) continue;
    const auto& [above, group] = *std::prev(next);
    if (above.first != lane.first || group.empty()) continue;
    plane.finish();
    by_group[{lane.first, group}][lane.second] = std::move(plane);
  }
  return by_group;
}

void HcclLanes::finish() {
  for (const PendingCall& call : calls_) groups_.try_emplace(call.lane);
  std::map<Communicator, HcclPlanes> planes = planes_by_group();
  for (const PendingCall& call : calls_) {
    const std::string& group = groups_[call.lane];
    const bool is_numbered = group.size() <= 3 && parse_integer(group);
    CollectiveCall described = describe_hccl_call(
        {call.name, is_numbered ? std::string_view() : group, call.type, call.count, call.group_size},
        collectives_);
    const HcclPlanes& own = planes[{call.lane.first, group}];
    described.transit = hccl_transit(own, call.time, described.kind);
    for (const auto& [number, plane] : own) set_least_group_size(described, plane.least_group_size());
    collectives_.describe_op(call.arrival, described);
  }
}

}  // namespace rlinsight
