// PyTorch's memory snapshots. `segments` is the state at the end, and `device_traces` the latest events
// before it, so the level at the start is the end's less every change.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "../problems.h"
#include "readers.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/pickle.h"
#include "rlinsight/trace/spans.h"
#include "snapshot_frames.h"
#include "snapshot_history.h"

namespace rlinsight::device_memory {
namespace {

// Events give the size that was asked for. The allocator hands out multiples of this.
constexpr std::int64_t kBlockUnit = 512;

std::int64_t block_size(std::int64_t requested) {
  return (requested + kBlockUnit - 1) / kBlockUnit * kBlockUnit;
}

std::int64_t reserving_sign(std::string_view action) {
  if (action == "segment_alloc" || action == "segment_map") return 1;
  return action == "segment_free" || action == "segment_unmap" ? -1 : 0;
}

class SnapshotParser {
 public:
  SnapshotParser(const InputFile& file, const std::vector<HistoryEnd>& earlier_ends, Recorder& recorder)
      : file_(file), earlier_ends_(earlier_ends), recorder_(recorder), frames_(recorder) {}

  void parse(const StageTable& stages) {
    const Pickle pickle = Pickle::read(file_.path);
    const PickleValue root = pickle.root();
    // torch.cuda.memory_snapshot() gives the segments alone.
    const PickleValue segments = root.kind() == PickleKind::List ? root : root.find("segments");
    if (segments.kind() != PickleKind::List)
      throw Error("it has no list of segments, so it is no memory snapshot");
    recorder_.trace().stages.origin.synthetic = root.find("rlinsight_synthetic").integer() == 1;

    std::map<std::int64_t, std::vector<PickleValue>> by_device;
    for (std::size_t index = 0; index < segments.size(); ++index)
      by_device[segments[index].find("device").integer().value_or(0)].push_back(segments[index]);
    const PickleValue traces = root.find("device_traces");
    for (std::size_t device = 0; device < traces.size(); ++device) {
      if (traces[device].size() > 0) by_device[static_cast<std::int64_t>(device)];
    }
    for (const auto& [device, own] : by_device)
      read_device(recorder_.device("device", device), own, traces[static_cast<std::size_t>(device)]);
    if (!first_time_) first_time_ = repeated_until_;
    if (has_times_) {
      read_stages(root.find("external_annotations"), stages);
    } else if (!by_device.empty()) {
      recorder_.add(diagnose(problems::kNoMemoryHistory, file_.relative,
                             first_time_
                                 ? "its events have no times, so they are drawn a microsecond apart"
                                 : "it has no history, so its peak is only the level when it was taken"));
    }
    // A device without events held the same all along.
    for (auto& [device, memory] : recorder_.devices()) {
      if (memory.levels.size() == 1) memory.levels.front().time = first_time_.value_or(0);
    }
    recorder_.add_bad_records(file_.relative, bad_records_, "record");
  }

 private:
  // Bounds the work by the file's size, since a small pickle can refer to one long list millions of times. A
  // real snapshot spends some bytes on every record.
  void count_work(std::size_t records) {
    constexpr std::uint64_t kMostRecordsPerByte = 16;
    work_ += records;
    if (work_ > kMostRecordsPerByte * file_.size)
      throw Error("it repeats its records more often than any allocator does");
  }

  void read_device(DeviceMemory& memory, const std::vector<PickleValue>& segments, PickleValue events) {
    LiveBlocks live_blocks(memory.allocations);
    std::vector<MemoryLevel> changes = read_events(events, live_blocks, memory);
    MemoryLevel level = read_segments(segments, live_blocks, memory);
    std::erase_if(memory.allocations, [](const Allocation& block) { return block.end == kBeforeCapture; });
    for (const Allocation& block : memory.allocations) {
      if (block.start != kBeforeCapture) changes.push_back({block.start, block.size, 0});
      if (block.end != kNeverFreed) changes.push_back({block.end, -block.size, 0});
    }
    std::ranges::sort(changes, {},
                      [](const MemoryLevel& change) { return std::pair(change.time, change.allocated); });

    memory.levels.resize(changes.size() + 1);
    const auto at = [&level](Nanos time) {
      return MemoryLevel{time, std::max<std::int64_t>(level.allocated, 0),
                         std::max<std::int64_t>(level.reserved, 0)};
    };
    for (std::size_t index = changes.size(); index > 0; --index) {
      const MemoryLevel& change = changes[index - 1];
      memory.levels[index] = at(change.time);
      level.allocated -= change.allocated;
      level.reserved -= change.reserved;
    }
    memory.levels.front() = at(changes.empty() ? 0 : changes.front().time - 1);
  }

  // Memory counts as allocated until its free is requested, unless the recording skipped those events.
  static std::string_view freeing_action(PickleValue events) {
    for (std::size_t index = 0; index < events.size(); ++index) {
      const std::string_view action = events[index].find("action").text();
      if (action == "free_requested" || action == "free") return action;
    }
    return "free_completed";
  }

