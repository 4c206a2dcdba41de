#include "program.h"

#include <algorithm>
#include <unordered_map>

#include "rlinsight/base/large_vector.h"

namespace rlinsight::replay {
namespace {

IdTable<DeviceOpId, OptionalId<CollectiveId>> calls_by_op(const Trace& trace) {
  IdTable<DeviceOpId, OptionalId<CollectiveId>> calls;
  for (const CollectiveId id : trace.collectives.ids()) {
    const auto op = trace.collectives[id].op;
    if (!op) continue;
    calls.resize(trace.ops.size());
    if (!calls[*op]) calls[*op] = id;
  }
  return calls;
}

void add_requested_tasks(Program& program, std::span<const Request> requests) {
  const Trace& trace = program.trace;
  std::vector<bool> holds_host(trace.ops.size());
  for (const HostWait& wait : trace.host_waits) {
    if (wait.copy) holds_host[index_of(*wait.copy)] = true;
  }
  const auto first = std::ranges::upper_bound(requests, Request::kBeforeCapture, {}, &Request::time);
  const Nanos first_request = first == requests.end() ? kLatestTime : first->time;
  for (const Request& request : requests) {
    Task task = program.unlaunched_task(request.op);
    const Nanos start = task.issued;
    task.issued = request.time == Request::kBeforeCapture ? std::min(start, first_request) : request.time;
    task.is_launched = static_cast<bool>(request.call);
    // The first kernels of a graph start while its launch goes on, and a blocking copy's launch outlasts it.
    const Nanos returned = request.call && !holds_host[index_of(request.op)]
                               ? trace.host_ops[*request.call].time.end
                               : task.issued;
    task.handed_over = std::max(task.issued, std::min(returned, start - kAfterOp));
    program.listed.push_back(task);
  }
}

void add_unlaunched_tasks(Program& program) {
  const Trace& trace = program.trace;
  for (const DeviceOpId op : trace.ops.ids()) {
    if (trace.streams[trace.ops[op].stream].process == program.process)
      append_to_large(program.listed, program.unlaunched_task(op));
  }
}

void add_gloo_tasks(Program& program, std::span<const GlooCall> calls) {
  const auto on_device = std::ssize(program.listed);
  std::unordered_map<ThreadId, std::uint32_t> streams;
  for (const GlooCall& call : calls) {
    const ThreadId thread = *program.trace.collectives[call.id].thread;
    const auto stream = streams.try_emplace(thread, program.streams + streams.size()).first->second;
    program.listed.push_back({call.issued, call.issued, index_of(call.id), stream, true, true});
  }
  program.streams += streams.size();
  std::ranges::inplace_merge(program.listed, program.listed.begin() + on_device, {}, &Task::issued);
}

void list_tasks(Program& program, const Requests& requests, std::span<const GlooCall> gloo) {
  if (requests.by_time.empty()) {
    add_unlaunched_tasks(program);
  } else {
    program.listed.reserve(requests.by_time.size() + gloo.size());
    add_requested_tasks(program, requests.by_time);
  }
  program.calls = decltype(program.calls)();
  program.knows_host = !requests.by_time.empty() || program.listed.empty();
  if (program.knows_host) {
    add_gloo_tasks(program, gloo);
    add_blocks(program, requests.launchers, gloo);
  }
  program.size = static_cast<std::uint32_t>(program.listed.size());
}

}  // namespace

Program program_of(const Trace& trace, std::int64_t process, const Requests& requests,
                   std::span<const GlooCall> gloo) {
  Program program{.trace = trace,
                  .process = process,
                  .lacks_synchronisations = trace.host_waits.empty(),
                  .streams = trace.streams.size(),
                  .calls = calls_by_op(trace)};
  const auto is_own = [process](const DeviceStream& stream) { return stream.process == process; };
  if (requests.by_time.empty() && !trace.ops.empty() && std::ranges::all_of(trace.streams, is_own)) {
    program.size = static_cast<std::uint32_t>(trace.ops.size());
  } else {
    list_tasks(program, requests, gloo);
  }
  infer_links(program);
  return program;
}

}  // namespace rlinsight::replay
