#include "folded_legs.h"

#include <algorithm>
#include <map>

namespace rlinsight {
namespace {

template <typename Value>
Value with_most_time(std::span<const PathLeg> legs, Value PathLeg::* member) {
  std::map<Value, Nanos> times;
  for (const PathLeg& leg : legs) times[leg.*member] += leg.time.length();
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

FoldedLeg as_one_leg(std::span<const PathLeg> legs) {
  const PathLeg& first = legs.front();
  FoldedLeg folded{first, static_cast<std::uint32_t>(legs.size()), first.worker, first.worker};
  if (legs.size() == 1) return folded;
  for (const PathLeg& leg : legs.subspan(1)) {
    folded.time = {std::min(folded.time.start, leg.time.start), std::max(folded.time.end, leg.time.end)};
    folded.split += leg.split;
    folded.is_inferred = folded.is_inferred || leg.is_inferred;
    folded.lacks_ranks = folded.lacks_ranks || leg.lacks_ranks;
    folded.first_worker = std::min(folded.first_worker, leg.worker);
    folded.last_worker = std::max(folded.last_worker, leg.worker);
  }
  folded.worker = with_most_time(legs, &PathLeg::worker);
  folded.stage = with_most_time(legs, &PathLeg::stage);
  folded.kind = with_most_time(legs, &PathLeg::kind);
  return folded;
}

}  // namespace

std::vector<FoldedLeg> folded_legs(std::span<const PathLeg> legs, Nanos least) {
  std::vector<FoldedLeg> folded;
  while (!legs.empty()) {
    std::size_t count = 1;
    Nanos length = legs.front().time.length();
    while (length < least && count < legs.size() && legs[count].time.length() < least)
      length += legs[count++].time.length();
    folded.push_back(as_one_leg(legs.first(count)));
    legs = legs.subspan(count);
  }
  return folded;
}

Nanos folding_length(const Replay& replay, std::size_t most) {
  std::size_t count = 0;
  for (const StepPath& path : replay.paths) count += path.legs.size();
  // Of two neighbours that remain, one is at least so long.
  return count <= most ? 0 : 2 * (replay.totals.length / static_cast<Nanos>(most) + 1);
}

}  // namespace rlinsight
