#include "words.h"

#include <fmt/format.h>

#include "../outputs/style.h"
#include "rlinsight/base/text.h"

namespace rlinsight::schedule_picture {
namespace {

using schedule_style::evenly_busy;
using schedule_style::iteration_time_text;

constexpr std::string_view kDot = "  ·  ";

std::string bubble_text(const PipelineIteration& iteration) {
  const auto pct = [&](Nanos part) {
    return 100 * static_cast<double>(part) / static_cast<double>(std::max<Nanos>(iteration.time, 1));
  };
  const Bubble& bubble = iteration.mean_bubble;
  return fmt::format("bubble {:.1f}% (warm-up {:.1f}, steady {:.1f}, cool-down {:.1f})",
                     iteration.mean_bubble_pct, pct(bubble.warm_up), pct(bubble.steady),
                     pct(bubble.cool_down));
}

}  // namespace

std::string subtitle_of(const Schedule& schedule) {
  std::size_t iterations = 0;
  std::size_t compared = 0;
  for (const ScheduleRun& run : schedule.runs) {
    iterations += run.iterations.size();
    if (run.relative_time) ++compared;
  }
  std::vector<std::string> parts{counted(schedule.runs.size(), "run")};
  if (iterations > schedule.runs.size()) {
    parts.push_back(counted(iterations, "iteration"));
    if (!schedule.iterations_chosen)
      parts.back() +=
          ", of which each run's typical one is drawn (schedule.parser.iterations chooses others)";
  }
  if (compared > 1) {
    const ScheduleRun& fastest = schedule.runs[schedule.fastest];
    parts.push_back(fmt::format("fastest: {}, {} per iteration", shortened(fastest.name, 60),
                                iteration_time_text(fastest.typical_iteration().time)));
  }
  return joined(parts, kDot);
}

std::string strip_name(const Strip& strip) {
  const ScheduleRun& run = *strip.run;
  if (run.origin != RunOrigin::Measured && run.iterations.size() == 1) return run.name;
  return fmt::format("{}, iteration {}", run.name, strip.iteration->number);
}

std::string strip_figures(const Strip& strip) {
  if (strip.close_up)
    return fmt::format("close-up of the {} {}", strip.time.start == 0 ? "first" : "last",
                       human_duration(strip.time.length()));
  if (strip.time.start > 0)
    return fmt::format("continued: add {} to the axis", iteration_time_text(strip.time.start));
  const ScheduleRun& run = *strip.run;
  const PipelineIteration& iteration = *strip.iteration;
  std::string time = iteration_time_text(iteration.time);
  if (run.origin != RunOrigin::Measured) time += " simulated";
  if (iteration.forward_only) time += " (forward only)";
  if (iteration.slow) time += " (slow)";
  if (!iteration.slow && run.iterations.size() > 1 && &iteration == &run.typical_iteration())
    time += " (typical)";
  std::vector<std::string> parts{time, bubble_text(iteration)};
  if (!evenly_busy(iteration)) parts.push_back(fmt::format("busiest: rank {}", iteration.busiest_rank));
  if (iteration.peak_memory)
    parts.push_back("memory " + schedule_style::memory_text(iteration.peak_memory, run.memory_unit));
  parts.push_back(fmt::format("{} micro-batch{}", run.micro_batches, run.micro_batches == 1 ? "" : "es"));
  if (run.chunks > 1) parts.back() += " × " + counted(run.chunks, "chunk");
  return joined(parts, kDot);
}

std::string footnote(const Schedule& schedule, bool folded) {
  const auto any_run = [&](auto test) { return std::ranges::any_of(schedule.runs, test); };
  std::vector<std::string> parts;
  if (folded) parts.emplace_back("Ops too narrow to see are stacked by their share of the time.");
  if (any_run([](const ScheduleRun& run) { return run.labels_inferred; })) {
    parts.emplace_back("Micro-batches are numbered by their order.");
  }
  if (any_run([](const ScheduleRun& run) { return run.origin == RunOrigin::Measured; })) {
    parts.emplace_back("Measured ranks share no clock.");
  }
  if (any_run([](const ScheduleRun& run) { return run.memory_unit == MemoryUnit::MicroBatches; })) {
    parts.emplace_back("Held: the most micro-batches whose activations a rank keeps.");
  }
  return joined(parts, " ");
}

}  // namespace rlinsight::schedule_picture
