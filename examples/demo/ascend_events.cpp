#include "ascend_events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "simulator/events.h"

namespace rlinsight::demo {
namespace {

std::string acl_name(std::string_view cuda) {
  if (cuda == "cudaEventRecord") return "aclrtRecordEvent";
  if (cuda == "cudaStreamWaitEvent") return "aclrtStreamWaitEvent";
  return cuda == "cudaMemcpyAsync" ? "aclrtMemcpyAsync" : "aclrtSynchronizeStream";
}

}  // namespace

std::vector<AscendCall> ascend_calls(const Profile& profile, const sim::Action& action, std::int64_t id) {
  using Event = sim::HostEventKind;
  constexpr int kQueueThread = 500'000;  // after the main one
  const int main = profile.pid;
  std::vector<AscendCall> calls;
  for (const auto& [kind, name, time, order] : sim::HostEvents(action)) {
    const std::int64_t connection = sim::launch_correlation(id) + order;
    if (kind == Event::Function) calls.push_back({AscendCallKind::Python, std::string(name), time, main});
    if (kind == Event::Operator && action.operation->launches())
      calls.push_back({AscendCallKind::Operator, std::string(name), time, main});
    if (kind == Event::Runtime || (kind == Event::Launch && action.operation->is_copy())) {
      calls.push_back({AscendCallKind::Acl, acl_name(name), time, main, connection});
    } else if (kind == Event::Launch) {
      const std::string_view task = action.operation->ascend;
      const std::string_view api = action.operation->is_comm() ? "Hccl" : task.substr(0, task.find('_'));
      // A full queue holds up the caller, so the entry is handed over at the end.
      const Nanos part = action.host_cost / 32;
      calls.push_back({AscendCallKind::Enqueue,
                       fmt::format("Enqueue@{}", api),
                       {time.start, time.end - 5 * part},
                       main,
                       connection});
      calls.push_back({AscendCallKind::Dequeue,
                       fmt::format("Dequeue@{}", api),
                       {time.end - 4 * part, time.end},
                       main + kQueueThread,
                       connection});
      calls.push_back({AscendCallKind::Node,
                       "launch",
                       {time.end - 3 * part, time.end - part},
                       main + kQueueThread,
                       connection});
    }
  }
  return calls;
}

AscendOperands ascend_operands(const sim::Action& action, std::string_view type) {
  AscendOperands operands;
  for (const auto& dims : sim::operands_of(action)) {
    const std::string_view separator = operands.dims.empty() ? "" : ";";
    operands.dims += fmt::format("{}{}", separator, fmt::join(dims, ","));
    operands.types.append(separator).append(type);
  }
  return operands;
}

HcclOp HcclCounter::next(const Profile& profile, const sim::Action& action) {
  const sim::Group group = profile.group_of(action);
  const sim::Elements elements = sim::elements_of(action, group);
  // The last digits of a hash of the communicator.
  const std::int64_t hash = Random(0, {profile.layout.number_of(group)}).between(100, 999);
  return {fmt::format("{}_{}_{}_1", action.operation->ascend, hash,
                      calls_.at(static_cast<std::size_t>(group.role))++),
          hccl_group_name(profile, group), std::min(elements.in, elements.out), group.size};
}

std::string hccl_group_name(const Profile& profile, const sim::Group& group) {
  return fmt::format("group_name_{}", profile.layout.number_of(group));
}

std::string parallel_group_info(const Profile& profile) {
  std::vector<std::string> entries;
  for (const sim::Group& group : profile.layout.groups_of(profile.rank)) {
    entries.push_back(fmt::format(R"("{}": {{"group_name": "{}", "group_rank": {}, "global_ranks": {}}})",
                                  hccl_group_name(profile, group), sim::ascend_description(group.role),
                                  group.place_of(profile.rank), group.ranks()));
  }
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

}  // namespace rlinsight::demo
