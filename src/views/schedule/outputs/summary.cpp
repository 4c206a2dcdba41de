// The schedule view's part of summary.json, summary.md and the terminal.
#include <fmt/format.h>

#include <algorithm>

#include "outputs.h"
#include "rlinsight/base/text.h"
#include "style.h"

namespace rlinsight {
namespace schedule_summary {
namespace {

using schedule_style::memory_text;

std::string_view origin_name(RunOrigin origin) {
  return origin == RunOrigin::Measured ? "measured" : "simulated";
}

std::string_view unit_name(MemoryUnit unit) {
  if (unit == MemoryUnit::Gibibytes) return "GiB";
  return unit == MemoryUnit::MicroBatches ? "micro_batches" : "given";
}

template <typename Number>
void write_integers(JsonWriter& json, std::string_view key, const std::vector<Number>& numbers) {
  json.key(key).begin_array();
  for (const Number number : numbers) json.integer(number);
  json.end_array();
}

// Index r is rank r, so a rank that is absent is null.
template <typename Write>
void write_by_rank(JsonWriter& json, std::string_view key, const PipelineIteration& iteration,
                   std::uint32_t stages, const Write& write) {
  json.key(key).begin_array();
  auto next = iteration.ranks.begin();
  for (std::uint32_t rank = 0; rank < stages; ++rank) {
    if (next != iteration.ranks.end() && next->rank == rank) {
      write(*next++);
    } else {
      json.null();
    }
  }
  json.end_array();
}

void write_iteration(JsonWriter& json, const PipelineIteration& iteration, std::uint32_t stages) {
  const auto by_rank = [&](std::string_view key, const auto& write) {
    write_by_rank(json, key, iteration, stages, write);
  };
  const auto times = [&](std::string_view key, Nanos PipelineRank::* time) {
    by_rank(key, [&](const PipelineRank& rank) { json.millis(rank.*time); });
  };
  const auto idle_times = [&](std::string_view key, Nanos Bubble::* part) {
    by_rank(key, [&](const PipelineRank& rank) { json.millis(rank.bubble.*part); });
  };
  json.begin_object().key("iteration").integer(iteration.number).key("time_ms").millis(iteration.time);
  json.key("slow").boolean(iteration.slow).key("forward_only").boolean(iteration.forward_only);
  json.key("mean_bubble_pct").number(iteration.mean_bubble_pct);
  json.key("busiest_rank").integer(iteration.busiest_rank);
  by_rank("bubble_pct", [&](const PipelineRank& rank) { json.number(rank.bubble_pct); });
  by_rank("peak_memory", [&](const PipelineRank& rank) { json.number(rank.memory); });
  idle_times("warm_up_bubble_ms", &Bubble::warm_up);
  idle_times("steady_bubble_ms", &Bubble::steady);
  idle_times("cool_down_bubble_ms", &Bubble::cool_down);
  times("total_ms", &PipelineRank::total);
  times("busy_ms", &PipelineRank::busy);
  times("forward_ms", &PipelineRank::forward);
  times("backward_ms", &PipelineRank::backward);
  times("weight_gradient_ms", &PipelineRank::weight_gradient);
  json.end_object();
}

void write_candidate(JsonWriter& json, const WhatIfCandidate& candidate) {
  const auto if_it_applies = [&](auto value) {
    return candidate.refusal.empty() ? std::optional(value) : std::nullopt;
  };
  json.begin_object().key("name").text(candidate.name);
  json.key("schedule").text_unless_empty(candidate.schedule).key("chunks").integer(candidate.vpp_size);
  json.key("measured").boolean(candidate.measured).key("refusal").text_unless_empty(candidate.refusal);
  json.key("time_ms").millis(if_it_applies(candidate.time));
  json.key("change_pct").number(if_it_applies(candidate.change_pct));
  json.key("mean_bubble_pct").number(if_it_applies(candidate.bubble_pct));
  json.key("activation_memory").number(if_it_applies(candidate.activation_memory));
  json.key("memory_gib").number(candidate.memory_gib);
  json.key("ties_with_fastest").boolean(candidate.ties_with_fastest);
  json.key("ties_with_measured")
      .boolean(candidate.ties_with_measured)
      .key("checked")
      .boolean(candidate.checked);
  json.key("best_for_memory").boolean(candidate.best_for_memory).end_object();
}

void write_what_if(JsonWriter& json, const WhatIf& what_if) {
  const auto if_made = [&](auto value) {
    return what_if.refusal.empty() ? std::optional(value) : std::nullopt;
  };
  json.begin_object().key("refusal").text_unless_empty(what_if.refusal);
  json.key("measured_ms").millis(if_made(what_if.measured_time));
  json.key("simulated_ms").millis(if_made(what_if.simulated_time));
  json.key("error_pct").number(if_made(what_if.error_pct));
  json.key("tie_pct").number(if_made(what_if.tie_pct));
  json.key("comm_time_ms").millis(if_made(what_if.communication));
  write_integers(json, "iterations", what_if.iterations);
  json.key("assumptions").begin_array();
  for (const std::string& assumption : what_if.assumptions) json.text(assumption);
  json.end_array().key("candidates").begin_array();
  for (const WhatIfCandidate& candidate : what_if.candidates) write_candidate(json, candidate);
  json.end_array().end_object();
}

void write_run(JsonWriter& json, const ScheduleRun& run) {
  const PipelineIteration& typical = run.typical_iteration();
  json.begin_object().key("name").text(run.name).key("file").text(run.source);
  json.key("origin").text(origin_name(run.origin)).key("schedule").text_unless_empty(run.schedule);
  json.key("stages").integer(run.stages).key("chunks").integer(run.chunks);
  json.key("micro_batches").integer(run.micro_batches).key("memory_unit").text(unit_name(run.memory_unit));
  json.key("labels_inferred").boolean(run.labels_inferred);
  write_integers(json, "missing_ranks", run.missing_ranks);
  json.key("typical_iteration").integer(typical.number).key("time_ms").millis(typical.time);
  json.key("relative_time").number(run.relative_time).key("mean_bubble_pct").number(typical.mean_bubble_pct);
  json.key("warm_up_bubble_ms").millis(typical.mean_bubble.warm_up);
  json.key("steady_bubble_ms").millis(typical.mean_bubble.steady);
  json.key("cool_down_bubble_ms").millis(typical.mean_bubble.cool_down);
  json.key("peak_memory").number(typical.peak_memory);
  write_integers(json, "steady_iterations", run.steady.iterations);
  const bool judged = run.knows_busiest_rank();
  json.key("busiest_rank")
      .integer(judged ? std::optional<std::int64_t>(run.steady.busiest_rank) : std::nullopt);
  json.key("busiest_excess_pct").number(judged ? std::optional(run.steady.excess_pct) : std::nullopt);
  if (run.what_if) {
    write_what_if(json.key("what_if"), *run.what_if);
  } else {
    json.key("what_if").null();
  }
  json.key("iterations").begin_array();
  for (const PipelineIteration& iteration : run.iterations) write_iteration(json, iteration, run.stages);
  json.end_array().end_object();
}

std::string percent(double value) { return fmt::format("{:.1f}%", value); }

std::string share(Nanos part, Nanos whole) {
  return whole > 0 ? percent(100 * static_cast<double>(part) / static_cast<double>(whole)) : "-";
}

std::string busiest_text(const ScheduleRun& run) {
  constexpr double kVisiblePct = 0.05;
  if (!run.knows_busiest_rank() || run.steady.excess_pct < kVisiblePct) return "-";
  return fmt::format("{} (+{:.1f}%)", run.steady.busiest_rank, run.steady.excess_pct);
}

Section runs_section(const Schedule& schedule) {
  Section section{
      .title = "Pipeline schedules",
      .text = "Each run's typical iteration. Warm-up, steady and cool-down are the bubble's parts.",
      .columns = {"Run", "PPxVPPxMB", "Time", "vs best", "Bubble", "Warm-up", "Steady", "Cool-down", "Memory",
                  "Busiest"},
      .place = Section::Place::Lead};
  if (std::ranges::count(schedule.runs, MemoryUnit::MicroBatches, &ScheduleRun::memory_unit) > 0)
    section.text += " Held: micro-batches.";
  for (const ScheduleRun& run : schedule.runs) {
    const PipelineIteration& typical = run.typical_iteration();
    const Bubble& bubble = typical.mean_bubble;
    if (typical.slow)
      section.bullets.push_back(
          fmt::format("{} shows iteration {}, which is slow.", run.name, typical.number));
    if (typical.ranks.size() < run.stages)
      section.bullets.push_back(fmt::format("The bubble and memory of {} are those of {} of its {}.",
                                            run.name, typical.ranks.size(), counted(run.stages, "rank")));
    section.rows.push_back({run.name, fmt::format("{}x{}x{}", run.stages, run.chunks, run.micro_batches),
                            human_duration(typical.time),
                            run.relative_time ? fmt::format("+{:.1f}%", 100 * (*run.relative_time - 1)) : "-",
                            percent(typical.mean_bubble_pct), share(bubble.warm_up, typical.time),
                            share(bubble.steady, typical.time), share(bubble.cool_down, typical.time),
                            memory_text(typical.peak_memory, run.memory_unit), busiest_text(run)});
  }
  return section;
}

Section ranks_section(const ScheduleRun& run) {
  const PipelineIteration& typical = run.typical_iteration();
  Section section{.title = fmt::format("Ranks of {}, iteration {}", run.name, typical.number),
                  .columns = {"Rank", "Forward", "Backward", "Weight gradient", "Busy", "Bubble", "Warm-up",
                              "Steady", "Cool-down", "Memory"},
                  .place = Section::Place::Appendix};
  std::vector<std::int64_t> slow;
  for (const PipelineIteration& iteration : run.iterations) {
    if (iteration.slow) slow.push_back(iteration.number);
  }
  if (!slow.empty()) section.text = fmt::format("Slow iterations: {}.", shortened(number_ranges(slow), 200));
  for (const PipelineRank& rank : typical.ranks) {
    section.rows.push_back(
        {std::to_string(rank.rank), human_duration(rank.forward), human_duration(rank.backward),
         rank.weight_gradient > 0 ? human_duration(rank.weight_gradient) : "-", human_duration(rank.busy),
         percent(rank.bubble_pct), share(rank.bubble.warm_up, typical.time),
         share(rank.bubble.steady, typical.time), share(rank.bubble.cool_down, typical.time),
         memory_text(rank.memory, run.memory_unit)});
  }
  return section;
}

Section what_if_section(const std::string& run, const WhatIf& what_if) {
  Section section{.title = fmt::format("What if {} had another schedule", run),
                  .text = what_if.refusal,
                  .columns = {"Schedule", "Chunks", "Predicted", "Change", "Bubble", "Held", "Memory",
                              "Ties with", "Checked"}};
  if (!what_if.refusal.empty()) return section;
  section.text = fmt::format("Its own schedule simulates to {} where {} were measured, an error of {:+.1f}%.",
                             human_duration(what_if.simulated_time), human_duration(what_if.measured_time),
                             what_if.error_pct);
  section.text += " Held: micro-batches.";
  section.bullets = {schedule_style::certainty_text(what_if) +
                     " summary.md lists what the predictions assume."};
  for (const WhatIfCandidate& candidate : what_if.candidates) {
    if (!candidate.refusal.empty()) continue;
    section.rows.push_back({candidate.title + (candidate.measured ? " (as run)" : ""),
                            std::to_string(candidate.vpp_size), human_duration(candidate.time),
                            fmt::format("{:+.1f}%", candidate.change_pct), percent(candidate.bubble_pct),
                            fmt::format("{:.4g}", candidate.activation_memory),
                            memory_text(candidate.memory_gib, MemoryUnit::Gibibytes),
                            schedule_style::ties_text(candidate, what_if), candidate.checked ? "yes" : "no"});
  }
  return section;
}

Section assumptions_section(const std::string& run, const WhatIf& what_if) {
  Section section{.title = fmt::format("What the predictions for {} assume", run),
                  .bullets = what_if.assumptions,
                  .place = Section::Place::Appendix};
  for (const WhatIfCandidate& candidate : what_if.candidates) {
    if (!candidate.refusal.empty())
      section.bullets.push_back(fmt::format("{} does not apply: {}", candidate.title, candidate.refusal));
  }
  return section;
}

}  // namespace
}  // namespace schedule_summary

void write_schedule_json(JsonWriter& json, const Schedule& schedule) {
  json.begin_object().key("synthetic").boolean(schedule.synthetic);
  json.key("fastest").text(schedule.runs[schedule.fastest].name).key("runs").begin_array();
  for (const ScheduleRun& run : schedule.runs) schedule_summary::write_run(json, run);
  json.end_array().end_object();
}

std::string schedule_headline(const Schedule& schedule) {
  std::vector<std::string> counts;
  for (const RunOrigin origin : {RunOrigin::Measured, RunOrigin::Simulated}) {
    const auto runs =
        static_cast<std::uint64_t>(std::ranges::count(schedule.runs, origin, &ScheduleRun::origin));
    if (runs > 0)
      counts.push_back(counted(runs, fmt::format("{} run", schedule_summary::origin_name(origin))));
  }
  const ScheduleRun& best = schedule.runs[schedule.fastest];
  const auto compared = std::ranges::count_if(
      schedule.runs, [](const ScheduleRun& run) { return run.relative_time.has_value(); });
  const bool any_slow =
      std::ranges::any_of(schedule.runs, [](const ScheduleRun& run) { return run.typical_iteration().slow; });
  const bool beats_all = compared > 1 && compared == std::ssize(schedule.runs) && !any_slow;
  const PipelineIteration& shown = best.typical_iteration();
  return fmt::format("{}; {}{} takes {} {}, {:.1f}% of it bubble{}", joined(counts, " and "),
                     beats_all ? "the fastest, " : "", beats_all ? best.name + "," : best.name,
                     human_duration(shown.time),
                     shown.slow ? fmt::format("in its slow iteration {}", shown.number) : "an iteration",
                     shown.mean_bubble_pct,
                     shown.ranks.size() < best.stages
                         ? fmt::format(" on {} of its {} ranks", shown.ranks.size(), best.stages)
                         : "");
}

std::vector<Section> schedule_sections(const Schedule& schedule) {
  using namespace schedule_summary;
  std::vector<Section> sections{runs_section(schedule)};
  for (const ScheduleRun& run : schedule.runs) {
    if (!run.what_if) continue;
    sections.push_back(what_if_section(run.name, *run.what_if));
    sections.push_back(assumptions_section(run.name, *run.what_if));
  }
  for (const ScheduleRun& run : schedule.runs) sections.push_back(ranks_section(run));
  return sections;
}

}  // namespace rlinsight
