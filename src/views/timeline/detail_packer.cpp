#include "detail_packer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <limits>
#include <map>
#include <span>
#include <tuple>

#include "rlinsight/base/varint.h"

namespace rlinsight {
namespace {

constexpr NameId kNoName = std::numeric_limits<NameId>::max();
constexpr int kCoarsestPower = 62;

struct LaneItem {
  Interval time;
  NameId name = kNoName;
  WorkKind kind = WorkKind::Compute;
};

// A lane points into the capture, because copies of millions of kernels would triple its memory.
struct FullLane {
  DetailLane header;
  std::vector<DeviceOpId> ops;        // of a stream
  OptionalId<StreamId> main_stream;   // instead, for one that has most of the capture's ops
  std::vector<RangeId> ranges;        // of a thread
  std::span<const Interval> moments;  // of an activity
  WorkKind activity = WorkKind::Compute;
  Extent extent;
  std::size_t size = 0;
};

// Visits a lane's items in order of their start, until `visit` returns false.
template <typename Visit>
bool all_items(const Trace& trace, const FullLane& lane, const Visit& visit) {
  if (lane.header.type == LaneType::Activity) {
    return std::ranges::all_of(lane.moments,
                               [&](Interval part) { return visit(LaneItem{part, kNoName, lane.activity}); });
  }
  if (lane.main_stream) {
    return std::ranges::all_of(trace.ops, [&](const DeviceOp& op) {
      return op.stream != *lane.main_stream || visit(LaneItem{op.time, op.name, op.kind});
    });
  }
  if (lane.header.type == LaneType::Stream) {
    return std::ranges::all_of(lane.ops, [&](DeviceOpId id) {
      const DeviceOp& op = trace.ops[id];
      return visit(LaneItem{op.time, op.name, op.kind});
    });
  }
  return std::ranges::all_of(lane.ranges, [&](RangeId id) {
    const HostRange& range = trace.ranges[id];
    return visit(LaneItem{range.time, range.name, WorkKind::Annotation});
  });
}

FullLane activity_lane(std::uint32_t group, const IntervalSet& moments, WorkKind kind) {
  const std::vector<Interval>& parts = moments.parts();
  FullLane lane{
      .header = {LaneType::Activity, group}, .moments = parts, .activity = kind, .size = parts.size()};
  if (!parts.empty()) lane.extent.add({parts.front().start, parts.back().end});
  return lane;
}

void add_stream_lanes(const Trace& trace, std::vector<FullLane>& lanes) {
  IdTable<StreamId, FullLane> by_stream(trace.streams.size());
  for (const DeviceOp& op : trace.ops) {
    ++by_stream[op.stream].size;
    by_stream[op.stream].extent.add(op.time);
  }
  std::size_t unlisted = trace.ops.size();
  for (const StreamId id : by_stream.ids()) {
    FullLane& lane = by_stream[id];
    if (lane.size > trace.ops.size() / 2) {
      lane.main_stream = id;
      unlisted -= lane.size;
    } else {
      lane.ops.reserve(lane.size);
    }
  }
  for (std::uint32_t index = 0; unlisted > 0; ++index) {
    FullLane& lane = by_stream[trace.ops[DeviceOpId{index}].stream];
    if (lane.main_stream) continue;
    lane.ops.push_back(DeviceOpId{index});
    --unlisted;
  }
  // Sorting by the label's length first puts "stream 7" before "stream 20".
  std::multimap<std::tuple<std::int64_t, std::size_t, std::string>, FullLane*> ordered;
  for (const StreamId id : by_stream.ids()) {
    const DeviceStream& stream = trace.streams[id];
    by_stream[id].header = {.type = LaneType::Stream,
                            .label = fmt::format("device {} {}", stream.device, stream.name)};
    ordered.emplace(std::tuple(stream.device, stream.name.size(), stream.name), &by_stream[id]);
  }
  for (const auto& [order, lane] : ordered) lanes.push_back(std::move(*lane));
}

// Each range takes the first level of its thread that is free, which for nested ranges is their depth.
void add_thread_lanes(const Trace& trace, std::vector<FullLane>& lanes) {
  constexpr std::size_t kMostLevels = 64;
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<FullLane>> threads;
  for (const RangeId id : trace.ranges.ids()) {
    const HostRange& range = trace.ranges[id];
    std::vector<FullLane>& levels = threads[{range.process, range.thread}];
    std::size_t depth = 0;
    while (depth < std::min(levels.size(), kMostLevels - 1) &&
           trace.ranges[levels[depth].ranges.back()].time.end > range.time.start) {
      ++depth;
    }
    if (depth == levels.size()) {
      levels.push_back(
          {{LaneType::Thread, 0, static_cast<std::uint32_t>(depth), fmt::format("thread {}", range.thread)}});
    }
    levels[depth].ranges.push_back(id);
    levels[depth].extent.add(range.time);
    ++levels[depth].size;
  }
  for (auto& [thread, levels] : threads) std::ranges::move(levels, std::back_inserter(lanes));
}

struct FoldedItem {
  LaneItem item;
  std::uint64_t count = 1;
  Nanos busy = 0;
};

// Gathers events of one kind while they stay within `resolution` of the first. It hands the blocks to `emit`
// in order of their start, as soon as nothing more can join them, and stops when that returns false.
template <typename Emit>
class LaneFolder {
 public:
  LaneFolder(Nanos resolution, const Emit& emit) : resolution_(resolution), emit_(emit) {}

