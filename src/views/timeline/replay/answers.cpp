#include "answers.h"

#include <fmt/format.h>

#include <algorithm>

#include "predictor.h"
#include "rlinsight/base/text.h"

namespace rlinsight::replay {
namespace {

constexpr double kNamedShare = 0.01;

using NamedShare = std::pair<Nanos, std::string>;

// "60% compute, 30% transfers".
std::string shares_text(std::vector<NamedShare> parts, Nanos whole, std::size_t most) {
  std::ranges::stable_sort(parts, std::greater(), &NamedShare::first);
  std::vector<std::string> words;
  for (const auto& [time, name] : parts) {
    if (words.size() < most && time > 0 && at_least(time, kNamedShare, whole))
      words.push_back(percent_text(time, whole) + " " + name);
  }
  return joined(words, ", ");
}

std::string classes_text(const Timeline& timeline, const PathTotals& path) {
  std::vector<NamedShare> compute;
  Nanos all_compute = 0;
  for (std::size_t i = 0; i < kPathClasses; ++i) {
    if (!is_compute(static_cast<PathClass>(i))) continue;
    all_compute += path.by_class.times[i];
    if (static_cast<PathClass>(i) != PathClass::OtherCompute)
      compute.emplace_back(path.by_class.times[i], kPathClassWords[i]);
  }
  const std::string kinds = shares_text(std::move(compute), path.length, 2);
  const Nanos transfer = path.by_class[PathClass::Transfer];
  const auto words = [&](PathClass one) { return std::string(path_class_words(timeline, path, one)); };
  return shares_text({{all_compute, kinds.empty() ? "compute" : "compute (" + kinds + ")"},
                      {transfer, words(PathClass::Transfer)},
                      {path.by_class[PathClass::Host], "host time"},
                      {path.by_class[PathClass::Copy], words(PathClass::Copy)},
                      {path.by_class[PathClass::Launch], "launch latency"},
                      {path.by_class[PathClass::BetweenStages], words(PathClass::BetweenStages)},
                      {path.by_class[PathClass::Unknown], "unknown"}},
                     path.length, kPathClasses);
}

std::string workers_text(const Timeline& timeline, const PathTotals& path) {
  std::vector<NamedShare> workers;
  for (const auto& [worker, time] : path.by_worker) {
    if (worker) workers.emplace_back(time, "on " + workers_words(timeline, {*worker}));
  }
  if (timeline.workers.size() == 1 || workers.empty()) return "";
  if (workers.size() == 1) return fmt::format(" It stays {}.", workers.front().second);
  const std::string most = shares_text(workers, path.length, 2);
  return fmt::format(" It goes through {}{}.", counted(workers.size(), "worker"),
                     most.empty() ? "" : ", with " + most);
}

std::string doubt_text(const PathTotals& path, double least_share) {
  std::vector<std::string> parts;
  if (path.unprofiled > 0 && at_least(path.unprofiled, least_share, path.length))
    parts.push_back(percent_text(path.unprofiled, path.length) +
                    " may be waiting for ranks that were not profiled or matched");
  if (path.inferred > 0 && at_least(path.inferred, least_share, path.length))
    parts.push_back(percent_text(path.inferred, path.length) + " rests on inferred links or unknown time");
  if (parts.empty()) return "";
  return fmt::format("Of the path, {}{}.", joined(parts, ", and "),
                     is_mostly_doubt(path) ? ", so savings are only ranges" : "");
}

Answer path_answer(const Timeline& timeline, const Replay& replay) {
  const std::string doubt = doubt_text(replay.totals, 0.05);
  const StepPath& longest =
      *std::ranges::max_element(replay.paths, {}, [](const StepPath& one) { return one.totals.length; });
  return {"path", "What is on the critical path?",
          fmt::format("It is {}.{}{}", classes_text(timeline, replay.totals),
                      workers_text(timeline, replay.totals), doubt.empty() ? "" : " " + doubt),
          replay.totals.length - replay.totals.by_class[PathClass::BetweenStages],
          Evidence{timeline.steps[longest.step].time}};
}

std::string pace_text(const RunGraph& run, const Replay& replay) {
  const Nanos step = replay.step_time / std::ssize(replay.paths);
  if (!replay.pace) {
    const Nanos waiting = waiting_of_trainer(run, replay);
    const Nanos whole = run.steps.back().time.end - run.steps.front().time.start;
    if (!at_least(waiting, 0.05, whole))
      return "The trainer, which hardly waits between its stages. The profiles do not show rollout's slack.";
    return fmt::format(
        "The profiles show no hand-over from rollout to training. The trainer spends {} of its time "
        "between its stages, which may be waiting for samples.",
        percent_text(waiting, whole));
  }
  if (!at_least(replay.pace->slack, 0.02, step))
    return "Both: each ends when the other does, so a gain needs both to be quicker.";
  const bool is_rollout = replay.pace->side == Pool::Rollout;
  return fmt::format(
      "{}. {} ends {} earlier in the mean step ({} of it), so making it quicker saves nothing once the run "
      "is under way.",
      is_rollout ? "Rollout" : "The trainer", is_rollout ? "The trainer" : "Rollout",
      human_duration(replay.pace->slack), percent_text(replay.pace->slack, step));
}

std::vector<std::string> assumptions_of(const Timeline& timeline, const PathTotals& path) {
  std::vector<std::string> sentences{
      "A prediction keeps the recorded order of all work, and every duration that it does not change, with "
      "the profiler's own overhead."};
  if (!timeline.is_plain() && timeline.workers.size() > 1)
    sentences.emplace_back(
        "A stage that began after another had ended on all workers is taken to wait for it.");
  const auto lacks_host = [](const Capture& capture) {
    return std::ranges::any_of(capture.flows, [](const Flow& flow) { return !flow.knows_host; });
  };
  if (std::ranges::any_of(timeline.captures, lacks_host))
    sentences.emplace_back(
        "Where no launches were recorded, the host is taken to keep up with a quicker device, and a hidden "
        "collective other than an all-gather to be needed only at the stage's end.");
  const std::string doubt = doubt_text(path, 0.001);
  sentences.push_back(doubt.empty() ? "None of the path rests on unknown time or on ranks that were not "
                                      "profiled. Waits between streams may be inferred."
                                    : doubt);
  return sentences;
}

}  // namespace

Nanos waiting_of_trainer(const RunGraph& run, const Replay& replay) {
  Extent steps;
  for (const RunStep& step : run.steps) steps.add(step.time);
  return steps.interval().length() - replay.step_time + replay.totals.by_class[PathClass::BetweenStages];
}

std::string_view path_class_words(const Timeline& timeline, const PathTotals& path, PathClass one) {
  const Nanos transfer = path.by_class[PathClass::Transfer];
  const bool may_be_waiting = transfer > 0 && path.unprofiled > transfer / 2;
  if (one == PathClass::Transfer && may_be_waiting) return "collectives";
  if (one == PathClass::BetweenStages && timeline.is_plain()) return "the captures' start and end";
  return kPathClassWords[static_cast<std::size_t>(one)];
}

void answer_about_replay(DiagnosisContext& context, const RunGraph& run) {
  Replay& result = context.diagnosis.replay;
  result.assumptions = assumptions_of(context.timeline, result.totals);
  if (run.hides_hand_overs()) {
    result.assumptions.emplace_back(
        "Rollout runs beside training, and the profiles do not show when training waits for it.");
  }
  if (result.totals.length <= 0) return;
  context.diagnosis.answers.push_back(path_answer(context.timeline, result));
  if (run.is_asynchronous)
    context.diagnosis.answers.push_back(
        {"pace", "Which side sets the pace?", pace_text(run, result), result.step_time});
}

}  // namespace rlinsight::replay
