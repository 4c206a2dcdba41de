#include "plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include "remedies.h"
#include "rlinsight/base/parallel.h"

namespace rlinsight::replay {
namespace {

// A remedy, and what it saves by itself.
struct Candidate {
  Remedy remedy;
  std::optional<Saving>* result = nullptr;  // in its finding; null for a standard question
  bool is_for_plan = true;
  Saving saving;
  TimelineFinding* finding = nullptr;
  std::optional<Predictor::StepTimes> alone;  // with no other change, if it was weighed so
};

// Nobody keeps a fix that makes the steps longer, as evening out a short pipeline can.
Saving gain_of(const Remedy& remedy, const Saving& saving) {
  return {saving.expected ? std::optional(std::max<Nanos>(*saving.expected, 0)) : std::nullopt,
          std::max<Nanos>(saving.least, 0), std::max<Nanos>(saving.most, 0), remedy.is_limit};
}

// The costliest stories first, since a large run with many findings has time for only some.
std::vector<Candidate> candidates_of(DiagnosisContext& context, const RunGraph& run, std::size_t effort) {
  constexpr std::size_t kMostEffort = 300'000'000;
  constexpr std::size_t kFewestFindings = 8;
  constexpr std::size_t kMostFindings = 2000;
  std::vector<TimelineFinding>& findings = context.diagnosis.findings;
  std::ranges::stable_sort(findings, std::greater(), &Finding::cost);
  std::map<std::uint32_t, std::vector<const TimelineFinding*>> stories;
  for (const TimelineFinding& finding : findings) {
    if (!finding.fault.story) continue;
    std::vector<const TimelineFinding*>& story = stories[*finding.fault.story];
    story.insert(finding.is_retold ? story.end() : story.begin(), &finding);
  }
  std::vector<Candidate> candidates;
  const auto add = [&](const std::vector<const TimelineFinding*>& some, TimelineFinding& first,
                       std::optional<Saving>& result, bool is_for_plan) {
    if (auto remedy = remedy_of(context, run, some))
      candidates.push_back({std::move(*remedy), &result, is_for_plan, {}, &first});
  };
  for (TimelineFinding& finding : findings) {
    if (finding.is_retold) continue;
    const bool tells_story = finding.fault.story && stories[*finding.fault.story].size() > 1;
    if (tells_story) add(stories[*finding.fault.story], finding, finding.story_saving, true);
    add({&finding}, finding, finding.saving, !tells_story);
  }
  for (TimelineFinding& finding : findings) {
    if (finding.is_retold) add({&finding}, finding, finding.saving, false);
  }
  const std::size_t most =
      std::clamp(kMostEffort / (effort + 100 * run.parts.size()), kFewestFindings, kMostFindings);
  candidates.resize(std::min(candidates.size(), most));
  for (Remedy& remedy : standard_remedies(context, run)) candidates.push_back({std::move(remedy)});
  return candidates;
}

// The cost of a bottleneck leaves out what culprits explain, and so does its saving.
void weigh(const RunGraph& run, const Predictor& predictor, std::vector<Candidate>& candidates) {
  const auto is_bottleneck = [](const Candidate& one) {
    return one.result != nullptr && one.remedy.is_limit;
  };
  const auto has_culprit = [](const Candidate& one) { return one.is_for_plan && !one.remedy.is_limit; };
  std::optional<Change> cured;
  Predictor::StepTimes cured_times{};
  if (std::ranges::any_of(candidates, is_bottleneck) && std::ranges::any_of(candidates, has_culprit)) {
    cured.emplace(run);
    for (const Candidate& one : candidates) {
      if (has_culprit(one)) one.remedy.apply(*cured);
    }
    cured->singles_out = false;
    cured_times = predictor.after(*cured);
  }
  parallel_for_on_spare_threads(candidates.size(), [&](std::size_t index) {
    Candidate& one = candidates[index];
    const bool comes_after = cured && is_bottleneck(one);
    Change change = comes_after ? *cured : Change(run);
    one.remedy.apply(change);
    const Predictor::StepTimes times = predictor.after(change);
    if (!comes_after) one.alone = times;
    one.saving = gain_of(one.remedy, predictor.saving(comes_after ? cured_times : predictor.unchanged(),
                                                      times, change.singles_out));
  });
}

constexpr std::size_t kMostTries = 12;  // of findings

// The plan so far with one more remedy.
struct Attempt {
  Change change;
  Predictor::StepTimes times{};
  bool singles_out = false;  // the remedy does
};

// Most candidates are turned down, so threads that would be idle try the next ones too.
class Attempts {
 public:
  Attempts(const RunGraph& run, const Predictor& predictor, std::span<const Candidate> candidates,
           unsigned jobs)
      : predictor_(predictor),
        candidates_(candidates),
        at_once_(std::max(jobs / predictor.replays(), 1U)),
        plan_(run) {}

