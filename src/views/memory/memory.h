#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "rlinsight/base/time.h"

// Device memory as the framework's own allocator reports it (PTA on Ascend). Sizes are bytes, and times are
// epoch nanoseconds. Captures and devices are never added together.
namespace rlinsight {

// The level from `time` until the next point. Neighbours can share a time.
struct MemoryLevel {
  Nanos time = 0;
  std::int64_t allocated = 0;
  std::int64_t reserved = 0;  // 0 without MemoryCapture::peak_reserved
};

inline constexpr Nanos kBeforeCapture = std::numeric_limits<Nanos>::min();
inline constexpr Nanos kNeverFreed = std::numeric_limits<Nanos>::max();

struct Allocation {
  Nanos start = kBeforeCapture;
  Nanos end = kNeverFreed;
  std::int64_t size = 0;
  std::uint32_t op = 0;     // index into MemoryCapture::names; 0 if unknown
  std::uint32_t stack = 0;  // its innermost frame, as an index into MemoryCapture::stacks; 0 if unknown

  [[nodiscard]] bool is_nameless_and_old() const { return start == kBeforeCapture && op == 0 && stack == 0; }
  [[nodiscard]] bool live_at(Nanos time) const { return start <= time && time < end; }
};

// Call stacks share their outer frames. Node 0 is the root and has no frame; a parent precedes its children.
struct StackNode {
  std::uint32_t parent = 0;
  std::uint32_t frame = 0;  // index into MemoryCapture::names: "model.py(112): forward"
};

// Blocks that have an operator, a call stack, or both in common. What they are not grouped by is 0.
struct MemoryHolder {
  std::uint32_t op = 0;
  std::uint32_t stack = 0;
  std::uint64_t blocks = 0;
  std::int64_t bytes = 0;
};

// All blocks of one operator and one place in the program, whichever way it was reached.
struct MemorySite {
  std::string name;  // "aten::mm at model.py(12): forward"; empty if there is none
  std::int64_t bytes = 0;
};

inline constexpr std::size_t kListedHolders = 100;

// A set of blocks. The totals cover all of it; each list has its largest groups, largest first.
struct MemoryHolders {
  std::uint64_t blocks = 0;
  std::int64_t bytes = 0;
  std::vector<MemoryHolder> by_op;
  std::vector<MemoryHolder> by_stack;  // by operator and call stack
  MemorySite largest_site;
};

// A request that the allocator refused.
struct Refusal {
  Nanos time = 0;
  std::optional<std::int64_t> requested;
  std::uint32_t op = 0;  // who asked, as in Allocation
  std::uint32_t stack = 0;
  std::optional<MemoryLevel> level;  // at that moment; always set in a MemoryCapture
  std::optional<std::int64_t> device_free;
};

// How much more a site holds at `time`, the end of a span or of the capture, than at the previous such time.
struct SiteChange {
  Nanos time = 0;          // kBeforeCapture for what it held at the start
  std::uint32_t site = 0;  // index into SiteLedger::sites
  std::int64_t bytes = 0;
};

// Who holds a capture's memory whenever a span ends. The changes up to such a time add up to its level.
struct SiteLedger {
  static constexpr std::uint32_t kUnnamed = 0;   // blocks of the capture without an operator or a stack
  static constexpr std::uint32_t kUnlisted = 1;  // the rest of the level, mostly from before the capture

  std::vector<std::string> sites;
  std::vector<SiteChange> changes;  // by time
  // Blocks that are never freed, but only take the place of a nameless older block of their size.
  std::vector<SiteChange> replacements;
};

// A stage behind a capture's curves.
struct MemorySpan {
  std::uint32_t stage = 0;  // index into Memory::stages
  std::optional<std::int64_t> step;
  Interval time;  // within the capture's
  std::int64_t peak_allocated = 0;
  std::int64_t peak_reserved = 0;
  std::int64_t held_after = 0;  // allocated at its end
  bool is_cut_short = false;    // the recording stops inside it
};

// What the run's budget kept out of a capture's lists. Peaks, holders and spans count everything.
struct MemoryOmissions {
  std::uint64_t allocations = 0;  // the smallest ones
  std::int64_t largest = 0;       // the size of the largest of them
  std::uint64_t levels = 0;       // runs of neighbours are folded into their lowest, highest and last levels
};

// One device of one capture.
struct MemoryCapture {
  std::string file;         // relative to input.path
  std::string format;       // "ascend_csv", "ascend_db", "torch" or "snapshot"
  std::string device_type;  // "NPU", "CUDA"; "device" where the input does not tell
  std::int64_t device = 0;
  std::optional<std::int64_t> step;  // none if it is unknown, or if the capture covers several
  std::uint32_t page = 0;            // index into Memory::pages
  bool incomplete = false;           // some of it was lost

