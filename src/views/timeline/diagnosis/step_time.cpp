#include <fmt/format.h>

#include <algorithm>

#include "questions.h"
#include "rlinsight/base/text.h"

namespace rlinsight {

std::optional<std::string> unrelated_captures(const Timeline& timeline) {
  // A pause of a day within one step means that the captures are of different runs.
  constexpr Nanos kLongestPause = 24 * (3600 * kSecond);
  const Step& step = *std::ranges::max_element(timeline.steps, {}, &Step::unattributed);
  if (step.unattributed < kLongestPause) return std::nullopt;
  return fmt::format("Unknown: the captures of step {} lie {} apart, so they seem to be of different runs.",
                     step.number, human_duration(step.unattributed));
}

void diagnose_step_time(DiagnosisContext& context) {
  const Timeline& timeline = context.timeline;
  constexpr const char* kQuestion = "Where did the steps go?";
  if (const auto unknown = unrelated_captures(timeline))
    return context.diagnosis.answers.push_back({"steps", kQuestion, *unknown});

  std::vector<std::pair<Nanos, std::string_view>> stages;
  stages.reserve(timeline.stages.size());
  for (const Stage& stage : timeline.stages) stages.emplace_back(0, stage.name);
  Nanos total = 0;
  Nanos unattributed = 0;
  Nanos other_steps = 0;
  for (const Step& step : timeline.steps) {
    total += step.time.length();
    unattributed += step.unattributed;
    other_steps += step.other_steps;
    for (const StepStage& stage : step.stages) stages[stage.stage].first += stage.attributed;
  }
  std::erase_if(stages, [](const auto& stage) { return stage.first == 0; });
  std::ranges::stable_sort(stages, std::greater(), [](const auto& stage) { return stage.first; });

  constexpr std::size_t kNamedStages = 4;
  std::vector<std::string> parts;
  Nanos rest = 0;
  for (const auto& [time, name] : stages) {
    if (parts.size() < kNamedStages) {
      parts.push_back(fmt::format("{} to {}", percent_text(time, total), shortened(name, 60)));
    } else {
      rest += time;
    }
  }
  if (rest > 0)
    parts.push_back(fmt::format("{} to {}", percent_text(rest, total),
                                counted(stages.size() - kNamedStages, "other stage")));
  if (other_steps > 0) parts.push_back(percent_text(other_steps, total) + " to stages of neighbouring steps");
  if (unattributed > 0 || parts.empty()) parts.push_back(percent_text(unattributed, total) + " to no stage");

  const auto steps = static_cast<Nanos>(timeline.steps.size());
  const Step& longest =
      *std::ranges::max_element(timeline.steps, {}, [](const Step& step) { return step.time.length(); });
  context.diagnosis.answers.push_back(
      {"steps", kQuestion,
       fmt::format("{} {}: {}.{}", steps > 1 ? "The mean step takes" : "The step takes",
                   human_duration(total / steps), joined(parts, ", "),
                   timeline.wall_clock_time
                       ? " Captures without a wall clock are left out of steps that have one."
                       : ""),
       total, Evidence{longest.time}});
}

}  // namespace rlinsight
