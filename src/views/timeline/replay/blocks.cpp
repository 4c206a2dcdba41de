// When the host of a program stood still: in synchronisations, in launches into a full queue, and for gloo.
#include <algorithm>
#include <set>

#include "program.h"

namespace rlinsight::replay {
namespace {

constexpr Nanos kLongestFreeLaunch = 30 * kMicrosecond;

std::uint32_t tasks_until(const Program& program, Nanos moment) {
  return static_cast<std::uint32_t>(std::ranges::upper_bound(program.tasks, moment, {}, &Task::issued) -
                                    program.tasks.begin());
}

std::set<ThreadId> launchers_of(std::span<const Request> requests) {
  std::set<ThreadId> launchers;
  OptionalId<ThreadId> previous;
  for (const Request& request : requests) {
    if (request.thread && request.thread != previous) launchers.insert(*request.thread);
    previous = request.thread;
  }
  return launchers;
}

// The kernels of a graph share one.
void add_long_launches(const Program& program, std::vector<Block>& blocks) {
  for (std::uint32_t position = 0; position < program.tasks.size(); ++position) {
    const Task& task = program.tasks[position];
    if (task.handed_over - task.issued > kLongestFreeLaunch &&
        (position == 0 || program.tasks[position - 1].issued != task.issued))
      blocks.push_back({{task.issued, task.handed_over}, Block::Kind::FullQueue, position});
  }
}

void add_synchronisations(const Program& program, const std::set<ThreadId>& launchers,
                          std::vector<Block>& blocks) {
  const Trace& trace = program.trace;
  for (const HostWait& wait : trace.host_waits) {
    const HostOp& call = trace.host_ops[wait.call];
    if (trace.threads[call.thread].process != program.process) continue;
    if (!launchers.empty() && !launchers.contains(call.thread)) continue;
    const std::uint32_t position = tasks_until(program, call.time.start);
    // Another thread goes on launching, so the host as a whole does not wait.
    const std::uint32_t after = tasks_until(program, call.time.end - 1);
    if (after > position && program.tasks[after - 1].is_launched) continue;
    const Block::Kind kind = wait.kind == HostWaitKind::Device  ? Block::Kind::Device
                             : wait.kind == HostWaitKind::Event ? Block::Kind::Event
                                                                : Block::Kind::Stream;
    blocks.push_back({call.time, kind, position});
  }
}

void add_unrecorded_synchronisations(const Program& program, std::vector<Block>& blocks) {
  Nanos launched = kLatestTime;
  Nanos done = -kLatestTime;
  for (std::uint32_t position = 0; position < program.tasks.size(); ++position) {
    const Task& task = program.tasks[position];
    if (!program.op_of(task)) continue;
    if (task.is_launched) {
      if (launched < task.issued && seems_to_wait({launched, task.issued}, done))
        blocks.push_back({{launched, done}, Block::Kind::Device, position});
      launched = task.handed_over;
    }
    done = std::max(done, program.time_of(task).end);
  }
}

void add_gloo_waits(const Program& program, std::span<const GlooCall> calls, std::vector<Block>& blocks) {
  auto call = calls.begin();
  for (std::uint32_t position = 0; call != calls.end(); ++position) {
    if (program.op_of(program.tasks[position])) continue;
    if (const auto wait = (call++)->wait)
      blocks.push_back({*wait, Block::Kind::Gloo, tasks_until(program, wait->start), {position}});
  }
}

}  // namespace

std::vector<Block> blocks_of(const Program& program, std::span<const Request> requests,
                             std::span<const GlooCall> gloo) {
  std::vector<Block> blocks;
  add_long_launches(program, blocks);
  add_synchronisations(program, launchers_of(requests), blocks);
  if (program.lacks_synchronisations) add_unrecorded_synchronisations(program, blocks);
  add_gloo_waits(program, gloo, blocks);
  std::ranges::stable_sort(blocks, {}, [](const Block& one) { return std::pair(one.position, one.time); });
  return blocks;
}

}  // namespace rlinsight::replay
