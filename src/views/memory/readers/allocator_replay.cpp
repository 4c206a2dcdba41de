// Turns a trace's allocator events into blocks. A block's stack is the calls that enclose it on its thread.
#include <algorithm>
#include <span>

#include "readers.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight::device_memory {
namespace {

// These only allocate on behalf of the operator that calls them.
bool only_allocates(std::string_view op) { return op.starts_with("aten::empty") || op == "aten::resize_"; }

// The oldest traces have no addresses. A free is then taken for that of the latest live block of its size.
class StandInAddresses {
 public:
  std::int64_t of(std::int64_t bytes) {
    std::vector<std::int64_t>& live = live_by_size_[std::abs(bytes)];
    if (bytes > 0) return live.emplace_back(--latest_);
    if (live.empty()) return --latest_;
    const std::int64_t address = live.back();
    live.pop_back();
    return address;
  }

 private:
  std::unordered_map<std::int64_t, std::vector<std::int64_t>> live_by_size_;
  std::int64_t latest_ = 0;
};

class AllocatorReplay {
 public:
  AllocatorReplay(const Trace& trace, Recorder& recorder) : trace_(trace), recorder_(recorder) {
    if (!trace.allocator.devices.empty()) index_calls();
  }

  // Returns how many events had an impossible time.
  std::uint64_t replay(const DeviceAllocator& allocator) {
    DeviceMemory& memory = recorder_.device(allocator.type, allocator.device);
    memory.capacity = allocator.capacity;
    for (const AllocatorEvent& event : allocator.out_of_memory) {
      if (is_time(trace_.base + event.time)) memory.out_of_memory.push_back(refusal_of(event));
    }
    const auto too_late =
        std::ranges::lower_bound(allocator.events, kLatestTime - trace_.base, {}, &AllocatorEvent::time);
    const std::span events(allocator.events.begin(), too_late);
    // Kineto clamps a time before its base to 0. Left there, it would stretch the capture by months.
    const auto timed = std::ranges::upper_bound(events, 0, {}, &AllocatorEvent::time);
    const Nanos earliest = timed != events.end() && timed->time > 3600 * kSecond ? timed->time : 0;
    LiveBlocks live_blocks(memory.allocations);
    StandInAddresses stand_ins;
    for (const AllocatorEvent& event : events) {
      const Nanos time = live_blocks.moment(trace_.base + std::max(event.time, earliest));
      const std::int64_t address = event.address ? *event.address : stand_ins.of(event.bytes);
      if (event.bytes > 0) {
        const Owner owner = owner_of(event);
        live_blocks.allocate(address, {time, kNeverFreed, event.bytes, owner.op, owner.stack});
      }
      if (event.bytes < 0) live_blocks.release(address, time, -event.bytes);
      if (event.allocated) memory.levels.push_back({time, *event.allocated, event.reserved});
    }
    return allocator.events.size() - events.size() + allocator.out_of_memory.size() -
           memory.out_of_memory.size();
  }

 private:
  struct Owner {
    NameId op = 0;
    std::uint32_t stack = 0;  // 0 until it is worked out
  };

  struct Thread {
    CallIndex calls;  // a value is twice the name's id in the trace, plus 1 for an operator
    std::vector<Owner> owners;
  };

  // Trace::parents would leave out the annotations, which belong in a stack.
  void index_calls() {
    const auto add = [this](std::int64_t thread, Interval time, NameId name, bool is_op) {
      // ProfilerStep#1, ProfilerStep#2, ... are left out, or each step's blocks would have a different stack.
      if (!is_profiler_step(trace_.names[name])) threads_[thread].calls.add(time, 2 * name + (is_op ? 1 : 0));
    };
    for (const RangeId id : trace_.file_order.ranges) {
      const HostRange& range = trace_.ranges[id];
      add(range.thread, range.time, range.name, false);
    }
    for (const HostOpId id : trace_.file_order.host_ops) {
      const HostOp& op = trace_.host_ops[id];
      if (op.kind != HostOpKind::Runtime)
        add(trace_.threads[op.thread].thread, op.time, op.name, op.kind == HostOpKind::Operator);
    }
    for (auto& [id, thread] : threads_) {
      thread.calls.link();
      thread.owners.resize(thread.calls.size());
    }
  }

  Owner owner_of(const AllocatorEvent& event) {
    Thread& thread = threads_[event.thread];
    std::vector<std::uint32_t> pending;
    std::uint32_t call = thread.calls.at(event.time);
    for (; call != CallIndex::kNone && thread.owners[call].stack == 0; call = thread.calls[call].outer)
      pending.push_back(call);
    Owner owner = call == CallIndex::kNone ? Owner{} : thread.owners[call];
    for (; !pending.empty(); pending.pop_back()) {
      const std::uint32_t value = thread.calls[pending.back()].value;
      const NameId name = recorder_.intern(trace_.names[value / 2]);
      if (value % 2 == 1 && (owner.op == 0 || !only_allocates(recorder_.name(name)))) owner.op = name;
      owner.stack = recorder_.call(owner.stack, name);
      thread.owners[pending.back()] = owner;
    }
    return owner;
  }

  Refusal refusal_of(const AllocatorEvent& event) {
    const Owner owner = owner_of(event);
    Refusal refusal{.time = trace_.base + event.time, .op = owner.op, .stack = owner.stack};
    if (event.bytes > 0) refusal.requested = event.bytes;
    if (event.allocated) refusal.level = MemoryLevel{refusal.time, *event.allocated, event.reserved};
    return refusal;
  }

  const Trace& trace_;
  Recorder& recorder_;
  std::map<std::int64_t, Thread> threads_;
};

}  // namespace

void replay_allocator(const Trace& trace, const StageTable& stages, Recorder& recorder) {
  recorder.trace().stages.origin = trace.origin;
  recorder.trace().stages.role = trace.role;
  recorder.add(trace.diagnostics);
  recorder.add_stages(trace, stages);
  AllocatorReplay replay(trace, recorder);
  std::uint64_t bad_events = trace.allocator.bad_events;
  for (const DeviceAllocator& allocator : trace.allocator.devices) bad_events += replay.replay(allocator);
  recorder.add_bad_records(recorder.trace().file, bad_events, "memory event");
}

}  // namespace rlinsight::device_memory
