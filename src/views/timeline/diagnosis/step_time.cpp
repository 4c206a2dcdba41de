#include <fmt/format.h>

#include <algorithm>

#include "../phases.h"
#include "questions.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

using NamedTimes = std::vector<std::pair<Nanos, std::string>>;

// "46% to forward" for the four largest, and one part for the rest.
std::vector<std::string> largest_shares(NamedTimes times, Nanos total, std::string_view noun) {
  constexpr std::size_t kNamed = 4;
  std::erase_if(times, [](const auto& one) { return one.first == 0; });
  std::ranges::stable_sort(times, std::greater(), [](const auto& one) { return one.first; });
  std::vector<std::string> parts;
  Nanos rest = 0;
  for (const auto& [time, name] : times) {
    if (parts.size() < kNamed) {
      parts.push_back(fmt::format("{} to {}", percent_text(time, total), shortened(name, 60)));
    } else {
      rest += time;
    }
  }
  if (rest > 0)
    parts.push_back(fmt::format("{} to {}", percent_text(rest, total), counted(times.size() - kNamed, noun)));
  return parts;
}

void add_share(std::vector<std::string>& parts, Nanos time, Nanos total, std::string_view what) {
  if (time > 0 && at_least(time, 0.0005, total))
    parts.push_back(fmt::format("{} to {}", percent_text(time, total), what));
}

std::vector<std::string> shares_of_phases(const Timeline& timeline, Nanos total) {
  std::vector<Phase> phases;
  Nanos in_spans = 0;
  Nanos own_time = 0;
  for (const Step& step : timeline.steps) {
    in_spans += step.in_spans;
    own_time += step.own_time;
    for (const Phase& phase : step.phases) add_phase(phases, phase);
  }
  if (phases.empty()) return {};
  NamedTimes times;
  Nanos rest = own_time;
  for (const Phase& phase : phases) {
    times.emplace_back(phase.time, phase.name);
    rest -= phase.time;
  }
  std::vector<std::string> parts = largest_shares(std::move(times), total, "other annotation");
  add_share(parts, rest, total, "no annotation");
  add_share(parts, in_spans - own_time, total, "the capture's start and end");
  add_share(parts, total - in_spans, total, "ranks starting and ending apart");
  return parts;
}

std::vector<std::string> shares_of_stages(const Timeline& timeline, Nanos total) {
  NamedTimes times;
  for (const Stage& stage : timeline.stages) times.emplace_back(0, stage.name);
  Step sum;
  for (const Step& step : timeline.steps) {
    sum.unattributed += step.unattributed;
    sum.outside_work += step.outside_work;
    sum.other_steps += step.other_steps;
    for (const StepStage& stage : step.stages) times[stage.stage].first += stage.attributed;
  }
  std::vector<std::string> parts = largest_shares(std::move(times), total, "other stage");
  add_share(parts, sum.other_steps, total, "stages of neighbouring steps");
  add_share(parts, sum.outside_work, total, "device work outside any stage");
  add_share(parts, sum.unattributed - sum.outside_work, total, "no stage");
  return parts;
}

// Without the driver's range, an RL step is whole only with both its rollout and all its training.
bool shows_whole_steps(const Timeline& timeline) {
  if (std::ranges::any_of(timeline.spans, [](const Span& span) { return !span.stage; })) return true;
  if (std::ranges::any_of(timeline.stages, &Stage::has_some_mini_batches)) return false;
  const auto has = [&](bool is_rollout) {
    return std::ranges::any_of(timeline.stages, [&](const Stage& stage) {
      return stage.is_known && (stage.name == kRolloutStage) == is_rollout;
    });
  };
  return has(true) == has(false);
}

// On aligned clocks.
template <typename TimeOf>
Nanos time_in_steps(const DiagnosisContext& context, const TimeOf& time_of) {
  std::map<std::int64_t, Extent> extents;
  for (const Span& span : context.timeline.spans) {
    if (span.step) extents[*span.step].add(time_of(span).shifted(-context.clock_offsets[span.worker]));
  }
  Nanos total = 0;
  for (const auto& [step, extent] : extents) total += extent.interval().length();
  return total;
}

