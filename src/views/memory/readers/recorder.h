#pragma once

#include <map>
#include <unordered_map>

#include "../memory_trace.h"
#include "rlinsight/base/stage_table.h"

namespace rlinsight::device_memory {

// The bookkeeping that all memory parsers share: names, call stacks, devices and stage ranges.
class Recorder {
 public:
  Recorder(std::string file, std::string format);

  MemoryTrace& trace() { return trace_; }
  NameId intern(std::string_view name) { return names_.intern(name); }
  [[nodiscard]] const std::string& name(NameId id) const { return names_[id]; }
  // The call stack that goes on from `parent` into `frame`.
  std::uint32_t call(std::uint32_t parent, NameId frame);
  // The reference stays valid.
  DeviceMemory& device(std::string_view type, std::int64_t number);
  std::map<std::int64_t, DeviceMemory>& devices() { return devices_; }

  void add_stage(std::string_view stage, Interval time, std::int64_t thread);
  void add_stages(const Trace& trace, const StageTable& stages);  // its ranges of stages and steps
  void add(Diagnostic diagnostic) { trace_.diagnostics.push_back(std::move(diagnostic)); }
  void add(const Diagnostics& diagnostics);
  // `what` is the kind of record: "memory row".
  void add_bad_records(std::string_view file, std::uint64_t count, std::string_view what);

  MemoryTrace finish();

 private:
  MemoryTrace trace_;
  NamePool names_;
  std::unordered_map<std::uint64_t, std::uint32_t> calls_;
  std::map<std::int64_t, DeviceMemory> devices_;
};

// Pairs allocations with frees by their addresses. Events come in the order in which they happened.
class LiveBlocks {
 public:
  explicit LiveBlocks(std::vector<Allocation>& allocations) : allocations_(allocations) {}

  // Events within one tick of the profiler's clock are set a nanosecond apart, so that each level and each
  // block has a moment of its own.
  Nanos moment(Nanos time) { return latest_ = std::max(time, latest_ + 1); }

  void allocate(std::int64_t address, Allocation block);
  // A block that was never seen is from before the capture.
  void release(std::int64_t address, Nanos time, std::int64_t size);
  Allocation* live(std::int64_t address);

 private:
  std::vector<Allocation>& allocations_;
  std::unordered_map<std::int64_t, std::size_t> latest_at_;
  Nanos latest_ = -1;
};

}  // namespace rlinsight::device_memory
