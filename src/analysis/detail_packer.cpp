#include "detail_packer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>
#include <tuple>

#include "rlinsight/base/varint.h"

namespace rlinsight {
namespace {

constexpr NameId kNoName = std::numeric_limits<NameId>::max();

struct LaneItem {
  Interval time;
  NameId name = kNoName;
  WorkKind kind = WorkKind::Compute;
};

struct FullLane {
  DetailLane header;
  std::vector<LaneItem> items;
};

FullLane activity_lane(std::uint32_t group, const IntervalSet& moments, WorkKind kind) {
  FullLane lane{{LaneType::Activity, group}};
  lane.items.reserve(moments.parts().size());
  for (const Interval part : moments.parts()) lane.items.push_back({part, kNoName, kind});
  return lane;
}

void add_stream_lanes(const Trace& trace, std::vector<FullLane>& lanes) {
  std::vector<FullLane> by_stream(trace.streams.size());
  for (const DeviceOp& op : trace.ops) by_stream[op.stream].items.push_back({op.time, op.name, op.kind});
  // The length puts "stream 7" before "stream 20".
  std::multimap<std::tuple<std::int64_t, std::size_t, std::string>, FullLane*> ordered;
  for (std::size_t i = 0; i < by_stream.size(); ++i) {
    const DeviceStream& stream = trace.streams[i];
    by_stream[i].header = {.type = LaneType::Stream,
                           .label = fmt::format("device {} {}", stream.device, stream.name)};
    ordered.emplace(std::tuple(stream.device, stream.name.size(), stream.name), &by_stream[i]);
  }
  for (const auto& [order, lane] : ordered) lanes.push_back(std::move(*lane));
}

// Each range takes the first level of its thread that is free, which for nested ranges is their depth.
void add_thread_lanes(const Trace& trace, std::vector<FullLane>& lanes) {
  constexpr std::size_t kMostLevels = 64;
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<FullLane>> threads;
  for (const HostRange& range : trace.ranges) {
    std::vector<FullLane>& levels = threads[{range.process, range.thread}];
    std::size_t depth = 0;
    while (depth < std::min(levels.size(), kMostLevels - 1) &&
           levels[depth].items.back().time.end > range.time.start) {
      ++depth;
    }
    if (depth == levels.size()) {
      levels.push_back(
          {{LaneType::Thread, 0, static_cast<std::uint32_t>(depth), fmt::format("thread {}", range.thread)}});
    }
    levels[depth].items.push_back({range.time, range.name, WorkKind::Annotation});
  }
  for (auto& [thread, levels] : threads) std::ranges::move(levels, std::back_inserter(lanes));
}

struct FoldedItem {
  LaneItem item;
  std::uint64_t count = 1;
  Nanos busy = 0;
};

// Gathers events of one kind while they stay within `resolution` of the first.
std::vector<FoldedItem> fold(const std::vector<LaneItem>& items, Nanos resolution) {
  std::vector<FoldedItem> folded;
  std::array<std::size_t, 4> open{};  // by kind: 1 + the index of the item that is gathering
  for (const LaneItem& item : items) {
    std::size_t& gathering = open[static_cast<std::size_t>(item.kind)];
    if (gathering == 0 || item.time.end - folded[gathering - 1].item.time.start > resolution) {
      folded.push_back({item, 1, item.time.length()});
      gathering = item.time.length() <= resolution ? folded.size() : 0;
      continue;
    }
    FoldedItem& block = folded[gathering - 1];
    ++block.count;
    block.busy += std::max<Nanos>(item.time.end - std::max(item.time.start, block.item.time.end), 0);
    block.item.time.end = std::max(block.item.time.end, item.time.end);
    if (block.item.name != item.name) block.item.name = kNoName;
  }
  return folded;
}

class DetailEncoder {
 public:
  DetailEncoder(const Trace& trace, Nanos origin, Nanos resolution)
      : trace_(trace), detail_{origin, resolution}, local_names_(trace.names.size()) {}

  // False as soon as the budget is spent.
  bool add(const FullLane& lane, std::size_t budget) {
    constexpr std::size_t kLaneCost = 8;
    overhead_ += kLaneCost;
    detail_.lanes.push_back(lane.header);
    previous_start_ = detail_.origin;
    if (detail_.folded_below == 0) {
      return std::ranges::all_of(lane.items, [&](const LaneItem& item) { return append({item}) <= budget; });
    }
    return std::ranges::all_of(fold(lane.items, detail_.folded_below),
                               [&](const FoldedItem& item) { return append(item) <= budget; });
  }

  Detail take() { return std::move(detail_); }

 private:
  // Returns the size so far.
  std::size_t append(const FoldedItem& block) {
    const LaneItem& item = block.item;
    const bool is_folded = block.count > 1;
    append_varint(detail_.bytes, static_cast<std::uint64_t>(item.time.start - previous_start_));
    append_varint(detail_.bytes, static_cast<std::uint64_t>(item.time.length()));
    append_varint(detail_.bytes,
                  local_name(item.name) << 3U | (is_folded ? 4U : 0U) | static_cast<unsigned>(item.kind));
    if (is_folded) {
      append_varint(detail_.bytes, block.count);
      append_varint(detail_.bytes, static_cast<std::uint64_t>(block.busy));
    }
    previous_start_ = item.time.start;
    ++detail_.lanes.back().items;
    return detail_.bytes.size() + overhead_;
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
  std::size_t overhead_ = 0;
  Nanos previous_start_ = 0;
};

std::optional<Detail> encode_within(const Trace& trace, const std::vector<FullLane>& lanes, Nanos origin,
                                    Nanos resolution, std::size_t budget) {
  DetailEncoder encoder(trace, origin, resolution);
  const bool fits =
      std::ranges::all_of(lanes, [&](const FullLane& lane) { return encoder.add(lane, budget); });
  return fits ? std::optional(encoder.take()) : std::nullopt;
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
  std::erase_if(lanes, [](const FullLane& lane) { return lane.items.empty(); });

  Extent extent;
  for (const FullLane& lane : lanes) {
    for (const LaneItem& item : lane.items) extent.add(item.time);
  }
  const Interval all = extent.interval();
  if (auto exact = encode_within(trace, lanes, all.start, 0, budget)) return std::move(*exact);

  // Bisects for the smallest power of two that fits.
  Detail best{all.start, std::max<Nanos>(all.length(), 1)};
  int too_fine = -1;
  int coarse_enough =
      std::min(62, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(all.length()))) + 1);
  while (coarse_enough - too_fine > 1) {
    const int power = (too_fine + coarse_enough) / 2;
    auto folded = encode_within(trace, lanes, all.start, Nanos{1} << power, budget);
    (folded ? coarse_enough : too_fine) = power;
    if (folded) best = std::move(*folded);
  }
  return best;
}

}  // namespace rlinsight
