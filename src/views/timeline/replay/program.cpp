#include "program.h"

#include <algorithm>
#include <unordered_map>

namespace rlinsight::replay {
namespace {

void add_device_tasks(Program& program, std::span<const Request> requests) {
  const Trace& trace = program.trace;
  std::vector<bool> is_call(trace.ops.size());
  std::unordered_map<DeviceOpId, CollectiveId> calls;
  for (const CollectiveId id : trace.collectives.ids()) {
    const auto op = trace.collectives[id].op;
    if (!op) continue;
    is_call[index_of(*op)] = true;
    calls.emplace(*op, id);
  }
  std::vector<bool> holds_host(trace.ops.size());
  for (const HostWait& wait : trace.host_waits) {
    if (wait.copy) holds_host[index_of(*wait.copy)] = true;
  }
  const auto add = [&](DeviceOpId op, Nanos issued, bool is_launched) {
    const bool communicates = is_call[index_of(op)];
    // The first kernels of a graph start while its launch goes on, and a blocking copy's launch outlasts it.
    const Nanos returned = is_launched && !holds_host[index_of(op)]
                               ? requesting_call(trace, *trace.launches[op]).time.end
                               : issued;
    program.tasks.push_back({issued,
                             std::max(issued, std::min(returned, trace.ops[op].time.start - kAfterOp)),
                             communicates ? index_of(calls.at(op)) : index_of(op),
                             index_of(StreamId{trace.ops[op].stream}), communicates, is_launched});
  };
  program.tasks.reserve(requests.size());
  const auto first = std::ranges::upper_bound(requests, Request::kBeforeCapture, {}, &Request::time);
  for (const Request& request : requests) {
    const Nanos start = trace.ops[request.op].time.start;
    const Nanos left_over = first == requests.end() ? start : std::min(start, first->time);
    add(request.op, &request - requests.data() < first - requests.begin() ? left_over : request.time,
        static_cast<bool>(request.thread));
  }
  if (!requests.empty()) return;
  for (const DeviceOpId op : trace.ops.ids()) {
    if (trace.streams[trace.ops[op].stream].process == program.process)
      add(op, trace.ops[op].time.start, false);
  }
}

void add_gloo_tasks(Program& program, std::span<const GlooCall> calls) {
  const auto on_device = std::ssize(program.tasks);
  std::unordered_map<ThreadId, std::uint32_t> streams;
  for (const GlooCall& call : calls) {
    const ThreadId thread = *program.trace.collectives[call.id].thread;
    const auto stream = streams.try_emplace(thread, program.streams + streams.size()).first->second;
    program.tasks.push_back({call.issued, call.issued, index_of(call.id), stream, true, true});
  }
  program.streams += streams.size();
  std::ranges::inplace_merge(program.tasks, program.tasks.begin() + on_device, {}, &Task::issued);
}

}  // namespace

Program program_of(const Trace& trace, std::int64_t process, std::span<const Request> requests,
                   std::span<const GlooCall> gloo) {
  Program program{.trace = trace, .process = process, .streams = trace.streams.size()};
  add_device_tasks(program, requests);
  program.knows_host = !requests.empty() || program.tasks.empty();
  program.lacks_synchronisations = trace.host_waits.empty();
  if (program.knows_host) {
    add_gloo_tasks(program, gloo);
    program.blocks = blocks_of(program, requests, gloo);
  }
  infer_links(program);
  return program;
}

}  // namespace rlinsight::replay
