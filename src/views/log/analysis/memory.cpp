// Does memory grow? verl's device figure is a peak since the start, so it can only go up, as it does with
// each longer batch. A leak goes on in every part of the run, and outgrows the tokens.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "../findings.h"
#include "questions.h"
#include "rise.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

constexpr std::size_t kParts = 5;
constexpr double kLeastGrowth = 0.05;

struct MemoryKind {
  const Column Measures::* column;
  std::string_view name;
  std::string_view key_ending;
  std::string_view advice;
};

constexpr std::array<MemoryKind, 2> kMemoryKinds{{
    {&Measures::device_memory, "Peak device memory", "max_memory_allocated_gb",
     "Record a memory snapshot at two steps, and give both to rlinsight."},
    {&Measures::host_memory, "The node's memory", "cpu_memory_used_gb",
     "Watch which process grows. The figure is that of the whole node."},
}};

// The median of each fifth of the values.
std::array<double, kParts> levels_of(Values values) {
  std::array<double, kParts> levels{};
  for (std::size_t part = 0; part < kParts; ++part) {
    const std::size_t first = part * values.size() / kParts;
    levels.at(part) = median(values.subspan(first, (part + 1) * values.size() / kParts - first));
  }
  return levels;
}

// The steady steps of the longest launch, since a restart frees everything.
std::span<const std::uint32_t> longest_launch(const Context& context) {
  std::span<const std::uint32_t> longest;
  auto start = context.steady.begin();
  for (std::size_t launch = 0; launch <= context.run.restarts.size(); ++launch) {
    const auto end = launch < context.run.restarts.size()
                         ? std::ranges::lower_bound(context.steady, context.run.restarts[launch].index)
                         : context.steady.end();
    if (end - start >= std::ssize(longest)) longest = {start, end};
    start = end;
  }
  return longest;
}

BarChart levels_chart(const Run& run, const MemoryKind& kind, std::span<const std::uint32_t> steps,
                      const std::array<double, kParts>& levels) {
  BarChart chart{.title = fmt::format("{}, as the median of each fifth of the steps", kind.name)};
  for (std::size_t part = 0; part < kParts; ++part) {
    chart.bars.push_back(
        {.label = fmt::format("steps {} to {}", run.steps[steps[part * steps.size() / kParts]],
                              run.steps[steps[(part + 1) * steps.size() / kParts - 1]]),
         .value = levels.at(part),
         .text = fmt::format("{:.1f} GiB", levels.at(part)),
         .is_marked = part + 1 == kParts});
  }
  return chart;
}

std::string follow(Context& context, const MemoryKind& kind, std::span<const std::uint32_t> steps) {
  const Run& run = context.run;
  const Column values = values_at(run.measures.*kind.column, steps);
  if (std::isnan(median(values))) return "";
  if (values.size() < 2 * kFewestSteps)
    return fmt::format("{} reaches {:.1f} GiB.", kind.name, largest(values));
  const auto is_logged = [](double value) { return !std::isnan(value); };
  const double first = *std::ranges::find_if(values, is_logged);
  const double last = *std::find_if(values.rbegin(), values.rend(), is_logged);
  if (std::abs(last - first) <= std::max(kLeastGrowth * first, 4 * or_zero(step_to_step_noise(values)))) {
    const bool has_peak = largest(values) > (1 + kLeastGrowth) * last;
    return fmt::format("{} stays near {:.0f} GiB{}.", kind.name, median(values),
                       has_peak ? fmt::format(", with a peak of {:.0f} GiB", largest(values)) : "");
  }
  const std::string rise =
      fmt::format("{} {} from {:.1f} to {:.1f} GiB", kind.name, last > first ? "rose" : "fell", first, last);
  if (last < first) return rise + ".";

  const auto levels = levels_of(values);
  const double added = levels.back() - levels.front();
  const Column& tokens = run.measures.tokens.empty() ? run.measures.response_length : run.measures.tokens;
  const auto token_levels =
      tokens.empty() ? std::array<double, kParts>{} : levels_of(values_at(tokens, steps));
  const double more_tokens = token_levels.back() / token_levels.front() - 1;
  if (more_tokens >= std::max(added / levels.front(), kLeastGrowth))
    return rise + fmt::format(", while tokens grew by {:.0f}%.", 100 * more_tokens);
  const auto stalls = [&](double earlier, double later) { return !(later - earlier > added / 10); };
  if (std::ranges::adjacent_find(levels, stalls) != levels.end() || !(added > 0))
    return rise + ", but not steadily.";

  const auto span =
      static_cast<double>(std::max<std::int64_t>(run.steps[steps.back()] - run.steps[steps.front()], 1));
  const std::string text =
      rise + fmt::format(", by {:.2g} GiB a step, and is still rising.", (last - first) / span);
  context.out.has_hints = true;
  if (added < 2 * kLeastGrowth * levels.front()) return text;
  LogFinding finding{{.kind = &kMemoryGrowth,
                      .message = text + (tokens.empty() ? "" : " Tokens do not explain it."),
                      .title = "memory grows",
                      .advice = std::string(kind.advice)}};
  const auto curve =
      std::ranges::find_if(run.curves, [&](const Curve& one) { return one.name.ends_with(kind.key_ending); });
  if (curve != run.curves.end()) finding.metric = curve->name;
  finding.proof = levels_chart(run, kind, steps, levels);
  context.add_finding(std::move(finding));
  return text;
}

}  // namespace

void follow_memory(Context& context) {
  const std::span<const std::uint32_t> steps = longest_launch(context);
  std::vector<std::string> sentences;
  sentences.reserve(kMemoryKinds.size());
  for (const MemoryKind& kind : kMemoryKinds) sentences.push_back(follow(context, kind, steps));
  std::erase(sentences, "");
  if (!sentences.empty() && steps.size() < 2 * kFewestSteps)
    sentences.insert(sentences.begin(), "There are too few steps to tell.");
  if (sentences.empty() || steps.size() < 2 * kFewestSteps)
    context.out.unjudged.push_back(
        {&kMemoryGrowth, std::nullopt, context.run.name + " logs no memory, or too few steps"});
  if (!sentences.empty()) context.answer("memory", "Does memory grow?", joined(sentences, " "));
}

}  // namespace rlinsight::log_view
