// PyTorch's memory snapshots. `segments` is the state at the end, and `device_traces` the latest events
// before it, so the level at the start is the end's less every change.
#include <fmt/format.h>

#include <cctype>

#include "../problems.h"
#include "readers.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/pickle.h"
#include "rlinsight/trace/spans.h"

namespace rlinsight::device_memory {
namespace {

// Events give the size that was asked for. The allocator hands out multiples of this.
constexpr std::int64_t kBlockUnit = 512;

// "aten::mul" for "at::_ops::mul_Tensor::call(...)".
std::string operator_in(std::string_view function) {
  constexpr std::string_view kPrefix = "at::_ops::";
  if (!function.starts_with(kPrefix)) return {};
  std::string_view name = function.substr(kPrefix.size());
  name = name.substr(0, name.find("::"));
  const auto overload = std::ranges::adjacent_find(
      name, [](char left, unsigned char right) { return left == '_' && std::isupper(right) != 0; });
  return "aten::" + std::string(name.begin(), overload);
}

// Reduces a list of frames, innermost first, to its operator and its Python calls.
class FrameLists {
 public:
  struct Owner {
    NameId op = 0;
    std::uint32_t stack = 0;
  };

  explicit FrameLists(Recorder& recorder) : recorder_(recorder) {}

  Owner owner_of(PickleValue frames) {
    const auto [entry, is_new] = lists_.try_emplace(frames.identity());
    if (!is_new) return entry->second;
    Owner owner;
    for (std::size_t index = frames.size(); index-- > 0;) {
      const Frame frame = frame_of(frames[index]);
      // The operator is the first one below the innermost Python call: aten::linear, and not the aten::addmm
      // inside it.
      if (frame.call != 0) owner = {0, recorder_.call(owner.stack, frame.call)};
      if (owner.op == 0) owner.op = frame.op;
    }
    // Without C++ frames, the innermost call is the best name there is.
    if (owner.op == 0) owner.op = recorder_.trace().stacks[owner.stack].frame;
    return entry->second = owner;
  }

 private:
  struct Frame {
    NameId call = 0;  // a Python function, or a node of the backward pass, whose thread runs no Python
    NameId op = 0;
  };

  Frame frame_of(PickleValue value) {
    const auto [entry, is_new] = frames_.try_emplace(value.identity());
    if (!is_new) return entry->second;
    constexpr std::string_view kBackward = "torch::autograd::generated::";
    const std::string_view file = value.find("filename").text();
    const std::string_view function = value.find("name").text();
    Frame frame{.op = recorder_.intern(operator_in(function))};
    if (file.ends_with(".py") || file.starts_with('<')) {
      frame.call = recorder_.intern(
          fmt::format("{}({}): {}", file, value.find("line").integer().value_or(0), function));
    } else if (function.starts_with(kBackward) && contains(function, "::apply(")) {
      frame.call =
          recorder_.intern(function.substr(kBackward.size(), function.find("::apply(") - kBackward.size()));
    }
    return entry->second = frame;
  }

  Recorder& recorder_;
  std::unordered_map<std::uint64_t, Owner> lists_;
  std::unordered_map<std::uint64_t, Frame> frames_;
};

class SnapshotParser {
 public:
  SnapshotParser(const InputFile& file, Recorder& recorder)
      : file_(file), recorder_(recorder), frames_(recorder) {}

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
      read_device(recorder_.device("CUDA", device), own, traces[static_cast<std::size_t>(device)]);
    if (first_time_) {
      read_stages(root.find("external_annotations"), stages);
    } else if (!by_device.empty()) {
      recorder_.add(diagnose(problems::kNoMemoryHistory, file_.relative,
                             has_events_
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

  // Returns the changes of reserved memory.
  std::vector<MemoryLevel> read_events(PickleValue events, LiveBlocks& live_blocks, DeviceMemory& memory) {
    count_work(events.size());
    has_events_ |= events.size() > 0;
    const std::string_view frees = freeing_action(events);
    std::vector<MemoryLevel> changes;
    for (std::size_t index = 0; index < events.size(); ++index) {
      const PickleValue event = events[index];
      const std::string_view action = event.find("action").text();
      const std::int64_t size = event.find("size").integer().value_or(-1);
      const auto micros = event.find("time_us").integer();
      if (action.empty() || (!is_size(size) && action != "oom") || micros.value_or(0) < 0 ||
          micros > kLatestTime / kMicrosecond / 2) {
        ++bad_records_;
        continue;
      }
      const Nanos time =
          live_blocks.moment(micros.value_or(static_cast<std::int64_t>(index) + 1) * kMicrosecond);
      if (micros && !first_time_) first_time_ = time;
      const std::int64_t address = event.find("addr").integer().value_or(0);
      const std::int64_t block_size = (size + kBlockUnit - 1) / kBlockUnit * kBlockUnit;
      if (action == "alloc") {
        const FrameLists::Owner owner = frames_.owner_of(event.find("frames"));
        live_blocks.allocate(address, {time, kNeverFreed, block_size, owner.op, owner.stack});
      }
      if (action == frees) live_blocks.release(address, time, block_size);
      if (action == "segment_alloc" || action == "segment_map") changes.push_back({time, 0, size});
      if (action == "segment_free" || action == "segment_unmap") changes.push_back({time, 0, -size});
      if (action == "oom") memory.out_of_memory.push_back(time);
    }
    return changes;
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
    if (Allocation* const seen = live_blocks.live(block.find("address").integer().value_or(address))) {
      seen->size = size;
      return;
    }
    const PickleValue frames = block.find("frames");
    const FrameLists::Owner owner =
        frames_.owner_of(frames.is_none() ? block.find("history")[0].find("frames") : frames);
    memory.allocations.push_back({.size = size, .op = owner.op, .stack = owner.stack});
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
  }

  const InputFile& file_;
  Recorder& recorder_;
  FrameLists frames_;
  std::optional<Nanos> first_time_;
  bool has_events_ = false;
  std::uint64_t bad_records_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace

void read_snapshot(const InputFile& file, const StageTable& stages, Recorder& recorder) {
  SnapshotParser(file, recorder).parse(stages);
}

}  // namespace rlinsight::device_memory