// What the steps of a plain job, which take `all`, would take if the capture had not begun and ended around
// them.
std::string without_capture_effects(const DiagnosisContext& context, Nanos all) {
  const Nanos in_job = time_in_steps(context, [](const Span& span) { return span.in_job; });
  const Nanos own = time_in_steps(context, [](const Span& span) { return span.own_time(); });
  if (all == own || !at_least(all - own, 0.02, all)) return "";
  return fmt::format(" Without {}, that is {}.",
                     all - in_job > in_job - own ? "the profiler's start and stop"
                                                 : "waiting for work from before the capture",
                     human_duration(own / std::ssize(context.timeline.steps)));
}

MeanStep mean_step_of(const Timeline& timeline, Nanos total, bool all_stages) {
  const auto count = static_cast<Nanos>(timeline.steps.size());
  const std::string_view mean = count > 1 ? "mean " : "";
  if (timeline.is_plain() && timeline.stages.front().source == SpanSource::Capture)
    return {fmt::format("The {}capture", mean), total / count, "with no step marked"};
  if (all_stages && shows_whole_steps(timeline)) return {fmt::format("The {}step", mean), total / count};
  const std::string part = all_stages ? "profiled part" : "chosen part";
  return {fmt::format("The {} of the {}step", part, mean), total / count, "", part};
}

}  // namespace

std::optional<std::string> unrelated_captures(const Timeline& timeline) {
  // A pause of a day within one step means that the captures are of different runs.
  constexpr Nanos kLongestPause = 24 * (3600 * kSecond);
  const auto step = std::ranges::max_element(timeline.steps, {}, &Step::unattributed);
  if (step == timeline.steps.end() || step->unattributed < kLongestPause) return std::nullopt;
  return fmt::format("Unknown: the captures of step {} lie {} apart, so they seem to be of different runs.",
                     step->number, human_duration(step->unattributed));
}

void diagnose_step_time(DiagnosisContext& context, bool all_stages) {
  const Timeline& timeline = context.timeline;
  if (timeline.steps.empty()) return;
  const char* const question = timeline.is_plain() ? "Where did the time go?" : "Where did the steps go?";
  if (const auto unknown = unrelated_captures(timeline))
    return context.diagnosis.answers.push_back(
        {.topic = "steps", .question = question, .message = *unknown, .is_caution = true});

  Nanos total = 0;
  for (const Step& step : timeline.steps) total += step.time.length();
  const bool is_plain_on_one_clock = timeline.is_plain() && !timeline.wall_clock_time;
  if (is_plain_on_one_clock) total = time_in_steps(context, [](const Span& span) { return span.time; });
  const std::vector<std::string> parts =
      timeline.is_plain() ? shares_of_phases(timeline, total) : shares_of_stages(timeline, total);
  const MeanStep& mean = context.diagnosis.mean_step.emplace(mean_step_of(timeline, total, all_stages));
  std::string message = fmt::format("{} takes {}{}{}", mean.subject, human_duration(mean.time),
                                    mean.caveat.empty() ? "" : ", ", mean.caveat);
  if (parts.size() == 1 && timeline.stages.size() == 1 && !timeline.is_plain()) {
    message += ", all of it in " + stage_words(timeline, 0);
  } else if (!parts.empty()) {
    message += ": " + joined(parts, ", ");
  }
  message +=
      timeline.wall_clock_time ? ". Captures without a wall clock are left out of steps that have one." : ".";
  if (is_plain_on_one_clock) message += without_capture_effects(context, total);
  const Step& longest =
      *std::ranges::max_element(timeline.steps, {}, [](const Step& step) { return step.time.length(); });
  context.diagnosis.answers.push_back({"steps", question, message, total, Evidence{longest.time}});
}

}  // namespace rlinsight