  // `tries` is how many findings have been tried, with this one.
  Attempt take(std::size_t index, std::size_t tries) {
    if (!ready_.contains(index)) make_from(index, tries);
    return std::move(ready_.extract(index).mapped());
  }

  void accept(Change change) {
    plan_ = std::move(change);
    is_empty_ = false;
    ready_.clear();
  }

 private:
  void make_from(std::size_t first, std::size_t tries) {
    std::vector<std::size_t> chosen{first};
    for (std::size_t index = first + 1; !is_empty_ && index < candidates_.size() && chosen.size() < at_once_;
         ++index) {
      if (candidates_[index].result == nullptr || ++tries <= kMostTries) chosen.push_back(index);
    }
    for (const std::size_t index : chosen) ready_.emplace(index, Attempt{plan_});
    parallel_for_on_spare_threads(chosen.size(), [&](std::size_t position) {
      const Candidate& one = candidates_[chosen[position]];
      Attempt& next = ready_.at(chosen[position]);
      next.change.singles_out = false;
      one.remedy.apply(next.change);
      next.singles_out = next.change.singles_out;
      next.change.singles_out |= plan_.singles_out;
      next.times = is_empty_ && one.alone ? *one.alone : predictor_.after(next.change);
    });
  }

  const Predictor& predictor_;
  std::span<const Candidate> candidates_;
  std::size_t at_once_;
  Change plan_;
  bool is_empty_ = true;
  std::map<std::size_t, Attempt> ready_;  // by candidate
};

// A particular fix comes before a limit unless it is far smaller, since the limit would swallow it. The
// standard questions come last.
std::vector<PlanItem> plan_of(const RunGraph& run, const Predictor& predictor,
                              std::vector<Candidate> candidates, Nanos step_time, unsigned jobs) {
  constexpr std::size_t kLongestPlan = 5;
  const auto matters = [&](const Candidate& one, const Saving& saving) {
    return saving.middle() >= std::max(step_time / (one.result != nullptr ? 100 : 20), kSmallestCost);
  };
  std::erase_if(candidates, [](const Candidate& one) { return !one.is_for_plan; });
  std::ranges::stable_sort(candidates, {}, [](const Candidate& one) {
    return std::tuple(one.result == nullptr, -one.saving.middle() / (one.remedy.is_limit ? 4 : 1));
  });
  std::vector<PlanItem> plan;
  Attempts attempts(run, predictor, candidates, jobs);
  Predictor::StepTimes times = predictor.unchanged();
  Nanos remaining = step_time;
  std::size_t tries = 0;
  for (const Candidate& one : candidates) {
    if (plan.size() == kLongestPlan) break;
    if ((plan.empty() && !matters(one, one.saving)) || (one.result != nullptr && ++tries > kMostTries))
      continue;
    // The side with slack gains only before the first step or after the last.
    if (plan.empty() && run.pace && one.remedy.side && one.remedy.side != run.pace->side) continue;
    Attempt next = attempts.take(static_cast<std::size_t>(&one - candidates.data()), tries);
    const Saving saving = gain_of(one.remedy, predictor.saving(times, next.times, next.singles_out));
    if (!matters(one, saving) || (one.result == nullptr && !saving.expected)) continue;
    remaining -= saving.expected.value_or(saving.least);
    if (one.finding != nullptr) one.finding->plan_item = plan.size();
    plan.push_back({one.remedy.words, one.remedy.source, saving, remaining});
    times = next.times;
    attempts.accept(std::move(next.change));
  }
  return plan;
}

}  // namespace

void make_plan(DiagnosisContext& context, const RunGraph& run, const Predictor& predictor, unsigned jobs) {
  Replay& result = context.diagnosis.replay;
  std::vector<Candidate> candidates = candidates_of(context, run, predictor.effort());
  weigh(run, predictor, candidates);
  for (const Candidate& one : candidates) {
    // A range from 0 to 0 would say that nothing is saved, where nothing is known.
    if (!one.saving.expected && !one.saving.is_range()) continue;
    if (one.result == nullptr) {
      result.limits.push_back(
          {one.remedy.source, one.remedy.words, {one.saving.expected, one.saving.least, one.saving.most}});
    } else {
      *one.result = one.saving;
    }
  }
  result.plan = plan_of(run, predictor, std::move(candidates), result.step_time, jobs);
}

}  // namespace rlinsight::replay
