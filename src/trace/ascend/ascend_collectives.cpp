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
  if (number >= 0 && !contains(call.name, "AicpuKernel")) {
    described.sequence = number;
    described.sequence_starts_with_capture = true;
  }
  return described;
}

void add_core_collectives(const std::vector<CoreCollective>& tasks, TraceBuilder& builder) {
  if (tasks.empty()) return;
  std::vector<Interval> times;
  for (const DeviceOp& op : builder.trace().ops) {
    if (op.kind == WorkKind::Comm) times.push_back(op.time);
  }
  const IntervalSet calls(std::move(times));
  for (const CoreCollective& task : tasks) {
    if (calls.contains(task.time.start + task.time.length() / 2)) continue;
    builder.add_op(task.time, task.name, builder.stream(task.process, task.device, task.stream),
                   WorkKind::Comm);
    if (HostRecorder* const host = builder.launches()) host->link_last_device_op(task.link);
  }
}

void read_parallel_groups(std::string_view info, CollectiveRecorder& collectives) {
  JsonScanner(info).members([&](std::string_view name, const JsonValue& fields) {
    ProcessGroup& group = collectives[collectives.group(decode_json_string(name))];
    JsonScanner(fields.raw).members([&](std::string_view key, const JsonValue& value) {
      if (key == "group_name") group.description = decode_json_string(value.raw);
      if (key == "global_ranks") group.ranks = integers_of(value.raw);
    });
    if (!group.ranks.empty()) group.size = std::ssize(group.ranks);
  });
}

// "Group group_name_3 Communication". Older exports number the lanes instead, on each rank from 0.
void HcclLanes::name_lane(const TraceEvent& thread_name) {
  const auto label = find_member(thread_name.args, "\"name\"");
  if (!label || !label->raw.starts_with("Group ") || !label->raw.ends_with(" Communication")) return;
  const std::vector<std::string_view> words = split(label->raw, ' ');
  const bool is_numbered = words[1].size() <= 3 && parse_integer(words[1]);
  if (words.size() >= 3 && !is_numbered)
    groups_[{id_number(thread_name.pid), id_number(thread_name.tid)}] = decode_json_string(words[1]);
}

void HcclLanes::describe_last_op(const TraceEvent& event) {
  calls_.push_back({collectives_.last_op(),
                    {id_number(event.pid), id_number(event.tid)},
                    std::string(event.name),
                    std::string(find_member(event.args, "\"data_type\"").value_or(JsonValue{}).raw),
                    integer_arg(event, "\"count\""),
                    integer_arg(event, "\"rank_size\"")});
}

void HcclLanes::finish() {
  for (const PendingCall& call : calls_) {
    const HcclCall named{call.name, groups_[call.lane], call.type, call.count, call.group_size};
    collectives_.describe_op(call.arrival, describe_hccl_call(named, collectives_));
  }
}

}  // namespace rlinsight
