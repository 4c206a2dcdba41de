// What changed against the baseline, in a sentence and a few rows.
#include <fmt/format.h>

#include <algorithm>

#include "../analysis/words.h"
#include "outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

// In the measure that the comparison judges by.
std::optional<double> measured(const std::optional<StageMean>& mean, const Comparison& comparison) {
  return comparison.per_token ? per_token(mean) : per_step(mean);
}

// A stage that one side lacks counts as 0 there. One that has no time per token gets no row by that measure.
std::optional<ChangeRow> row_of(std::string name, const StageChange& change, const Comparison& comparison) {
  const auto was = change.baseline ? measured(change.baseline, comparison) : 0.0;
  const auto is = change.current ? measured(change.current, comparison) : 0.0;
  if (!was || !is) return std::nullopt;
  return ChangeRow{std::move(name), *was * kSecond, *is * kSecond, change.regressed};
}

// "takes 12.0 s longer than in before (+5.6%)"
std::string difference_text(const ChangeRow& row, const Comparison& comparison) {
  const std::string_view measure = comparison.per_token ? " per token" : "";
  const double delta = row.current - row.baseline;
  if (std::abs(delta) <= 0.0005 * row.baseline)
    return fmt::format("takes as long{} as in the baseline {}", measure, comparison.name);
  return fmt::format("takes {} {}{} than in the baseline {}{}", duration(std::abs(delta) / kSecond),
                     delta > 0 ? "longer" : "less", measure, comparison.name,
                     row.baseline > 0 ? fmt::format(" ({:+.1f}%)", 100 * delta / row.baseline) : "");
}

std::string opening_text(const Comparison& comparison) {
  if (const auto step = row_of("", comparison.step, comparison); step && comparison.has_whole_steps)
    return fmt::format("The mean step {}.", difference_text(*step, comparison));
  for (const StageChange& stage : comparison.stages) {
    const auto row = row_of("", stage, comparison);
    if (row && stage.baseline && stage.current)
      return fmt::format("The stage {} {}. One log has no other stage.", stage.stage,
                         difference_text(*row, comparison));
  }
  return fmt::format("The step cannot be compared with that of the baseline {}.", comparison.name);
}

// More tokens make a step longer, with no stage at fault.
std::string token_change_text(const RunAnalysis& own) {
  const std::optional<double> was = own.comparison->baseline_tokens;
  if (own.comparison->per_token || !(was > 0) || !own.tokens_per_step) return "";
  const double growth = *own.tokens_per_step / *was - 1;
  if (std::abs(growth) < 0.03) return "";
  return fmt::format(" A step has {} {} tokens.", percent(std::abs(growth)), growth > 0 ? "more" : "fewer");
}

bool has_regression(const Comparison& comparison) {
  return (comparison.step_counts && comparison.step.regressed) ||
         std::ranges::any_of(comparison.stages, &StageChange::regressed);
}

std::vector<ChangeRow> rows_by_stage(const Comparison& comparison) {
  std::vector<ChangeRow> rows;
  for (const StageChange& stage : comparison.stages) {
    const auto row = row_of(stage.stage, stage, comparison);
    if (row && (comparison.has_whole_steps || (stage.baseline && stage.current))) rows.push_back(*row);
  }
  return rows;
}

std::vector<ChangeRow> rows_by_run(const Result& result) {
  std::vector<ChangeRow> rows;
  for (const RunAnalysis& own : result.runs) {
    if (!own.comparison || !own.comparison->has_whole_steps) continue;
    auto row = row_of(own.run.name, own.comparison->step, *own.comparison);
    if (!row) continue;
    row->regressed = has_regression(*own.comparison);
    rows.push_back(*row);
  }
  return rows;
}

}  // namespace

std::string change_sentence(const RunAnalysis& own) {
  if (!own.comparison) return "";
  // A faster step can hide a slower stage.
  const auto regressed =
      static_cast<std::uint64_t>(std::ranges::count(own.comparison->stages, true, &StageChange::regressed));
  return opening_text(*own.comparison) + token_change_text(own) +
         (regressed > 0 ? fmt::format(" {} regressed.", counted(regressed, "stage")) : "");
}

std::string change_sentence(const Result& result) {
  if (result.runs.size() == 1) return change_sentence(result.runs.front());
  std::size_t compared = 0;
  std::size_t regressed = 0;
  bool is_per_token = false;
  for (const RunAnalysis& own : result.runs) {
    if (!own.comparison) continue;
    ++compared;
    if (has_regression(*own.comparison)) ++regressed;
    is_per_token = own.comparison->per_token;
  }
  if (compared == 0) return "";
  return fmt::format("Of {} compared with the baseline{}, {} regressed.", counted(compared, "run"),
                     is_per_token ? " per token" : "", regressed == 0 ? "none" : with_commas(regressed));
}

std::vector<ChangeRow> largest_changes(const Result& result) {
  constexpr std::size_t kMostRows = 4;
  const std::optional<Comparison>& first = result.runs.front().comparison;
  std::vector<ChangeRow> rows =
      result.runs.size() == 1 && first ? rows_by_stage(*first) : rows_by_run(result);
  std::ranges::stable_sort(rows, std::greater(), [](const ChangeRow& row) {
    return std::pair(row.regressed, std::abs(row.current - row.baseline));
  });
  rows.resize(std::min(rows.size(), kMostRows));
  return rows;
}

}  // namespace rlinsight::log_view
