#include <fmt/format.h>

#include <algorithm>

#include "../phases.h"
#include "idle_outputs.h"
#include "operator_outputs.h"
#include "outputs.h"
#include "replay_outputs.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

Section plan_section(const Lead& lead, const Replay& replay) {
  Section section{.title = lead.plan.empty() ? "Step time" : "Plan",
                  .text = time_sentence(lead) + (lead.plan.empty() ? "" : " By a replay, in this order:"),
                  .place = Section::Place::Lead};
  for (const Fix& fix : lead.plan) {
    section.bullets.push_back(
        fmt::format("{}: saves {}{}.", fix.words, saving_text(fix.saving),
                    fix.remains_at_most ? "" : ", and leaves " + human_duration(fix.remaining)));
  }
  if (std::ranges::any_of(lead.plan, [](const Fix& fix) { return fix.saving.is_range(); }))
    section.bullets.push_back("The ranges are for what was not recorded. " + replay.assumptions.back());
  return section;
}

Section answer_section(const Diagnosis& diagnosis, bool cautions) {
  Section section{.title = cautions ? "Keep in mind" : "Answers",
                  .place = cautions ? Section::Place::Next : Section::Place::Detail};
  for (const Answer& answer : diagnosis.answers) {
    if (answer.is_caution == cautions) section.bullets.push_back(answer.question + " " + answer.message);
  }
  return section;
}

Section stage_section(const Timeline& timeline, const Diagnosis& diagnosis) {
  Section section{
      .title = "Stages",
      .columns = {"Stage", "Spans", "Wall", "p50", "p90", "Max", "Compute", "Exposed comm", "Copy", "Idle"}};
  const bool has_unknown = std::ranges::any_of(diagnosis.stages, [](const StageProfile& profile) {
    return profile.split.unknown() > profile.split.whole() / 200;
  });
  if (has_unknown) section.columns.emplace_back("Unknown");
  for (std::size_t i = 0; i < timeline.stages.size(); ++i) {
    const Stage& stage = timeline.stages[i];
    const TimeSplit& split = diagnosis.stages[i].split;
    const auto share = [&](Nanos part) {
      return split.whole() > 0 ? fmt::format("{:.0f}%", 100 * static_cast<double>(part) /
                                                            static_cast<double>(split.whole()))
                               : "-";
    };
    section.rows.push_back({stage.name, with_commas(stage.spans), human_duration(stage.wall),
                            human_duration(stage.p50), human_duration(stage.p90), human_duration(stage.max),
                            share(split.compute), share(split.exposed_comm), share(split.exposed_copy),
                            share(split.idle)});
    if (has_unknown) section.rows.back().push_back(share(split.unknown()));
  }
  return section;
}

Section phase_section(const Timeline& timeline) {
  constexpr std::size_t kPhaseColumns = 8;
  std::vector<Phase> phases;
  for (const Step& step : timeline.steps) {
    for (const Phase& phase : step.phases) add_phase(phases, phase);
  }
  while (phases.size() > kPhaseColumns) phases.erase(std::ranges::min_element(phases, {}, &Phase::time));
  Section section{.title = "Steps", .columns = {"Step", "Wall"}, .place = Section::Place::Appendix};
  for (const Phase& phase : phases) section.columns.push_back(shortened(phase.name, 40));
  if (!phases.empty()) section.columns.emplace_back("The rest");
  for (const Step& step : timeline.steps) {
    auto& row = section.rows.emplace_back(
        std::vector{std::to_string(step.number), human_duration(step.time.length())});
    Nanos rest = step.time.length();
    for (const Phase& column : phases) {
      const auto own = std::ranges::find(step.phases, column.name, &Phase::name);
      row.push_back(own == step.phases.end() ? "-" : human_duration(own->time));
      if (own != step.phases.end()) rest -= own->time;
    }
    if (!phases.empty()) row.push_back(rest > 0 ? human_duration(rest) : "-");
  }
  return section;
}

