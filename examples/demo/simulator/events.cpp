#include "events.h"

#include <algorithm>

#include "random.h"

namespace rlinsight::sim {
namespace {

// From one eighth of `whole` to another.
Interval eighths(Interval whole, int from, int to) {
  return {whole.start + whole.length() * from / 8, whole.start + whole.length() * to / 8};
}

}  // namespace

HostEvents::HostEvents(const Action& action) {
  using enum HostEventKind;
  const Operation& operation = *action.operation;
  if (operation.effect == Effect::Function) {
    add(Function, operation.host, action.host);
  } else if (operation.effect == Effect::Wait) {
    add(Operator, operation.host, action.host);
    add(Runtime, "cudaStreamWaitEvent", action.launch);
  } else if (operation.is_comm()) {
    add_collective(action);
  } else if (operation.effect == Effect::CopyOut) {
    const Nanos tail = action.host_cost / 4;
    add(Operator, operation.host, action.host);
    add(Operator, "aten::_local_scalar_dense", {action.launch.start - tail, action.host.end - tail / 2});
    add(Launch, "cudaMemcpyAsync", action.launch);
    add(Runtime, "cudaStreamSynchronize", {action.launch.end + 100, action.host.end - tail}, 1);
  } else {
    add(Operator, operation.host, action.host);
    add(Launch, operation.is_copy() ? "cudaMemcpyAsync" : "cudaLaunchKernel", action.launch);
  }
}

// NCCL's stream waits for the compute stream, and an event marks the collective's end.
void HostEvents::add_collective(const Action& action) {
  using enum HostEventKind;
  const Interval before{action.host.start, action.launch.start};
  const Interval after{action.launch.end, action.host.end};
  const auto around = [&](int from, int to) {
    return Interval{eighths(before, from, 8).start, eighths(after, 0, to).end};
  };
  add(Operator, action.operation->host, action.host);
  if (!action.operation->collective.empty()) add(Arguments, "record_param_comms", around(1, 7));
  add(Runtime, "cudaEventRecord", eighths(before, 2, 3), -2);
  add(Runtime, "cudaStreamWaitEvent", eighths(before, 4, 5), -1);
  add(Annotation, action.operation->annotation, around(6, 5));
  add(Launch, "cuLaunchKernelEx", action.launch);
  add(Runtime, "cudaEventRecord", eighths(after, 2, 4), 1);
}

std::vector<std::vector<std::int64_t>> operands_of(const Action& action) {
  constexpr std::int32_t kHeadSize = 128;
  const auto [rows, columns, inner] = action.size;
  switch (action.operation->effect) {
    case Effect::Function:
    case Effect::Wait:
      return {};
    case Effect::Matmul:
      return {{rows, inner}, {inner, columns}};
    case Effect::Attention: {
      const std::vector<std::int64_t> heads{rows, std::max(columns / kHeadSize, 1), kHeadSize};
      return {heads, heads, heads};
    }
    default:
      return {{rows, columns}};
  }
}

Elements elements_of(const Action& action, const Group& group) {
  const std::int64_t whole = action.size.elements();
  const Effect effect = action.operation->effect;
  return {effect == Effect::AllGather ? whole / group.size : whole,
          effect == Effect::ReduceScatter ? whole / group.size : whole};
}

std::uint64_t shared_id(int group_number, std::int32_t sequence) {
  return Random(0, {group_number, sequence}).next();
}

}  // namespace rlinsight::sim
