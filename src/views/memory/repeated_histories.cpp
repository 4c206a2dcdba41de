// Unless a job clears the allocator's history, the snapshot of step 2 also has the events of step 1.
#include <algorithm>
#include <map>
#include <tuple>

#include "digest.h"

namespace rlinsight {

std::vector<std::vector<HistoryEnd>> repeated_histories(const std::vector<MemoryDigest>& digests) {
  constexpr Nanos kClockDrift = 1000 * kMicrosecond;
  using Number = std::optional<std::int64_t>;
  // Names only narrow the search, since they need not have any of these. The events themselves are the proof.
  std::map<std::tuple<Number, Number, Number>, std::vector<std::size_t>> processes;
  for (std::size_t index = 0; index < digests.size(); ++index) {
    const CaptureOrigin& origin = digests[index].origin;
    if (!digests[index].history_ends.empty() && !digests[index].devices.empty())
      processes[{origin.replica, origin.rank, origin.pid}].push_back(index);
  }
  std::vector<std::vector<HistoryEnd>> repeated(digests.size());
  for (auto& [process, snapshots] : processes) {
    std::ranges::sort(snapshots, {}, [&](std::size_t index) {
      const MemoryDigest& digest = digests[index];
      return std::tuple(std::ranges::max(digest.history_ends, {}, &HistoryEnd::time).time, digest.origin.step,
                        std::string_view(digest.devices.front().file));
    });
    std::vector<HistoryEnd> earlier;
    for (const std::size_t index : snapshots) {
      const Nanos start = digests[index].devices.front().time.start - kClockDrift;
      std::ranges::copy_if(earlier, std::back_inserter(repeated[index]),
                           [start](const HistoryEnd& end) { return end.time >= start; });
      std::ranges::copy(digests[index].history_ends, std::back_inserter(earlier));
    }
  }
  return repeated;
}

}  // namespace rlinsight
