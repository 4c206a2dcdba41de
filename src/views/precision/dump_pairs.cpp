#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "checks.h"
#include "problems.h"

namespace rlinsight::precision {
namespace {

// Dumps carry no time, so the order within a step is that of verl's training loop.
std::ptrdiff_t place_in_step(const std::optional<std::string>& stage) {
  static constexpr std::array<std::string_view, 7> kOrder{
      "rollout_generate",     "compute_rm_score", "actor_compute_log_prob",
      "ref_compute_log_prob", "compute_values",   "critic_update",
      "actor_update"};
  return std::ranges::find(kOrder, stage.value_or("")) - kOrder.begin();
}

using Step = std::optional<std::int64_t>;

std::set<Step> steps_in(const std::vector<DumpId>& dumps) {
  std::set<Step> steps;
  for (const DumpId& dump : dumps) steps.insert(dump.step);
  return steps;
}

// Equal steps are paired. Runs with no step in common are paired first with first, and so on.
std::map<Step, Step> pair_steps(const std::set<Step>& run, const std::set<Step>& baseline) {
  std::map<Step, Step> pairs;
  for (const Step& step : run) {
    if (baseline.contains(step)) pairs[step] = step;
  }
  if (!pairs.empty()) return pairs;
  for (auto ours = run.begin(), theirs = baseline.begin(); ours != run.end() && theirs != baseline.end();)
    pairs[*ours++] = *theirs++;
  return pairs;
}

bool any_has_stage(const std::vector<DumpId>& dumps) {
  return std::ranges::any_of(dumps, [](const DumpId& dump) { return dump.stage.has_value(); });
}

std::vector<std::optional<std::size_t>> pair_by_place(const std::vector<DumpId>& run,
                                                      const std::vector<DumpId>& baseline) {
  const bool by_stage = any_has_stage(run) && any_has_stage(baseline);
  // A process without a rank is the only one, which a distributed run calls 0.
  const auto key_of = [by_stage](const DumpId& dump, Step step) {
    return std::tuple(step, by_stage ? dump.stage : std::nullopt, dump.rank.value_or(0));
  };
  std::multimap<decltype(key_of({}, {})), std::size_t> unpaired;
  for (std::size_t index = 0; index < baseline.size(); ++index)
    unpaired.emplace(key_of(baseline[index], baseline[index].step), index);
  const std::map<Step, Step> steps = pair_steps(steps_in(run), steps_in(baseline));

  std::vector<std::optional<std::size_t>> partners(run.size());
  for (std::size_t index = 0; index < run.size(); ++index) {
    const auto step = steps.find(run[index].step);
    if (step == steps.end()) continue;
    const auto [first, last] = unpaired.equal_range(key_of(run[index], step->second));
    if (first == last) continue;
    const auto same_call = std::find_if(first, last, [&](const auto& one) {
      return baseline[one.second].inner_step == run[index].inner_step;
    });
    partners[index] = unpaired.extract(same_call != last ? same_call : first).mapped();
  }
  return partners;
}

}  // namespace

bool ran_before(const DumpId& left, const DumpId& right) {
  if (left.step != right.step) return left.step < right.step;
  if (place_in_step(left.stage) != place_in_step(right.stage))
    return place_in_step(left.stage) < place_in_step(right.stage);
  return std::tie(left.stage, left.inner_step, left.rank, left.file) <
         std::tie(right.stage, right.inner_step, right.rank, right.file);
}

std::vector<std::optional<std::size_t>> pair_dumps(const std::vector<DumpId>& run,
                                                   const std::vector<DumpId>& baseline,
                                                   Diagnostics& diagnostics) {
  auto partners = pair_by_place(run, baseline);
  if (run.size() == 1 && baseline.size() == 1) partners[0] = 0;
  for (std::size_t index = 0; index < run.size(); ++index) {
    if (!partners[index]) continue;
    const DumpId& ours = run[index];
    const DumpId& theirs = baseline[*partners[index]];
    if (std::tie(ours.step, ours.stage) == std::tie(theirs.step, theirs.stage) &&
        ours.rank.value_or(0) == theirs.rank.value_or(0))
      continue;
    diagnostics.push_back(diagnose(problems::kPairedByOrder, "",
                                   fmt::format("the baseline's folders differ, so dumps are paired in order, "
                                               "starting with ({}) against its ({})",
                                               dump_label(ours), dump_label(theirs))));
    break;
  }
  return partners;
}

}  // namespace rlinsight::precision
