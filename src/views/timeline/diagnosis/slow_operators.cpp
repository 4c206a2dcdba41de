// The shapes that lose the most time against their roofline.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "../findings.h"
#include "../operators/words.h"
#include "proofs.h"
#include "questions.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

constexpr double kSlowOperatorShare = 0.1;
constexpr std::size_t kNamedOperators = 3;

// Packed micro-batches give an operator another shape in every call, so shapes with one reason count
// together.
struct SlowShapes {
  const ShapeRow* worst = nullptr;
  std::uint64_t shapes = 0;
  Nanos time = 0;
  Nanos lost = 0;
};

std::vector<SlowShapes> slow_shapes_of(const StageOperators& stage) {
  std::map<std::pair<std::string_view, Hindrance>, SlowShapes> by_reason;
  for (const ShapeRow& shape : stage.shapes) {
    if (!is_slow(shape)) continue;
    SlowShapes& slow = by_reason[{shape.name, shape.hindrance}];
    if (slow.worst == nullptr || shape.lost() > slow.worst->lost()) slow.worst = &shape;
    ++slow.shapes;
    slow.time += shape.time;
    slow.lost += shape.lost().value_or(0);
  }
  std::vector<SlowShapes> groups;
  groups.reserve(by_reason.size());
  for (const auto& [key, slow] : by_reason) groups.push_back(slow);
  std::ranges::stable_sort(groups, std::greater(), &SlowShapes::lost);
  return groups;
}

// The costliest group of the reason that costs most in all.
const SlowShapes& of_main_reason(const std::vector<SlowShapes>& groups) {
  std::map<Hindrance, Nanos> lost;
  for (const SlowShapes& slow : groups) lost[slow.worst->hindrance] += slow.lost;
  return *std::ranges::max_element(groups, {},
                                   [&](const SlowShapes& slow) { return lost[slow.worst->hindrance]; });
}

std::string slow_shapes_text(const SlowShapes& slow, Nanos lost) {
  const ShapeRow& shape = *slow.worst;
  const std::string reason = hindrance_words(shape);
  return fmt::format("{} loses {} at {}{} of {}, in {}{}{}.", shortened(shape.name, 60), human_duration(lost),
                     shape.is_least ? "no more than " : "", percent_text(slow.time - slow.lost, slow.time),
                     shape.cost && shape.cost->on_matrix_units ? "its roofline" : "the memory bandwidth",
                     slow.shapes == 1 ? "" : counted(slow.shapes, "shape") + " such as ", shape_words(shape),
                     reason.empty() ? "" : ", likely because " + reason);
}

void find_in_stage(DiagnosisContext& context, std::uint32_t index) {
  const Timeline& timeline = context.timeline;
  const StageOperators& stage = context.diagnosis.operators[index];
  const StageProfile& profile = context.diagnosis.stages[index];
  const auto on_mean_worker = [&](Nanos time) {
    return static_cast<Nanos>(static_cast<double>(time) * static_cast<double>(profile.steps) /
                              static_cast<double>(stage.device_steps));
  };
  const std::vector<SlowShapes> groups = slow_shapes_of(stage);
  if (groups.empty()) return;
  Nanos lost = 0;
  for (const SlowShapes& slow : groups) lost += slow.lost;
  const Nanos cost = on_mean_worker(lost);
  if (!is_bottleneck(cost, kSlowOperatorShare, profile, context.time_of_steps())) return;

  std::vector<std::string> sentences{
      in_stage(timeline, timeline.stages[index].name,
               fmt::format("some operators run far below the roofline{}, which costs up to {}.",
                           stage.device ? " of the " + timeline.peaks[*stage.device].name : "",
                           share_of_stage(timeline, profile, cost)))};
  const SlowShapes& main = of_main_reason(groups);
  for (const SlowShapes& slow : groups) {
    const bool is_among_first =
        sentences.size() <= kNamedOperators && (&slow == groups.data() || slow.lost >= lost / 10);
    if (is_among_first || &slow == &main)
      sentences.push_back(slow_shapes_text(slow, on_mean_worker(slow.lost)));
  }
  BarChart proof{"What the slowest operators lose on the mean device", "time lost", "time at the roofline"};
  for (const SlowShapes& slow : groups) {
    proof.bars.push_back(
        time_bar(slow.worst->name + " " +
                     (slow.shapes == 1 ? shape_words(*slow.worst) : "in " + counted(slow.shapes, "shape")),
                 on_mean_worker(slow.lost), &slow == &main, on_mean_worker(slow.time - slow.lost)));
  }
  proof.bars = largest_bars(std::move(proof.bars));
  const ShapeRow& worst = *main.worst;
  context.diagnosis.findings.push_back({{.kind = &finding_kinds::kSlowOperator,
                                         .message = joined(sentences, " "),
                                         .cost = cost,
                                         .stage = timeline.stages[index].name,
                                         .cause = std::string(hindrance_name(worst.hindrance)),
                                         .advice = std::string(hindrance_advice(worst.hindrance))},
                                        Evidence{worst.longest.extent, index, worst.longest_on},
                                        {},
                                        {},
                                        of_mean_step(std::move(proof), profile.steps)});
}

}  // namespace

// Where the device waits for its host, faster kernels would only make it wait longer.
void find_slow_operators(DiagnosisContext& context) {
  for (std::uint32_t stage = 0; stage < context.timeline.stages.size(); ++stage) {
    if (context.diagnosis.stages[stage].bound == Bound::Compute) find_in_stage(context, stage);
  }
}

}  // namespace rlinsight
