#include <fmt/format.h>

#include <algorithm>

#include "../analysis/words.h"
#include "outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight::log_view {
namespace {

// With more, summary.md has only the table of all runs, and the page and summary.json have the rest.
constexpr std::size_t kMostRunsInFull = 12;

std::string time_cell(std::optional<double> seconds) { return seconds ? duration(*seconds) : ""; }

std::string growth_cell(std::optional<double> was, std::optional<double> now) {
  return was > 0 && now ? fmt::format("{:+.1f}%", 100 * (*now / *was - 1)) : "";
}

Section hours_section(const RunAnalysis& own) {
  Section section{.title = "Where the hours went",
                  .columns = {"Timer", "Stage", "Total", "Share", "Per step", "Per token"},
                  .text_columns = 2};
  Share rest{"the rest"};
  const auto add = [&](const Share& share) {
    const Timer* const timer = share.timer ? &own.run.timers[*share.timer] : nullptr;
    const auto stage = timer != nullptr && is_work(timer->use)
                           ? std::ranges::find(own.stages, timer->stage, &StageMean::stage)
                           : own.stages.end();
    const bool is_stage = stage != own.stages.end();
    const std::string kind = timer == nullptr              ? ""
                             : !is_work(timer->use)        ? std::string(use_name(timer->use))
                             : timer->stage == timer->name ? ""
                                                           : timer->stage;
    section.rows.push_back({share.name, kind, duration(share.seconds),
                            fmt::format("{:.1f}%", 100 * share.seconds / own.whole),
                            is_stage ? duration(stage->per_step) : "",
                            is_stage && timer->use == Use::Stage ? time_cell(stage->per_token) : ""});
  };
  for (const Share& share : own.shares) {
    if (share.seconds > 0.001 * own.whole && section.rows.size() < 11) {
      add(share);
    } else {
      rest.seconds += share.seconds;
    }
  }
  if (rest.seconds > 0.0005 * own.whole) add(rest);
  return section;
}

Section change_section(std::string first_column, std::string sentence) {
  return {.title = "Against the baseline",
          .bullets = {std::move(sentence)},
          .columns = {std::move(first_column), "Baseline", "This run", "Per step", "Per token", ""},
          .place = Section::Place::Change};
}

std::vector<std::string> change_cells(const std::string& name, const StageChange& change, bool regressed) {
  return {name,
          time_cell(per_step(change.baseline)),
          time_cell(per_step(change.current)),
          growth_cell(per_step(change.baseline), per_step(change.current)),
          growth_cell(per_token(change.baseline), per_token(change.current)),
          regressed ? "regressed" : ""};
}

Section change_by_stage(const RunAnalysis& own) {
  const Comparison& comparison = *own.comparison;
  Section section = change_section("Stage", change_sentence(own));
  if (comparison.has_whole_steps)
    section.rows.push_back(change_cells("step", comparison.step, comparison.step.regressed));
  for (const StageChange& stage : comparison.stages)
    section.rows.push_back(change_cells(stage.stage, stage, stage.regressed));
  return section;
}

// The whole step of the runs that changed most.
Section change_by_run(const Result& result) {
  Section section = change_section("Run", change_sentence(result));
  for (const ChangeRow& row : largest_changes(result)) {
    const auto own =
        std::ranges::find(result.runs, row.name, [](const RunAnalysis& one) { return one.run.name; });
    section.rows.push_back(change_cells(row.name, own->comparison->step, row.regressed));
  }
  return section;
}

Section runs_section(const Result& result) {
  Section section{.title = "Runs",
                  .columns = {"Run", "Framework", "End", "Steps", "Time", "Median step", "Tokens/s/device",
                              "Largest part"},
                  .text_columns = 3,
                  .place = Section::Place::Lead};
  for (const RunAnalysis& own : result.runs) {
    section.rows.push_back(
        {own.run.name, own.run.framework,
         std::string(own.run.has_console ? end_name(own.run.ending.how) : ""),
         with_commas(own.run.steps.size()), duration(own.whole), time_cell(own.typical_step),
         own.throughput ? amount(*own.throughput) : "",
         own.whole > 0 ? own.shares.front().name + " " + percent(own.shares.front().seconds / own.whole)
                       : ""});
  }
  return section;
}

std::vector<Section> sections_of_run(const RunAnalysis& own) {
  Section speed{.title = "Step time", .place = Section::Place::Lead};
  Section next{.title = "What next", .place = Section::Place::Next};
  // As text, which is never broken into lines, so that it can be copied.
  const Section overrides{
      .title = "Overrides for verl", .text = joined(own.overrides, " "), .place = Section::Place::Next};
  Section answers{.title = "Answers from the log"};
  for (const Answer& answer : own.answers) {
    if (answer.topic == "speed" || answer.topic == "next") {
      (answer.topic == "speed" ? speed : next).bullets.push_back(answer.message);
    } else {
      answers.bullets.push_back(answer.question + " " + answer.message);
    }
  }
  std::vector<Section> sections{speed, next, overrides, answers, hours_section(own)};
  if (own.comparison) sections.insert(sections.begin(), change_by_stage(own));
  return sections;
}

}  // namespace

std::string headline_of(const Result& result) {
  if (result.runs.size() > 1) return counted(result.runs.size(), "run");
  const RunAnalysis& own = result.runs.front();
  if (!own.typical_step) return own.run.ending.is_error() ? "it failed before its first step" : "no step yet";
  if (const std::string only = only_stage(own.run); !only.empty())
    return fmt::format("only {} of {}, in {}", only, counted(own.run.steps.size(), "step"),
                       duration(own.whole));
  return fmt::format("{} of {} in {}", counted(own.run.steps.size(), "step"), own.run.framework,
                     duration(own.whole));
}

std::vector<Section> sections_of(const Result& result) {
  if (result.runs.size() == 1) return sections_of_run(result.runs.front());
  std::vector<Section> sections{runs_section(result)};
  if (!change_sentence(result).empty()) sections.push_back(change_by_run(result));
  const RunAnalysis* const leading = leading_run(result);
  for (const RunAnalysis& own : result.runs) {
    for (Section& section : sections_of_run(own)) {
      const bool stays = &own == leading && section.place == Section::Place::Next;
      if (!stays && result.runs.size() > kMostRunsInFull) continue;
      section.title = own.run.name + ": " + section.title;
      if (!stays) section.place = Section::Place::Appendix;
      sections.push_back(std::move(section));
    }
  }
  return sections;
}

}  // namespace rlinsight::log_view