  bool add(const LaneItem& item) {
    FoldedItem*& block = gathering_[static_cast<std::size_t>(item.kind)];
    if (block == nullptr || item.time.end - block->item.time.start > resolution_) {
      block = &waiting_.emplace_back(FoldedItem{item, 1, item.time.length()});
      if (item.time.length() > resolution_) block = nullptr;
      return emit_started_before(item.time.start - resolution_);
    }
    ++block->count;
    block->busy += std::max<Nanos>(item.time.end - std::max(item.time.start, block->item.time.end), 0);
    block->item.time.end = std::max(block->item.time.end, item.time.end);
    if (block->item.name != item.name) block->item.name = kNoName;
    return true;
  }

  bool finish() { return emit_started_before(std::numeric_limits<Nanos>::max()); }

 private:
  bool emit_started_before(Nanos moment) {
    for (; !waiting_.empty() && waiting_.front().item.time.start < moment; waiting_.pop_front()) {
      FoldedItem*& block = gathering_[static_cast<std::size_t>(waiting_.front().item.kind)];
      if (block == &waiting_.front()) block = nullptr;
      if (!emit_(waiting_.front())) return false;
    }
    return true;
  }

  Nanos resolution_;
  const Emit& emit_;
  std::deque<FoldedItem> waiting_;
  std::array<FoldedItem*, 4> gathering_{};  // by kind
};

constexpr std::size_t kLongestVarint = 10;

// As append_varint. Returns the end.
char* write_varint(char* out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *out++ = static_cast<char>(value | 0x80U);
  *out++ = static_cast<char>(value);
  return out;
}

enum class Packing : std::uint8_t { Write, OnlyMeasure };

template <Packing Mode>
class DetailEncoder {
 public:
  DetailEncoder(const Trace& trace, Nanos origin, Nanos resolution)
      : trace_(trace), detail_{origin, resolution}, local_names_(trace.names.size()) {}

  // False as soon as the budget is spent.
  bool add_all(const std::vector<FullLane>& lanes, std::size_t budget) {
    return std::ranges::all_of(lanes, [&](const FullLane& lane) { return add(lane, budget); });
  }

