#include "coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "problems.h"
#include "rlinsight/base/text.h"

namespace rlinsight::precision {
namespace {

using StageName = std::optional<std::string>;

// The actor's stages run on the same workers. Other models may have workers of their own.
StageName model_of(const StageName& stage) { return stage && stage->starts_with("actor_") ? "actor" : stage; }

std::string shortfall_text(Shortfall what, const std::vector<const DumpId*>& dumps) {
  const DumpId& first = *dumps.front();
  const std::string some = counted(dumps.size(), "dump");
  const std::string example = fmt::format("{} {}", dumps.size() > 1 ? ", such as" : ":",
                                          first.file.empty() ? dump_label(first) : first.file);
  switch (what) {
    case Shortfall::Absent:
      return fmt::format("this run lacks {} that its other steps or stages have{}", some, example);
    case Shortfall::OnlyInBaseline:
      return fmt::format("this run has no counterpart for {} of the baseline{}", some, example);
    case Shortfall::Unread:
      return fmt::format("statistics are missing from {} of this run{}", some, example);
    case Shortfall::NotInBaseline:
      return fmt::format("the baseline has no counterpart for {}{}", some, example);
    case Shortfall::BaselineUnread:
      return fmt::format("statistics are missing from {} of the baseline{}", some, example);
    case Shortfall::OpsUnmatched:
      break;
  }
  return fmt::format("many ops are on one side only in {}{}", some, example);
}

}  // namespace

bool leaves_ops_unmatched(const OpCounts& counts) {
  constexpr std::size_t kOddCalls = 16;
  const std::size_t surplus = std::max(counts.run_only, counts.baseline_only);
  return surplus > counts.compared || (surplus > kOddCalls && 10 * surplus > surplus + counts.compared);
}

std::vector<DumpShortfall> absent_dumps(const std::vector<DumpId>& dumps) {
  using Rank = std::optional<std::int64_t>;
  std::set<std::tuple<std::int64_t, StageName, Rank>> present;
  // Dumps without a stage were not written by verl, so their steps are another count.
  std::map<bool, std::set<std::int64_t>> steps;
  std::set<StageName> stages;
  std::map<StageName, std::set<Rank>> ranks;
  for (const DumpId& dump : dumps) {
    if (!dump.step) continue;
    present.emplace(*dump.step, dump.stage, dump.rank);
    steps[dump.stage.has_value()].insert(*dump.step);
    stages.insert(dump.stage);
    ranks[model_of(dump.stage)].insert(dump.rank);
  }
  std::vector<DumpShortfall> absent;
  for (const StageName& stage : stages) {
    for (const std::int64_t step : steps[stage.has_value()]) {
      for (const Rank& rank : ranks[model_of(stage)]) {
        if (!present.contains({step, stage, rank}))
          absent.push_back({Shortfall::Absent, {.step = step, .stage = stage, .rank = rank}});
      }
    }
  }
  return absent;
}

std::vector<Gap> gaps_of(const std::vector<DumpShortfall>& shortfalls, Diagnostics& diagnostics) {
  std::map<std::pair<Shortfall, StageName>, std::vector<const DumpId*>> grouped;
  for (const DumpShortfall& one : shortfalls) grouped[{one.what, one.dump.stage}].push_back(&one.dump);
  std::vector<Gap> gaps;
  for (const auto& [key, dumps] : grouped) {
    const auto& [what, stage] = key;
    gaps.push_back({stage, shortfall_text(what, dumps), what >= Shortfall::NotInBaseline});
    if (what == Shortfall::Unread || what == Shortfall::BaselineUnread) continue;
    diagnostics.push_back(
        diagnose(what == Shortfall::Absent ? problems::kMissingDumps : problems::kNotCompared, "",
                 gaps.back().reason, dumps.size()));
  }
  return gaps;
}

}  // namespace rlinsight::precision
