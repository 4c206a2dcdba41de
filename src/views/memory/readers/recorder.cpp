#include "recorder.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/home_folders.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight::device_memory {
namespace {

// Taking a snapshot leaves an event on every device that the process can see.
bool is_used(const DeviceMemory& memory) {
  return !memory.out_of_memory.empty() || std::ranges::any_of(memory.levels, [](const MemoryLevel& one) {
    return one.allocated > 0 || one.reserved > 0;
  }) || std::ranges::any_of(memory.allocations, [](const Allocation& block) { return block.size > 0; });
}

}  // namespace

Recorder::Recorder(std::string file, std::string format)
    : trace_{.file = std::move(file), .format = std::move(format), .stacks = {StackNode{}}} {
  intern("");
  trace_.stages.names.emplace_back("default");
}

std::uint32_t Recorder::call(std::uint32_t parent, NameId frame) {
  const auto [entry, is_new] = calls_.try_emplace(std::uint64_t{parent} << 32U | frame,
                                                  static_cast<std::uint32_t>(trace_.stacks.size()));
  if (is_new) trace_.stacks.push_back({parent, frame});
  return entry->second;
}

DeviceMemory& Recorder::device(std::string_view type, std::int64_t number) {
  const auto [entry, is_new] = devices_.try_emplace(number);
  if (is_new) entry->second = {.type = valid_utf8(type), .device = number};
  return entry->second;
}

void Recorder::add_stage(std::string_view stage, Interval time, std::int64_t thread) {
  if (!is_time(time.start) || !is_time(time.end) || time.end < time.start) return;
  std::vector<std::string>& names = trace_.stages.names;
  const auto id = static_cast<NameId>(std::ranges::find(names, stage) - names.begin());
  if (id == names.size()) names.emplace_back(stage);
  trace_.stages.ranges.push_back({.time = time, .name = id, .thread = thread});
}

void Recorder::add_stages(const Trace& trace, const StageTable& stages) {
  // In reverse, to match a profiler's order: of two ranges with equal times, the outer one comes last.
  std::for_each(trace.ranges.rbegin(), trace.ranges.rend(), [&](const HostRange& range) {
    const std::string& name = trace.names[range.name];
    if (marks_span(name, stages))
      add_stage(name, {trace.base + range.time.start, trace.base + range.time.end}, range.thread);
  });
}

void Recorder::add(const Diagnostics& diagnostics) {
  trace_.diagnostics.insert(trace_.diagnostics.end(), diagnostics.begin(), diagnostics.end());
}

void Recorder::add_bad_records(std::string_view file, std::uint64_t count, std::string_view what) {
  if (count == 0) return;
  add(diagnose(problems::kBadRecord, file,
               fmt::format("left out {} with a missing or impossible value", counted(count, what)), count));
}

MemoryTrace Recorder::finish() {
  for (NameId id = 0; id < names_.size(); ++id) trace_.names.push_back(valid_utf8(names_[id]));
  std::ranges::for_each(trace_.names, shorten_home_folders);
  for (auto& [number, memory] : devices_) {
    if (!is_used(memory)) continue;
    if (memory.levels.empty() && memory.allocations.empty()) {
      const Refusal& only = memory.out_of_memory.front();
      memory.levels.push_back(only.level.value_or(MemoryLevel{only.time}));
    }
    trace_.devices.push_back(std::move(memory));
  }
  return std::move(trace_);
}

void LiveBlocks::allocate(std::int64_t address, Allocation block) {
  // Its free went missing, but the address cannot be in use twice.
  if (Allocation* const earlier = live(address)) earlier->end = block.start;
  latest_at_[address] = allocations_.size();
  allocations_.push_back(block);
}

void LiveBlocks::release(std::int64_t address, Nanos time, std::int64_t size) {
  if (latest_at_.try_emplace(address, allocations_.size()).second) {
    allocations_.push_back({.end = time, .size = size});
  } else if (Allocation* const block = live(address)) {
    block->end = time;
  }
}

Allocation* LiveBlocks::live(std::int64_t address) {
  const auto found = latest_at_.find(address);
  if (found == latest_at_.end() || allocations_[found->second].end != kNeverFreed) return nullptr;
  return &allocations_[found->second];
}

}  // namespace rlinsight::device_memory