  void reserve(std::size_t bytes) { detail_.bytes.reserve(bytes); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  Detail take() {
    flush();
    return std::move(detail_);
  }

 private:
  bool add(const FullLane& lane, std::size_t budget) {
    constexpr std::size_t kLaneCost = 8;
    overhead_ += kLaneCost;
    detail_.lanes.push_back(lane.header);
    previous_start_ = detail_.origin;
    const auto fits = [&](const FoldedItem& block) { return append(block) <= budget; };
    if (detail_.folded_below == 0)
      return all_items(trace_, lane, [&](const LaneItem& item) { return fits(FoldedItem{item}); });
    LaneFolder folder(detail_.folded_below, fits);
    return all_items(trace_, lane, [&](const LaneItem& item) { return folder.add(item); }) && folder.finish();
  }

  void flush() { detail_.bytes.append(pending_.data(), bytes_ - detail_.bytes.size()); }

  // Adding to a string byte by byte would take most of the time.
  template <typename... Numbers>
  void put(Numbers... numbers) {
    if constexpr (Mode == Packing::Write) {
      if (bytes_ - detail_.bytes.size() + sizeof...(numbers) * kLongestVarint > pending_.size()) flush();
      char* const first = pending_.data() + (bytes_ - detail_.bytes.size());
      char* next = first;
      ((next = write_varint(next, static_cast<std::uint64_t>(numbers))), ...);
      bytes_ += static_cast<std::size_t>(next - first);
    } else {
      bytes_ += (varint_size(static_cast<std::uint64_t>(numbers)) + ...);
    }
  }

  // Returns the size so far.
  std::size_t append(const FoldedItem& block) {
    const LaneItem& item = block.item;
    const bool is_folded = block.count > 1;
    put(item.time.start - previous_start_, item.time.length(),
        local_name(item.name) << 3U | (is_folded ? kFoldedBit : 0U) | static_cast<unsigned>(item.kind));
    if (is_folded) put(block.count, block.busy);
    previous_start_ = item.time.start;
    ++detail_.lanes.back().items;
    return bytes_ + overhead_;
  }

  std::uint64_t local_name(NameId name) {
    if (name == kNoName) return 0;
    if (local_names_[name] == 0) {
      detail_.names.push_back(name);
      local_names_[name] = static_cast<std::uint32_t>(detail_.names.size());
      // Captures share their names and the page compresses them, so a name costs a fraction of its length.
      overhead_ += 4 + trace_.names[name].size() / 8;
    }
    return local_names_[name];
  }

  const Trace& trace_;
  Detail detail_;
  std::vector<std::uint32_t> local_names_;  // by NameId
  std::array<char, 1024> pending_{};        // the last of the bytes
  std::size_t bytes_ = 0;
  std::size_t overhead_ = 0;
  Nanos previous_start_ = 0;
};

// The power of two at which the lanes would fit if their events were evenly spread.
int likely_power(const std::vector<FullLane>& lanes, std::size_t budget) {
  constexpr std::size_t kBlockBytes = 10;
  for (int power = 0; power < kCoarsestPower; ++power) {
    std::size_t blocks = 0;
    for (const FullLane& lane : lanes)
      blocks += std::min(lane.size, static_cast<std::size_t>(lane.extent.interval().length() >> power));
    if (blocks * kBlockBytes <= budget) return power;
  }
  return kCoarsestPower;
}

// Searches for the smallest power of two that fits. Each try is a pass over all events, so it starts at the
// likely one and its neighbours, which usually settle it, and only then bisects.
Detail fold_to_fit(const Trace& trace, const std::vector<FullLane>& lanes, Interval all, std::size_t budget) {
  std::optional<std::size_t> bytes;  // at `coarse_enough`
  int too_fine = -1;
  int coarse_enough = std::min(
      kCoarsestPower, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(all.length()))) + 1);
  const int likely = likely_power(lanes, budget);
  for (int tries = 0; coarse_enough - too_fine > 1; ++tries) {
    const int power =
        tries < 3 ? std::clamp(likely, too_fine + 1, coarse_enough - 1) : (too_fine + coarse_enough) / 2;
    DetailEncoder<Packing::OnlyMeasure> trial(trace, all.start, Nanos{1} << power);
    const bool fits = trial.add_all(lanes, budget);
    (fits ? coarse_enough : too_fine) = power;
    if (fits) bytes = trial.bytes();
  }
  if (!bytes) return {all.start, std::max<Nanos>(all.length(), 1)};
  DetailEncoder<Packing::Write> encoder(trace, all.start, Nanos{1} << coarse_enough);
  encoder.reserve(*bytes);
  encoder.add_all(lanes, budget);
  return encoder.take();
}

}  // namespace

Detail pack_detail(const Trace& trace, const std::vector<Activity>& groups, std::size_t budget) {
  std::vector<FullLane> lanes;
  for (std::uint32_t group = 0; group < groups.size(); ++group) {
    lanes.push_back(activity_lane(group, groups[group].compute, WorkKind::Compute));
    lanes.push_back(activity_lane(group, groups[group].exposed_comm, WorkKind::Comm));
    lanes.push_back(activity_lane(group, groups[group].exposed_copy, WorkKind::Copy));
  }
  add_stream_lanes(trace, lanes);
  add_thread_lanes(trace, lanes);
  std::erase_if(lanes, [](const FullLane& lane) { return lane.size == 0; });

  Extent extent;
  std::size_t items = 0;
  for (const FullLane& lane : lanes) {
    extent.add(lane.extent.interval());
    items += lane.size;
  }
  const Interval all = extent.interval();
  constexpr std::size_t kLeastItemBytes = 3;
  if (items * kLeastItemBytes <= budget) {
    DetailEncoder<Packing::Write> exact(trace, all.start, 0);
    constexpr std::size_t kUsualItemBytes = 7;
    exact.reserve(std::min(items * kUsualItemBytes, budget + 3 * kLongestVarint));
    if (exact.add_all(lanes, budget)) return exact.take();
  }
  return fold_to_fit(trace, lanes, all, budget);
}

}  // namespace rlinsight
