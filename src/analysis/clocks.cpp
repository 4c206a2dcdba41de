#include "clocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

// Kineto's base is the wall clock, floored to a multiple of this.
constexpr Nanos kKinetoPeriod = 7'889'238 * kSecond;
constexpr Nanos kOneDay = 24 * (3600 * kSecond);

Nanos first_start(const Digest& digest) { return digest.spans.front().time.start; }

// The base that puts the capture within a day of the others, which only the right one can.
std::optional<Nanos> fitting_base(const Digest& digest, const std::set<Nanos>& known_bases, Interval others) {
  std::vector<Nanos> candidates(known_bases.begin(), known_bases.end());
  const Nanos floored = others.start / kKinetoPeriod * kKinetoPeriod;
  candidates.insert(candidates.end(), {floored, floored - kKinetoPeriod});
  // Times that start near 0 count from the start of the capture, and would fit any base near the run.
  if (digest.capture.format != "torch" || first_start(digest) < 60 * kSecond) return std::nullopt;
  for (const Nanos base : candidates) {
    const Nanos start = base + first_start(digest);
    if (start > others.start - kOneDay && start < others.end + kOneDay) return base;
  }
  return std::nullopt;
}

void shift(Digest& digest, Nanos by) {
  digest.capture.clock_shift += by;
  digest.capture.detail.origin += by;
  for (Span& span : digest.spans) span.time = {span.time.start + by, span.time.end + by};
}

}  // namespace

void move_to_common_clock(std::vector<Digest>& digests, Diagnostics& diagnostics) {
  Extent wall;
  std::set<Nanos> known_bases;
  for (Digest& digest : digests) {
    shift(digest, digest.base);
    if (digest.clock != Clock::Wall) continue;
    for (const Span& span : digest.spans) wall.add(span.time);
    if (digest.capture.format == "torch" && digest.base > 0) known_bases.insert(digest.base);
  }

  const auto boot_clocks =
      static_cast<std::uint64_t>(std::ranges::count(digests, Clock::Boot, &Digest::clock));
  if (wall.empty()) {
    if (boot_clocks < 2) return;
    diagnostics.push_back(diagnose(
        problems::kBootClock, "",
        fmt::format("the times of {} count from the start of their host", counted(boot_clocks, "capture")),
        boot_clocks));
    return;
  }
  for (Digest& digest : digests) {
    if (digest.clock == Clock::Wall) continue;
    const auto base = fitting_base(digest, known_bases, wall.interval());
    shift(digest, base.value_or(0));
    digest.capture.has_wall_clock = base.has_value();
    diagnostics.push_back(
        base ? diagnose(problems::kClockGuessed, digest.capture.file,
                        "it has no base time, so it was given the one that puts it beside the other captures")
             : diagnose(problems::kNoWallClock, digest.capture.file,
                        "it has no wall-clock time, unlike other captures"));
  }
}

std::optional<Interval> wall_clock_time(const Timeline& timeline) {
  if (std::ranges::all_of(timeline.captures, &Capture::has_wall_clock)) return std::nullopt;
  Extent extent;
  for (const Span& span : timeline.spans) {
    if (timeline.captures[span.capture].has_wall_clock) extent.add(span.time);
  }
  return extent.empty() ? std::nullopt : std::optional(extent.interval());
}

}  // namespace rlinsight