// The waterfall: each row adds up to its step's wall time.
Section step_section(const Timeline& timeline) {
  constexpr std::size_t kStageColumns = 8;
  const std::size_t named = std::min(timeline.stages.size(), kStageColumns);
  const bool has_others =
      named < timeline.stages.size() ||
      std::ranges::any_of(timeline.steps, [](const Step& step) { return step.other_steps > 0; });
  Section section{.title = "Steps", .columns = {"Step", "Wall"}, .place = Section::Place::Appendix};
  for (std::size_t i = 0; i < named; ++i) section.columns.push_back(shortened(timeline.stages[i].name, 40));
  if (has_others) section.columns.emplace_back("Other stages");
  section.columns.emplace_back("No stage");
  for (const Step& step : timeline.steps) {
    std::vector<Nanos> times(named + (has_others ? 1 : 0));
    if (has_others) times.back() = step.other_steps;
    for (const StepStage& stage : step.stages)
      times[std::min<std::size_t>(stage.stage, named)] += stage.attributed;
    times.push_back(step.unattributed);
    auto& row = section.rows.emplace_back(
        std::vector{std::to_string(step.number), human_duration(step.time.length())});
    for (const Nanos time : times) row.push_back(time > 0 ? human_duration(time) : "-");
  }
  return section;
}

Section kernel_section(const Timeline& timeline, const Diagnosis& diagnosis) {
  Section section{.title = "Top kernels and collectives",
                  .columns = {"Stage", "Kernel", "Kind", "Calls", "Total", "Per step and rank"},
                  .text_columns = 3,
                  .place = Section::Place::Appendix};
  for (std::size_t i = 0; i < timeline.stages.size(); ++i) {
    int collectives_left = 2;
    int others_left = 4;
    for (const KernelTotal& kernel : diagnosis.stages[i].kernels) {
      if ((kernel.kind == WorkKind::Comm ? collectives_left : others_left)-- <= 0) continue;
      section.rows.push_back({timeline.stages[i].name, short_kernel_name(timeline.names[kernel.name]),
                              std::string(work_kind_name(kernel.kind)), with_commas(kernel.calls),
                              human_duration(kernel.total),
                              human_duration(diagnosis.stages[i].per_step(kernel))});
    }
  }
  return section;
}

}  // namespace

std::string timeline_headline(const Timeline& timeline) {
  const bool has_steps = !timeline.is_plain() || timeline.stages.front().source != SpanSource::Capture;
  // With steps 16 and 26, most of the time belongs to neither.
  const bool skips_steps =
      !timeline.steps.empty() &&
      timeline.steps.back().number - timeline.steps.front().number >= std::ssize(timeline.steps);
  return fmt::format(
      "{}{}{}, from {} of {}",
      has_steps ? counted(timeline.steps.size(), "step") + (skips_steps ? " spread over " : " in ") : "",
      human_duration(timeline.run_time().length()),
      timeline.wall_clock_time ? " (where there is a wall clock)" : "",
      counted(timeline.captures.size(), "capture"), counted(timeline.workers.size(), "worker"));
}

std::vector<Section> timeline_sections(const Timeline& timeline, const Diagnosis& diagnosis,
                                       const std::optional<Lead>& lead) {
  std::vector<Section> sections{lead ? plan_section(*lead, diagnosis.replay) : Section(),
                                answer_section(diagnosis, true), stage_section(timeline, diagnosis),
                                answer_section(diagnosis, false),
                                timeline.is_plain() ? phase_section(timeline) : step_section(timeline)};
  std::ranges::move(replay_sections(timeline, diagnosis.replay), std::back_inserter(sections));
  std::ranges::move(operator_sections(timeline, diagnosis.operators), std::back_inserter(sections));
  sections.insert(
      sections.end(),
      {collective_section(timeline, diagnosis.communication), kernel_section(timeline, diagnosis),
       idle_cause_section(timeline, diagnosis.idle), longest_gap_section(timeline, diagnosis.idle)});
  return sections;
}

}  // namespace rlinsight
