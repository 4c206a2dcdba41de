#include "coverage.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "problems.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "step_summary.h"

namespace rlinsight {
namespace {

void note_missing_ranks(const Timeline& timeline, Diagnostics& diagnostics) {
  struct World {
    std::int64_t size = 0;
    std::set<std::int64_t> ranks;
  };
  std::map<std::optional<std::int64_t>, World> by_replica;
  for (const Capture& capture : timeline.captures) {
    World& world = by_replica[capture.origin.replica];
    world.size = std::max(world.size, capture.origin.world_size.value_or(0));
    if (capture.origin.rank) world.ranks.insert(*capture.origin.rank);
  }
  std::int64_t rollout_seen = 0;
  std::int64_t rollout_size = 0;
  for (const auto& [replica, world] : by_replica) {
    const auto seen = static_cast<std::int64_t>(world.ranks.size());
    if (replica) {
      rollout_seen += seen;
      rollout_size += std::clamp<std::int64_t>(world.size, seen, std::max<std::int64_t>(seen, 1 << 24));
    } else if (seen > 0 && seen < world.size) {
      const std::string list = shortened(number_ranges({world.ranks.begin(), world.ranks.end()}), 60);
      diagnostics.push_back(diagnose(problems::kSomeRanks, "",
                                     fmt::format("the report covers {} of {} ranks ({})", with_commas(seen),
                                                 with_commas(world.size), list),
                                     static_cast<std::uint64_t>(world.size - seen)));
    }
  }
  if (rollout_seen > 0 && rollout_seen < rollout_size) {
    diagnostics.push_back(diagnose(problems::kSomeRanks, "",
                                   fmt::format("the report covers {} of the {} ranks of its rollout replicas",
                                               with_commas(rollout_seen), with_commas(rollout_size)),
                                   static_cast<std::uint64_t>(rollout_size - rollout_seen)));
  }
}

using ReplicaAndRank = std::pair<std::optional<std::int64_t>, std::int64_t>;

// `by_step` has the ranks that ran one stage, as indices into `ranks`.
void add_absences(const std::map<std::int64_t, std::vector<std::uint32_t>>& by_step,
                  const std::vector<ReplicaAndRank>& ranks,
                  std::map<ReplicaAndRank, std::set<std::int64_t>>& absences) {
  std::vector<std::uint32_t> all;
  std::vector<std::optional<std::int64_t>> seen_in(ranks.size());
  for (const auto& [step, present] : by_step) {
    for (const std::uint32_t rank : present) {
      if (!std::exchange(seen_in[rank], step)) all.push_back(rank);
    }
  }
  for (const auto& [step, present] : by_step) {
    for (const std::uint32_t rank : present) seen_in[rank] = step;
    for (const std::uint32_t rank : all) {
      if (seen_in[rank] != step) absences[ranks[rank]].insert(step);
    }
  }
}

// A rank whose files stop, or begin late. A stage counts only in the steps in which some rank recorded it.
void note_ranks_missing_in_steps(const Timeline& timeline, Diagnostics& diagnostics) {
  std::map<ReplicaAndRank, std::uint32_t> numbers;
  std::vector<std::optional<std::uint32_t>> number_of;  // by worker
  std::vector<ReplicaAndRank> ranks;
  for (const Worker& worker : timeline.workers) {
    const ReplicaAndRank rank(worker.replica, worker.rank.value_or(-1));
    const auto [entry, is_new] = numbers.try_emplace(rank, ranks.size());
    if (is_new) ranks.push_back(rank);
    number_of.push_back(worker.rank || worker.replica ? std::optional(entry->second) : std::nullopt);
  }
  std::map<std::uint32_t, std::map<std::int64_t, std::vector<std::uint32_t>>> by_stage;
  for (const Span& span : timeline.spans) {
    if (const auto number = number_of[span.worker]; span.stage && span.step && number)
      by_stage[*span.stage][*span.step].push_back(*number);
  }
  std::map<ReplicaAndRank, std::set<std::int64_t>> absences;
  for (const auto& [stage, by_step] : by_stage) add_absences(by_step, ranks, absences);
  if (absences.empty()) return;
  const auto& [first, steps] = *absences.begin();
  const std::string replica = first.first ? fmt::format("replica {} ", *first.first) : "";
  const std::string rank = first.second < 0 ? "" : fmt::format("rank {} ", first.second);
  diagnostics.push_back(diagnose(
      problems::kRanksInSomeSteps, "",
      fmt::format("{}{}is missing from stages of step{} {}{}", replica, rank, steps.size() > 1 ? "s" : "",
                  shortened(number_ranges({steps.begin(), steps.end()}), 60),
                  absences.size() > 1 ? fmt::format(", and {} from some steps too",
                                                    counted(absences.size() - 1, "other rank"))
                                      : ""),
      absences.size()));
}

// A rollout can be ahead of the step that trains on it.
bool misses_its_step(const Timeline& timeline, const Span& span) {
  const Step* const step = timeline.step_of(span);
  return step != nullptr && span.pool == Pool::Trainer && timeline.captures[span.capture].has_wall_clock &&
         (span.time.start > step->time.end || span.time.end < step->time.start);
}

// One note for all such captures, under the name of the first.
void note_captures(const Timeline& timeline, const std::set<std::uint32_t>& captures, const Problem& problem,
                   std::string_view cause, Diagnostics& diagnostics) {
  if (captures.empty()) return;
  const std::string others =
      captures.size() == 1 ? "" : fmt::format(" and {}", counted(captures.size() - 1, "other"));
  diagnostics.push_back(diagnose(problem, timeline.captures[*captures.begin()].file,
                                 fmt::format("{} this capture{}", cause, others), captures.size()));
}

}  // namespace

void note_coverage(const Timeline& timeline, Diagnostics& diagnostics) {
  note_missing_ranks(timeline, diagnostics);
  note_ranks_missing_in_steps(timeline, diagnostics);
  if (const std::vector<std::string> missing = stages_missing_at_end(timeline); !missing.empty()) {
    diagnostics.push_back(diagnose(problems::kShortLastStep, "",
                                   fmt::format("step {}, the last, has no {}", timeline.steps.back().number,
                                               shortened(joined(missing, ", "), 200))));
  }
  std::set<std::uint32_t> without_device;
  std::set<std::uint32_t> folded;
  std::set<std::uint32_t> stopped;
  std::set<std::uint32_t> partial;
  std::set<std::uint32_t> outside;
  for (const Span& span : timeline.spans) {
    if (timeline.captures[span.capture].device_recording_stopped) stopped.insert(span.capture);
    if (timeline.captures[span.capture].has_some_mini_batches) partial.insert(span.capture);
    if (misses_its_step(timeline, span)) outside.insert(span.capture);
    if (!span.has_device_data && timeline.workers[span.worker].pool != Pool::Driver)
      without_device.insert(span.capture);
    if (timeline.captures[span.capture].detail.folded_below > 0) folded.insert(span.capture);
  }
  note_captures(timeline, without_device, problems::kNoDeviceActivity, "no device activity was recorded in",
                diagnostics);
  note_captures(timeline, stopped, problems::kDeviceRecordingStopped,
                "launches go on, but the profiler stopped recording the device in", diagnostics);
  note_captures(timeline, partial, problems::kSomeMiniBatches, "only some mini-batches were recorded in",
                diagnostics);
  note_captures(timeline, outside, problems::kOutsideSteps, "no step of the driver holds the stages of",
                diagnostics);
  note_captures(timeline, folded, problems::kDetailFolded, "to keep the page small, it folds the events of",
                diagnostics);
}

}  // namespace rlinsight
