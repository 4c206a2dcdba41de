#include "typical_steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rlinsight/base/text.h"

namespace rlinsight {
namespace typical_steps {
namespace {

constexpr std::size_t kNeighbours = 10;  // on each side
constexpr std::size_t kFewestNeighbours = 3;
constexpr double kNotable = 0.1;

using Steps = std::vector<const LoggedStep*>;

template <typename Value>
double quantile(const Steps& steps, Value value, double share = 0.5) {
  std::vector<double> values;
  for (const LoggedStep* step : steps) {
    if (const double own = std::invoke(value, *step); !std::isnan(own)) values.push_back(own);
  }
  if (values.empty()) return NAN;
  const auto at = values.begin() + std::llround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

std::string duration(double seconds) { return human_duration(std::llround(seconds * kSecond)); }

// A profile may hold only a part of a stage, but not a small part of every one.
bool has_like_stages(const LoggedRun& run, const Timeline& timeline) {
  bool shares_stage = false;
  for (const Step& step : timeline.steps) {
    for (const StepStage& stage : step.stages) {
      const auto logged = run.stages.find(timeline.stages[stage.stage].name);
      if (logged == run.stages.end()) continue;
      if (static_cast<double>(stage.wall) > 0.3 * logged->second * kSecond ||
          timeline.stages[stage.stage].has_some_mini_batches)
        return true;
      shares_stage = true;
    }
  }
  return !shares_stage;
}

// The log's rows for the timeline's steps. None unless it has them all, and each is long enough to hold its
// profile, which a step of another run often is not.
Steps profiled_in(const LoggedRun& run, const Timeline& timeline) {
  Steps found;
  for (const Step& step : timeline.steps) {
    const auto row = std::ranges::lower_bound(run.steps, step.number, {}, &LoggedStep::number);
    if (row == run.steps.end() || row->number != step.number) return {};
    Nanos longest_stage = 0;
    for (const StepStage& stage : step.stages) longest_stage = std::max(longest_stage, stage.attributed);
    if (row->seconds * kSecond < 0.8 * static_cast<double>(longest_stage)) return {};
    found.push_back(&*row);
  }
  return found;
}

std::string overhead_text(const Steps& profiled, const Steps& near) {
  const double own = quantile(profiled, &LoggedStep::seconds);
  const double usual = quantile(near, &LoggedStep::seconds);
  const std::string facts = fmt::format("By the log, a profiled step took {}, and the {} around it {}.",
                                        duration(own), counted(near.size(), "step"), duration(usual));
  // Time grows with tokens at most in proportion, so only what lies beyond that is the profiler's.
  const double tokens = quantile(profiled, &LoggedStep::tokens) / quantile(near, &LoggedStep::tokens);
  const double more_work = tokens > 1 ? tokens : 1;
  if (own / more_work <= std::max(quantile(near, &LoggedStep::seconds, 0.9), 1.02 * usual))
    return facts + " That is within their spread, so no slowing by the profiler shows.";
  return facts + fmt::format(" So the profiler slowed it by about {:.0f}%{}.",
                             100 * (own / more_work / usual - 1),
                             more_work > 1.02 ? ", beyond what its tokens explain" : "");
}

// Why they are not typical; empty if they are.
std::string difference_text(const Steps& profiled, const Steps& near, const Steps& others) {
  const auto differs = [](double ratio) { return std::abs(ratio - 1) > kNotable; };
  const double tokens = quantile(profiled, &LoggedStep::tokens) / quantile(others, &LoggedStep::tokens);
  const double usual = quantile(others, &LoggedStep::seconds);
  const double pace = quantile(near, &LoggedStep::seconds) / usual;
  if (differs(tokens)) {
    return fmt::format("{} {:.0f}% {} tokens than the run's median step.",
                       profiled.size() > 1 ? "they have" : "it has", 100 * std::abs(tokens - 1),
                       tokens > 1 ? "more" : "fewer");
  }
  if (!differs(pace)) return "";
  return fmt::format("in that part of the run, steps are {:.0f}% {} than its median of {}.",
                     100 * std::abs(pace - 1), pace > 1 ? "slower" : "faster", duration(usual));
}

Steps neighbours_of(const Steps& profiled, const Steps& others) {
  Steps near = others;
  std::erase_if(near, [&](const LoggedStep* step) {
    return step - profiled.back() > std::ptrdiff_t{kNeighbours} ||
           profiled.front() - step > std::ptrdiff_t{kNeighbours};
  });
  return near;
}

// A fast and a slow step would pass for typical together, so steps that lie apart are judged apart.
std::vector<Steps> stretches_of(const Steps& profiled) {
  std::vector<Steps> stretches;
  for (const LoggedStep* step : profiled) {
    if (stretches.empty() || step - stretches.back().back() > 1) stretches.emplace_back();
    stretches.back().push_back(step);
  }
  return stretches;
}

std::string answer_text(const LoggedRun& run, const Steps& profiled) {
  Steps others;
  for (const LoggedStep& step : run.steps) {
    if (!step.is_warm_up && !std::ranges::binary_search(profiled, &step)) others.push_back(&step);
  }
  Steps warm = profiled;
  std::erase_if(warm, [](const LoggedStep* step) { return step->is_warm_up; });
  if (warm.empty())
    return "No: they are among the first after the job's start, where warm-up cannot be told from the "
           "profiler's own cost. Profile a later step.";
  const Steps near = neighbours_of(profiled, others);
  if (near.size() < kFewestNeighbours) return "The log has too few other steps to tell.";
  const std::vector<Steps> stretches = stretches_of(warm);
  for (const Steps& own : stretches) {
    const Steps around = stretches.size() > 1 ? neighbours_of(own, others) : near;
    const std::string why = around.size() < kFewestNeighbours ? "" : difference_text(own, around, others);
    if (why.empty()) continue;
    const std::string verdict =
        stretches.size() > 1 ? fmt::format("Not at step {}", own.front()->number) : "No";
    return fmt::format("{}: {} {}", verdict, why, overhead_text(own, around));
  }
  const bool has_tokens =
      !std::isnan(quantile(warm, &LoggedStep::tokens) / quantile(others, &LoggedStep::tokens));
  return fmt::format("Yes: {}the pace of that part of the run {} within 10% of the run's median. {}",
                     has_tokens ? "their tokens and " : "", has_tokens ? "are" : "is",
                     overhead_text(warm, near));
}

}  // namespace
}  // namespace typical_steps

void link_with_log(TimelineResult& result, StepLink& link) {
  using namespace typical_steps;
  const Timeline& timeline = result.timeline;
  if (std::ranges::all_of(link.logs, [](const LoggedRun& run) { return run.steps.empty(); })) return;
  const auto answer = [&](std::string message) {
    result.diagnosis.answers.push_back({.topic = "typical",
                                        .question = "Are the profiled steps typical?",
                                        .message = std::move(message),
                                        .is_caution = true});
  };
  // ProfilerStep#N and the driver's ranges are counted from the profiler's start, not from the run's.
  if (timeline.steps.empty() ||
      std::ranges::none_of(timeline.captures, [](const Capture& one) { return one.origin.step.has_value(); }))
    return answer("The profiles' names do not say which steps of the log they are.");

  std::vector<const LoggedRun*> fitting;
  for (const LoggedRun& run : link.logs) {
    if (!profiled_in(run, timeline).empty() && has_like_stages(run, timeline)) fitting.push_back(&run);
  }
  if (fitting.empty())
    return answer("No log has steps with their numbers and lengths, so it may be of another run.");
  if (fitting.size() > 1)
    return answer(fmt::format("{} have steps with their numbers. Give only the log of this run.",
                              counted(fitting.size(), "logged run")));

  answer(answer_text(*fitting.front(), profiled_in(*fitting.front(), timeline)));
  link.profiled_run = fitting.front()->name;
  for (const Step& step : timeline.steps) link.profiled_steps.push_back(step.number);
}

}  // namespace rlinsight
