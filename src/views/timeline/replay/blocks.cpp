// When the host of a program stood still: in synchronisations, in launches into a full queue, and for gloo.
#include <algorithm>
#include <set>

#include "program.h"

namespace rlinsight::replay {
namespace {

std::uint32_t tasks_until(const Program& program, Nanos moment) {
  return static_cast<std::uint32_t>(std::ranges::upper_bound(program.listed, moment, {}, &Task::issued) -
                                    program.listed.begin());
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
    if (after > position && program.listed[after - 1].is_launched) continue;
    const Block::Kind kind = wait.kind == HostWaitKind::Device  ? Block::Kind::Device
                             : wait.kind == HostWaitKind::Event ? Block::Kind::Event
                                                                : Block::Kind::Stream;
    blocks.push_back({call.time, kind, position});
  }
}

void add_unrecorded_synchronisations(const Program& program, std::vector<Block>& blocks) {
  Nanos launched = kLatestTime;
  Nanos done = -kLatestTime;
  for (std::uint32_t position = 0; position < program.listed.size(); ++position) {
    const Task& task = program.listed[position];
    if (!program.op_of(task)) continue;
    if (task.is_launched) {
      if (launched < task.issued && seems_to_wait({launched, task.issued}, done))
        blocks.push_back({{launched, done}, Block::Kind::Device, position});
      launched = task.handed_over;
    }
    done = std::max(done, program.time_of(task).end);
  }
}

void add_gloo_waits(Program& program, std::span<const GlooCall> calls, std::vector<Block>& blocks) {
  auto call = calls.begin();
  for (std::uint32_t position = 0; call != calls.end(); ++position) {
    if (program.op_of(program.listed[position])) continue;
    const auto wait = (call++)->wait;
    if (!wait) continue;
    blocks.push_back({*wait, Block::Kind::Gloo, tasks_until(program, wait->start),
                      static_cast<std::uint32_t>(program.awaited.size()), 1});
    program.awaited.push_back(position);
  }
}

}  // namespace

void add_blocks(Program& program, const std::set<ThreadId>& launchers, std::span<const GlooCall> gloo) {
  add_synchronisations(program, launchers, program.blocks);
  if (program.lacks_synchronisations) add_unrecorded_synchronisations(program, program.blocks);
  add_gloo_waits(program, gloo, program.blocks);
  std::ranges::stable_sort(program.blocks, comes_before);
}

// The kernels of a graph share one.
bool has_long_launch(const Program& program, std::uint32_t position) {
  if (position >= program.listed.size()) return false;
  const Task& task = program.listed[position];
  return task.handed_over - task.issued > kLongestFreeLaunch &&
         (position == 0 || program.listed[position - 1].issued != task.issued);
}

void BlockReader::find_next() {
  next_.reset();
  if (full_queue_ < program_.full_queues.size()) {
    const auto [position, awaited] = program_.full_queues[full_queue_];
    next_ = block_of_launch(program_.listed[position], position);
    next_->first_awaited = awaited;
    next_->awaited = 1;
  }
  if (block_ < program_.blocks.size() && (!next_ || comes_before(program_.blocks[block_], *next_))) {
    next_ = program_.blocks[block_++];
  } else if (next_) {
    ++full_queue_;
  }
}

}  // namespace rlinsight::replay
