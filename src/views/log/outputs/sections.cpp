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

Section comparison_section(const Comparison& comparison) {
  Section section{.title = "Against the baseline " + comparison.name,
                  .columns = {"Stage", "Baseline", "This run", "Per step", "Per token", ""}};
  const auto add = [&](const StageChange& change) {
    section.rows.push_back({change.stage, time_cell(per_step(change.baseline)),
                            time_cell(per_step(change.current)),
                            growth_cell(per_step(change.baseline), per_step(change.current)),
                            growth_cell(per_token(change.baseline), per_token(change.current)),
                            change.regressed ? "regressed" : ""});
  };
  add(comparison.step);
  std::ranges::for_each(comparison.stages, add);
  return section;
}

Section runs_section(const Result& result) {
  Section section{.title = "Runs",
                  .columns = {"Run", "Framework", "End", "Steps", "Time", "Median step", "Tokens/s/device",
                              "Largest part"},
                  .text_columns = 3};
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

// Two sections of answers, since the terminal shows six of each.
std::vector<Section> sections_of_run(const RunAnalysis& own) {
  Section answers{.title = "Answers from the log"};
  Section course{.title = "Memory, the end, and what next"};
  Section overrides{.title = "Overrides for verl", .text = joined(own.overrides, " ")};
  for (const Answer& answer : own.answers) {
    const bool is_of_course = answer.topic == "memory" || answer.topic == "end" || answer.topic == "next";
    (is_of_course && !own.run.steps.empty() ? course : answers)
        .bullets.push_back(answer.question + " " + answer.message);
  }
  std::vector<Section> sections{answers, hours_section(own), course, overrides};
  if (own.comparison) sections.insert(sections.begin(), comparison_section(*own.comparison));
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
  if (own.run.steps.size() == 1)
    return fmt::format("1 step of {} in {}", own.run.framework, duration(own.whole));
  return fmt::format("{} of {} in {}; the median step takes {}", counted(own.run.steps.size(), "step"),
                     own.run.framework, duration(own.whole), duration(*own.typical_step));
}

std::vector<Section> sections_of(const Result& result) {
  if (result.runs.size() == 1) return sections_of_run(result.runs.front());
  std::vector<Section> sections{runs_section(result)};
  for (const RunAnalysis& own :
       std::span(result.runs).first(result.runs.size() <= kMostRunsInFull ? result.runs.size() : 0)) {
    for (Section& section : sections_of_run(own)) {
      section.title = own.run.name + ": " + section.title;
      section.place = Section::Place::Appendix;
      sections.push_back(std::move(section));
    }
  }
  return sections;
}

}  // namespace rlinsight::log_view
