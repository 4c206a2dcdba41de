#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "../problems.h"
#include "questions.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

struct Defect {
  const Problem* problem;
  bool counts_captures;  // one diagnostic stands for them all; otherwise each has its own
  std::string_view words;
};

constexpr std::array<Defect, 7> kDefects{{
    {&problems::kNoDeviceActivity, true, "device activity is missing from"},
    {&problems::kDeviceRecordingStopped, true, "the device's recording stops early in"},
    {&problems::kSomeMiniBatches, true, "mini-batches are missing from"},
    {&problems::kOutsideSteps, true, "the driver's steps do not hold the stages of"},
    {&problems::kDurationCut, false, "impossible durations were cut in"},
    {&problems::kUnclosedFile, false, "the end may be missing from"},
    {&problems::kUnclosedRange, false, "a range never ends in"},
}};

std::uint64_t captures_that_open_late(const Timeline& timeline) {
  std::vector<std::pair<Nanos, Nanos>> times(timeline.captures.size());  // unrecorded, and in all
  for (const Span& span : timeline.spans) {
    if (timeline.captures[span.capture].device_recording_stopped) continue;
    times[span.capture].first += span.unrecorded();
    times[span.capture].second += span.time.length();
  }
  return static_cast<std::uint64_t>(
      std::ranges::count_if(times, [](const auto& time) { return time.first > time.second / 10; }));
}

std::string ranks_seen(const Timeline& timeline) {
  std::set<std::int64_t> ranks;
  std::set<std::int64_t> replicas;
  for (const Worker& worker : timeline.workers) {
    if (worker.replica) replicas.insert(*worker.replica);
    if (worker.rank && !worker.replica) ranks.insert(*worker.rank);
  }
  std::int64_t world = 0;
  for (const Capture& capture : timeline.captures) {
    if (!capture.origin.replica) world = std::max(world, capture.origin.world_size.value_or(0));
  }
  const std::string rollout = counted(replicas.size(), "rollout replica");
  if (ranks.empty()) return replicas.empty() ? "no capture names its rank" : "it has " + rollout;
  std::string trainer = counted(ranks.size(), "rank") + " of an unknown world size";
  if (world >= std::ssize(ranks))
    trainer = fmt::format("{} of {}", with_commas(ranks.size()),
                          counted(static_cast<std::uint64_t>(world), "rank"));
  return "it has " + trainer + (replicas.empty() ? "" : " and " + rollout);
}

// For captures with no known defect.
const char* answer_without_losses(const Timeline& timeline, bool lacks_ranks) {
  if (lacks_ranks) return "For the profiled ranks";
  const bool names_ranks =
      std::ranges::any_of(timeline.workers, [](const Worker& one) { return one.rank || one.replica; });
  const bool knows_world = std::ranges::any_of(
      timeline.captures, [](const Capture& one) { return one.origin.world_size.has_value(); });
  return names_ranks && knows_world ? "Yes" : "For the profiled processes";
}

}  // namespace

void diagnose_completeness(DiagnosisContext& context, const Diagnostics& diagnostics) {
  std::set<std::string_view> lost;
  std::map<std::string_view, std::uint64_t> counts;
  std::map<std::string_view, std::set<std::string_view>> files;
  for (const Diagnostic& one : diagnostics) {
    if (one.severity == Severity::Loss) lost.insert(one.file);
    counts[one.code] += one.count;
    files[one.code].insert(one.file);
  }

  const auto skewed = static_cast<std::uint64_t>(
      std::ranges::count_if(context.clock_offsets, [](Nanos offset) { return offset != 0; }));
  const bool unplaced = counts[problems::kNoWallClock.code] + counts[problems::kBootClock.code] > 0;

  std::vector<std::string> parts{
      ranks_seen(context.timeline),
      lost.empty() ? "every file was read" : "data was lost from " + counted(lost.size(), "file")};

  for (const auto& [problem, counts_captures, words] : kDefects) {
    const std::uint64_t captures = counts_captures ? counts[problem->code] : files[problem->code].size();
    if (captures > 0) parts.push_back(fmt::format("{} {}", words, counted(captures, "capture")));
  }
  if (const std::uint64_t late = captures_that_open_late(context.timeline); late > 0)
    parts.push_back("work that was queued earlier is missing from the start of " + counted(late, "capture"));
  if (counts[problems::kShortLastStep.code] > 0) parts.emplace_back("the last step ends early");
  const bool has_defects = parts.size() > 2;
  if (skewed > 0) {
    parts.push_back("the clock is off on " + counted(skewed, "rank"));
  } else if (unplaced) {
    parts.emplace_back("not every capture has a wall clock");
  } else if (context.clocks_compared > 0) {
    parts.push_back(fmt::format("the collectives of {} show no clock offset{}",
                                counted(context.clocks_compared, "rank"),
                                context.clocks_are_apart ? " within their groups" : ""));
  } else if (context.timeline.workers.size() > 1) {
    parts.emplace_back("no shared collective checks the clocks");
  }
  const bool sound = lost.empty() && !has_defects && skewed == 0 && !unplaced;
  const char* const verdict = answer_without_losses(context.timeline, counts[problems::kSomeRanks.code] > 0);
  context.diagnosis.answers.push_back(
      {.topic = "trust",
       .question = "Can the capture be trusted?",
       .message = fmt::format("{}: {}.", sound ? verdict : "In part", joined(parts, "; ")),
       .is_caution = !sound});
}

}  // namespace rlinsight