  // Returns the changes of reserved memory. Repeated events only name the blocks from before the capture.
  std::vector<MemoryLevel> read_events(PickleValue events, LiveBlocks& live_blocks, DeviceMemory& memory) {
    count_work(events.size());
    const std::string_view frees = freeing_action(events);
    const std::size_t repeated = repeated_events(events, memory.device, earlier_ends_);
    std::vector<MemoryLevel> changes;
    std::optional<std::size_t> last;
    for (std::size_t index = 0; index < events.size(); ++index) {
      const PickleValue event = events[index];
      const std::string_view action = event.find("action").text();
      if (action == "snapshot") continue;  // the mark of an earlier dump, on every device
      const std::int64_t size = event.find("size").integer().value_or(-1);
      const auto recorded = event_time(events, index);
      if (action.empty() || (!is_size(size) && action != "oom") || !recorded) {
        ++bad_records_;
        continue;
      }
      if (!last) has_times_ |= event.find("time_us").integer().has_value();
      last = index;
      const Nanos time = place(live_blocks.moment(*recorded), index < repeated);
      const std::int64_t address = event.find("addr").integer().value_or(0);
      if (action == "alloc") {
        const FrameLists::Owner owner = frames_.owner_of(event.find("frames"));
        live_blocks.allocate(address, {time, kNeverFreed, block_size(size), owner.op, owner.stack});
      }
      if (action == frees) live_blocks.release(address, time, block_size(size));
      if (index < repeated) continue;
      if (const std::int64_t sign = reserving_sign(action); sign != 0)
        changes.push_back({time, 0, sign * size});
      if (action == "oom") memory.out_of_memory.push_back(refusal_of(event, time));
    }
    if (last) recorder_.trace().history_ends.push_back(history_end(events, *last, memory.device));
    return changes;
  }

  // The time at which an event counts.
  Nanos place(Nanos time, bool is_repeated) {
    if (is_repeated) {
      repeated_until_ = std::max(repeated_until_.value_or(time), time);
      return kBeforeCapture;
    }
    first_time_ = std::min(first_time_.value_or(time), time);
    last_time_ = std::max(last_time_, time);
    return time;
  }

  Refusal refusal_of(PickleValue event, Nanos time) {
    const FrameLists::Owner owner = frames_.owner_of(event.find("frames"));
    Refusal refusal{.time = time, .op = owner.op, .stack = owner.stack};
    if (const auto size = event.find("size").integer(); size > 0) refusal.requested = size;
    if (const auto free = event.find("device_free").integer(); is_size(free)) refusal.device_free = free;
    return refusal;
  }

  // Returns the level at the end.
  MemoryLevel read_segments(const std::vector<PickleValue>& segments, LiveBlocks& live_blocks,
                            DeviceMemory& memory) {
    MemoryLevel level;
    for (const PickleValue segment : segments) {
      const auto total = segment.find("total_size").integer();
      if (!is_size(total) || !is_size(level.reserved + total.value_or(0))) {
        ++bad_records_;
        continue;
      }
      level.reserved += total.value_or(0);
      const PickleValue blocks = segment.find("blocks");
      count_work(blocks.size());
      // Older blocks have no address, and follow each other in their segment.
      auto address = static_cast<std::uint64_t>(segment.find("address").integer().value_or(0));
      for (std::size_t index = 0; index < blocks.size(); ++index) {
        const std::int64_t size = blocks[index].find("size").integer().value_or(-1);
        if (!is_size(size) || !is_size(level.allocated + size)) {
          ++bad_records_;
          continue;
        }
        if (blocks[index].find("state").text() == "active_allocated") {
          add_final_block(blocks[index], static_cast<std::int64_t>(address), size, live_blocks, memory);
          level.allocated += size;
        }
        address += static_cast<std::uint64_t>(size);
      }
    }
    return level;
  }

  void add_final_block(PickleValue block, std::int64_t address, std::int64_t size, LiveBlocks& live_blocks,
                       DeviceMemory& memory) {
    Allocation* listed = live_blocks.live(block.find("address").integer().value_or(address));
    if (listed == nullptr) listed = &memory.allocations.emplace_back();
    listed->size = size;
    // With context="state", only the blocks have frames, and not the events.
    if (listed->op != 0) return;
    const PickleValue frames = block.find("frames");
    const FrameLists::Owner owner =
        frames_.owner_of(frames.is_none() ? block.find("history")[0].find("frames") : frames);
    listed->op = owner.op;
    listed->stack = owner.stack;
  }

  // The ranges of record_function. A snapshot keeps annotations for longer than allocator events, so those
  // from before the first event are left out.
  void read_stages(PickleValue annotations, const StageTable& stages) {
    std::map<std::string_view, std::vector<Nanos>> open;
    for (std::size_t index = 0; index < annotations.size(); ++index) {
      const PickleValue mark = annotations[index];
      const std::string_view name = mark.find("name").text();
      const std::int64_t micros = mark.find("time_us").integer().value_or(-1);
      if (micros < 0 || micros > kLatestTime / kMicrosecond || !marks_span(name, stages)) continue;
      std::vector<Nanos>& starts = open[name];
      if (mark.find("stage").text() == "START") {
        starts.push_back(micros * kMicrosecond);
      } else if (!starts.empty()) {
        recorder_.add_stage(name,
                            {std::max(starts.back(), first_time_.value_or(0) - 1), micros * kMicrosecond}, 0);
        starts.pop_back();
      }
    }
    // The stage in which a request was refused has not ended when the snapshot is taken.
    for (const auto& [name, starts] : open) {
      if (!starts.empty())
        recorder_.add_stage(name, {std::max(starts.back(), first_time_.value_or(0) - 1), last_time_}, 0);
    }
  }

  const InputFile& file_;
  const std::vector<HistoryEnd>& earlier_ends_;
  Recorder& recorder_;
  FrameLists frames_;
  std::optional<Nanos> repeated_until_;
  std::optional<Nanos> first_time_;  // of the events that are new
  Nanos last_time_ = 0;
  bool has_times_ = false;
  std::uint64_t bad_records_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace

void read_snapshot(const InputFile& file, const std::vector<HistoryEnd>& earlier_ends,
                   const StageTable& stages, Recorder& recorder) {
  SnapshotParser(file, earlier_ends, recorder).parse(stages);
}

}  // namespace rlinsight::device_memory
