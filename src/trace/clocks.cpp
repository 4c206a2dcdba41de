#include "rlinsight/trace/clocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr Nanos kOneDay = 24 * (3600 * kSecond);

// The base time that puts the capture within a day of the others. Bases are months apart, so at most one
// fits.
std::optional<Nanos> fitting_base(const CaptureClock& capture, const std::set<Nanos>& known_bases,
                                  Interval others) {
  const Nanos period = capture.base_period;
  // Times that start near 0 count from the start of the capture, and would fit any base near the run.
  if (period == 0 || capture.time.start < 60 * kSecond) return std::nullopt;
  std::vector<Nanos> candidates(known_bases.begin(), known_bases.end());
  const Nanos floored = others.start / period * period;
  candidates.insert(candidates.end(), {floored, floored - period});
  for (const Nanos base : candidates) {
    const Nanos start = base + capture.time.start;
    if (start > others.start - kOneDay && start < others.end + kOneDay) return base;
  }
  return std::nullopt;
}

void note_boot_clocks(const std::vector<CaptureClock>& captures, Diagnostics& diagnostics) {
  const auto count =
      static_cast<std::uint64_t>(std::ranges::count(captures, Clock::Boot, &CaptureClock::clock));
  if (count < 2) return;
  diagnostics.push_back(diagnose(
      problems::kBootClock, "",
      fmt::format("the times of {} count from the start of their host", counted(count, "capture")), count));
}

}  // namespace

std::vector<ClockShift> common_clock(const std::vector<CaptureClock>& captures, Diagnostics& diagnostics) {
  std::vector<ClockShift> shifts;
  Extent wall;
  std::set<Nanos> known_bases;
  for (const CaptureClock& capture : captures) {
    shifts.push_back({capture.base, capture.clock == Clock::Wall});
    if (capture.clock != Clock::Wall) continue;
    wall.add({capture.base + capture.time.start, capture.base + capture.time.end});
    if (capture.base_period > 0 && capture.base > 0) known_bases.insert(capture.base);
  }
  if (wall.empty()) {
    note_boot_clocks(captures, diagnostics);
    return shifts;
  }

  for (std::size_t index = 0; index < captures.size(); ++index) {
    const CaptureClock& capture = captures[index];
    if (capture.clock == Clock::Wall) continue;
    const auto base = fitting_base(capture, known_bases, wall.interval());
    if (base) shifts[index] = {*base, true};
    diagnostics.push_back(
        base ? diagnose(problems::kClockGuessed, capture.file,
                        "it has no base time, so it was given the one that puts it beside the other captures")
             : diagnose(problems::kNoWallClock, capture.file,
                        "it has no wall-clock time, unlike other captures"));
  }
  return shifts;
}

}  // namespace rlinsight
