// What the devices compute and how fast; and what an engine's iterations take.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "../operators/known_devices.h"
#include "../operators/shape_advice.h"
#include "../operators/words.h"
#include "questions.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

std::string listed_with_and(std::vector<std::string> parts) {
  const std::string last = parts.back();
  parts.pop_back();
  return parts.empty() ? last : joined(parts, ", ") + " and " + last;
}

std::string_view class_words(const StageOperators& stage, OpClass op_class) {
  const auto convolves = [](const OperatorRow& row) {
    return row.op_class == OpClass::Matmul && contains(lowercase(row.name), "conv");
  };
  if (op_class == OpClass::Matmul && std::ranges::any_of(stage.operators, convolves))
    return "convolutions and products";
  return op_class == OpClass::Other ? "kernels of no known class" : op_class_words(op_class);
}

// Communication has answers of its own, and most of its time can be waiting.
std::string classes_text(const Timeline& timeline, std::uint32_t index, const StageOperators& stage) {
  constexpr std::size_t kNamedClasses = 3;
  ClassTimes times = stage.classes;
  const bool communicates = std::exchange(times.at(static_cast<std::size_t>(OpClass::Communication)), 0) > 0;
  std::vector<std::string> parts;
  while (parts.size() < kNamedClasses) {
    const OpClass largest = main_class(times);
    const Nanos time = std::exchange(times.at(static_cast<std::size_t>(largest)), 0);
    if (!parts.empty() && !at_least(time, 0.05, stage.local_time)) break;
    parts.push_back(
        fmt::format("{} ({})", class_words(stage, largest), percent_text(time, stage.local_time)));
  }
  return in_stage(timeline, timeline.stages[index].name,
                  fmt::format("device time{} goes to {}.", communicates ? " outside communication" : "",
                              listed_with_and(parts)));
}

std::string unknown_peak_text(const Timeline& timeline, const StageOperators& stage) {
  if (stage.share_of_peak()) return "";
  if (stage.lacks_types) return " The profile does not record the operands' types, so no peak applies.";
  if (stage.device) {
    return fmt::format(" The table of devices has no peak of the {} that fits these products.",
                       timeline.peaks[*stage.device].name);
  }
  const std::vector<std::string> names = names_of_devices(timeline);
  if (names.empty())
    return " The profile does not name the device; set timeline.parser.device to compare with its peak.";
  return fmt::format(
      " To compare with the peak of {}, set timeline.parser.device or timeline.parser.device_table.",
      shortened(joined(names, " or "), 80));
}

std::string rate_sentence(const Timeline& timeline, std::uint32_t index, const StageOperators& stage) {
  const auto share = stage.share_of_peak();
  const std::string of_peak =
      !share ? ""
             : fmt::format(", {} of {} peak", *share < 0.0005 ? "under 0.1%" : share_text(*share),
                           stage.device ? "the " + timeline.peaks[*stage.device].name + "'s" : "its");
  return fmt::format("Over {}, a device does {}{} TFLOP/s{}; FLOPs are known for {} of its work.{}",
                     stage_words(timeline, index), stage.is_least ? "at least " : "",
                     rate_text(stage.tflops().value_or(0)), of_peak,
                     percent_text(stage.modelled, stage.local_time), unknown_peak_text(timeline, stage));
}

std::string why_no_rate(const Timeline& timeline, std::uint32_t index, const StageOperators& stage) {
  if (stage.attributed > 0 && 2 * stage.attributed < stage.local_time) {
    return fmt::format(
        "{} of it has no operator, as in a CUDA graph, so FLOP/s are not known. To see them, "
        "record with shapes and without graphs.",
        percent_text(stage.local_time - stage.attributed, stage.local_time));
  }
  if (2 * stage.shaped < stage.local_time)
    return fmt::format("To see FLOP/s and bandwidth by shape, {}.", how_to_record_shapes(timeline, index));
  if (stage.product_time == 0) return "";
  const auto unknown = std::ranges::find_if(
      stage.operators, [](const OperatorRow& row) { return !row.flops && multiplies(row.op_class); });
  return fmt::format("FLOP/s are not known, since the recorded shapes do not give the work of {}.",
                     unknown == stage.operators.end() ? "its products" : shortened(unknown->name, 60));
}