  Interval time;                    // covers every level, and every allocation's known times
  std::vector<MemoryLevel> levels;  // by time; never empty
  std::int64_t held_before = 0;     // allocated when the capture began, in listed blocks or not
  std::int64_t held_after = 0;      // allocated when it ended
  std::int64_t peak_allocated = 0;
  Nanos peak_time = 0;               // when it was first reached
  bool peak_is_untimed = false;      // its time was lost, so `peak_time` is only where it is drawn
  bool peak_is_lower_bound = false;  // the input shows only part of the memory, or part of the time
  // None if the input has no totals. The curve then counts from 0, and `held_before` is only what was freed.
  std::optional<std::int64_t> peak_reserved;
  std::int64_t reserved_at_peak = 0;
  std::optional<std::int64_t> capacity;  // of the device, where the input gives it
  // What the peaks leave of it. None if the totals count memory that is not on the device.
  std::optional<std::int64_t> room;
  std::vector<Refusal> out_of_memory;  // by time
  MemorySite largest_at_refusal;       // at the first of them

  std::vector<std::string> names;       // operators and frames; names[0] is empty
  std::vector<StackNode> stacks;        // never empty
  std::vector<Allocation> allocations;  // by start
  std::uint64_t allocation_count = 0;   // with the omitted ones
  MemoryOmissions omitted;

  // The blocks that are live at `peak_time`, but for those from before the capture that have no operator or
  // stack. With the next two, they add up to `peak_allocated`.
  MemoryHolders at_peak;
  std::int64_t held_before_at_peak = 0;  // what is left of `held_before`, and has no known holder
  std::int64_t unlisted_at_peak = 0;  // allocated during the capture, in blocks that the input does not list
  MemoryHolders never_freed;          // allocated during the capture, and still live at its end

  std::vector<MemorySpan> spans;  // by start; can be empty, and can overlap
  SiteLedger ledger;
};

// The highest levels of a stage on one page, over its captures and devices.
struct StagePeak {
  std::uint32_t stage = 0;
  std::uint32_t capture = 0;  // where `allocated` was reached; index into Memory::captures
  std::int64_t allocated = 0;
  std::int64_t reserved = 0;
};

// One step on one device of a page.
struct StepMemory {
  std::int64_t step = 0;
  std::int64_t device = 0;
  std::uint32_t capture = 0;  // where the peak was reached
  std::int64_t peak_allocated = 0;
  std::int64_t peak_reserved = 0;
  std::int64_t held_after = 0;         // allocated at the step's end
  std::optional<std::int64_t> growth;  // of `held_after`, since the device's previous listed step
  Nanos end = kBeforeCapture;
  std::uint32_t last_capture = 0;           // where it ends
  std::optional<std::uint32_t> last_stage;  // none if the recording stops before the step does
};

// The sums over those steps of one device that have a growth.
struct MemoryTrend {
  std::int64_t device = 0;
  std::int64_t steps = 0;  // that were compared
  std::int64_t growth = 0;
  std::int64_t peak_growth = 0;
};

// One role of one rank.
struct MemoryPage {
  std::string file;  // "memory_timeline_actor_update_rank0.html": safe, and unique whatever the case
  std::string role;  // as the input spells it
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> replica;
  std::string worker;                   // "rank 5", "replica 2 rank 0", "no rank"
  std::vector<std::uint32_t> captures;  // indices into Memory::captures, by start; never empty
  std::uint32_t peak_capture = 0;       // the one of them with the highest peak
  std::vector<StagePeak> stages;        // by stage
  std::vector<StepMemory> steps;        // by device, then step
  std::vector<MemoryTrend> trends;      // by device
  std::optional<std::int64_t> pipeline_stage;
};

struct MemoryStage {
  std::string name;
  std::uint32_t color = 0;  // a slot of the palette, the same in every view
};

struct Memory {
  std::string title;  // the name of the input folder
  bool synthetic = false;
  std::vector<MemoryStage> stages;      // in order of first start
  std::vector<MemoryPage> pages;        // by role, replica and rank
  std::vector<MemoryCapture> captures;  // by file, then device; never empty
  std::uint32_t peak_capture = 0;       // the one with the highest peak
};

}  // namespace rlinsight
