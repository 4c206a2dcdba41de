#include "predictor.h"

#include <algorithm>
#include <cmath>

#include "rlinsight/base/parallel.h"

namespace rlinsight::replay {
namespace {

// The edges' floats leave nothing finer.
Nanos to_microseconds(double time) {
  constexpr double kLongest = static_cast<double>(kLatestTime) / 4;
  return std::llround(std::clamp(time, -kLongest, kLongest) / kMicrosecond) * kMicrosecond;
}

// With all ranks profiled, a few unmatched calls off the path are not worth three replays.
bool needs_range(const RunGraph& run, const PathTotals& path) {
  return run.has_all_ranks ? path.unprofiled > path.length / 200
                           : std::ranges::any_of(run.joins, &Join::lacks_ranks);
}

bool is_mostly_unknown(const Replay& replay) {
  PathTotals totals = replay.totals;
  for (const StepPath& path : replay.paths) {
    for (const PathLeg& leg : path.legs) {
      if (leg.kind == LegKind::Transfer && leg.is_inferred && !leg.lacks_ranks)
        totals.inferred -= leg.time.length();
    }
  }
  return is_mostly_doubt(totals);
}

}  // namespace

Predictor::Predictor(const RunGraph& run, const Replay& replay)
    : run_(run),
      lacks_ranks_(needs_range(run, replay.totals)),
      is_mostly_doubt_(is_mostly_doubt(replay.totals)),
      is_mostly_unknown_(run.hides_hand_overs() || is_mostly_unknown(replay)),
      unchanged_(after(Change(run))) {}

Predictor::StepTimes Predictor::after(const Change& change) const {
  StepTimes times{};
  parallel_for_on_spare_threads(replays(), [&](std::size_t index) {
    times.at(index) = step_time_after(run_, change, static_cast<Absent>(index));
  });
  if (!lacks_ranks_) times.fill(times.front());
  return times;
}

Saving Predictor::saving(const StepTimes& before, const StepTimes& after, bool singles_out) const {
  const Nanos expected = to_microseconds(before[0] - after[0]);
  const Nanos unmoved = to_microseconds(before[1] - after[1]);
  const auto [least, most] = std::minmax({expected, unmoved, to_microseconds(before[2] - after[2])});
  if (is_mostly_unknown_) return {std::nullopt, std::min<Nanos>(least, 0), std::max<Nanos>(most, 0)};
  // In simulated jobs, timing pairs 99% of the calls rightly.
  if (is_mostly_doubt_) return {std::nullopt, least - std::abs(least) / 10, most + std::abs(most) / 10};
  if (most - least <= std::max(std::abs(expected) / 10, to_microseconds(unchanged_[0] / 100)))
    return {expected, expected, expected};
  // Most of it is time that may be waiting for ranks that were not profiled.
  const bool is_guess = !singles_out && std::abs(unmoved) < std::abs(expected) / 2;
  return {is_guess ? std::nullopt : std::optional(expected), least, most};
}

}  // namespace rlinsight::replay