void answer_about_operators(DiagnosisContext& context) {
  const std::vector<StageOperators>& stages = context.diagnosis.operators;
  const auto busiest = std::ranges::max_element(stages, {}, &StageOperators::local_time);
  if (busiest == stages.end() || busiest->local_time == 0) return;
  const auto index = static_cast<std::uint32_t>(busiest - stages.begin());
  const Timeline& timeline = context.timeline;
  std::vector<std::string> sentences{classes_text(timeline, index, *busiest)};
  if (!busiest->has_rate()) sentences.push_back(why_no_rate(timeline, index, *busiest));
  // An engine's graphs have no rate, and the trainer's is still worth knowing.
  const auto rated = std::ranges::max_element(
      stages, {}, [](const StageOperators& one) { return one.has_rate() ? one.local_time : 0; });
  if (rated->has_rate())
    sentences.push_back(rate_sentence(timeline, static_cast<std::uint32_t>(rated - stages.begin()), *rated));
  std::erase(sentences, "");
  context.diagnosis.answers.push_back({"operators", "What do the devices compute?", joined(sentences, " "),
                                       std::nullopt,
                                       Evidence{context.diagnosis.stages[index].longest_run, index}});
}

std::string iteration_words(const IterationTotal& total) {
  return fmt::format("{} with {} {}", human_duration(total.time / static_cast<Nanos>(total.iterations)),
                     batch_words(total), total.most_batch == 1 ? "request" : "requests");
}

std::string phases_text(const std::vector<IterationTotal>& rows, const IterationTotal& all) {
  constexpr std::array<std::string_view, 3> kWords{"prefill", "prefill mixed with decode", "decode"};
  std::array<IterationTotal, kWords.size()> phases{};
  for (const IterationTotal& row : rows) phases.at(static_cast<std::size_t>(row.phase)).add(row);
  std::vector<std::string> parts;
  for (const IterationTotal& phase : phases) {
    const std::string_view words = kWords.at(static_cast<std::size_t>(phase.phase));
    if (phase.iterations == all.iterations)
      return fmt::format("{} of {}.", counted(all.iterations, "iteration"), words);
    if (phase.iterations > 0)
      parts.push_back(fmt::format("{} {}", percent_text(phase.time, all.time), words));
  }
  return fmt::format("{}, whose time is {}.", counted(all.iterations, "iteration"), listed_with_and(parts));
}

// A decode of few requests takes nearly as long as a full one, which is what makes a rollout's tail dear.
std::string decodes_text(const std::vector<IterationTotal>& rows) {
  const auto first = std::ranges::find(rows, EnginePhase::Decode, &IterationTotal::phase);
  if (first == rows.end()) {
    const IterationTotal& most = *std::ranges::max_element(rows, {}, &IterationTotal::time);
    const auto count = static_cast<std::int64_t>(most.iterations);
    return most.tokens ? fmt::format(" An iteration of {} takes {}.",
                                     counted(static_cast<std::uint64_t>(*most.tokens / count), "token"),
                                     human_duration(most.time / count))
                       : "";
  }
  if (&*first == &rows.back()) return fmt::format(" A decode takes {}.", iteration_words(*first));
  IterationTotal all;
  IterationTotal few;
  for (const IterationTotal& row : std::span(first, rows.end())) {
    all.add(row);
    if (8 * row.most_batch <= rows.back().most_batch) few.add(row);
  }
  return fmt::format(
      " A decode takes {}, and {}.{}", iteration_words(*first), iteration_words(rows.back()),
      few.time == 0 || !at_least(few.time, 0.1, all.time)
          ? ""
          : fmt::format(" Batches of at most {} take {} of the decode time, for {} of its work.",
                        few.most_batch, percent_text(few.time, all.time),
                        percent_text(few.requests, all.requests)));
}

void answer_about_iterations(DiagnosisContext& context) {
  const std::vector<StageOperators>& stages = context.diagnosis.operators;
  const auto time_in_iterations = [](const StageOperators& stage) {
    return std::accumulate(stage.iterations.begin(), stage.iterations.end(), Nanos{0},
                           [](Nanos sum, const IterationTotal& row) { return sum + row.time; });
  };
  const auto engine = std::ranges::max_element(stages, {}, time_in_iterations);
  if (engine == stages.end() || time_in_iterations(*engine) == 0) return;
  const auto index = static_cast<std::uint32_t>(engine - stages.begin());
  IterationTotal all;
  for (const IterationTotal& row : engine->iterations) all.add(row);
  context.diagnosis.answers.push_back(
      {"iterations", "What do the engine's iterations take?",
       fmt::format("{} recorded {}{} The device is busy for {} of the iterations' time.",
                   engine->workers == 1 ? "It" : "Its ranks together", phases_text(engine->iterations, all),
                   decodes_text(engine->iterations), percent_text(all.busy, all.time)),
       std::nullopt, Evidence{context.diagnosis.stages[index].longest_run, index}});
}

}  // namespace

void diagnose_operators(DiagnosisContext& context) {
  answer_about_operators(context);
  answer_about_iterations(context);
  find_slow_operators(context);
}

}  // namespace rlinsight
