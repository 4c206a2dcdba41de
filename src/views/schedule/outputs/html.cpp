// The data of schedule.html. web/data.ts reads it.
#include <fmt/format.h>

#include <array>

#include "../findings.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/page.h"
#include "style.h"

namespace rlinsight {
namespace embedded {
std::string_view schedule_script();
std::string_view schedule_style();
}  // namespace embedded

namespace schedule_page {
namespace {

using schedule_style::kOpKinds;

std::string_view unit_word(MemoryUnit unit) {
  if (unit == MemoryUnit::Gibibytes) return "gibibytes";
  return unit == MemoryUnit::MicroBatches ? "microBatches" : "given";
}

void write_bubble(JsonWriter& json, const Bubble& bubble, double pct) {
  json.key("bubble").begin_array();
  json.integer(bubble.warm_up).integer(bubble.steady).integer(bubble.cool_down).end_array();
  json.key("bubblePct").number(pct);
}

void write_rank(JsonWriter& json, const PipelineRank& rank) {
  json.begin_object().key("rank").integer(rank.rank).key("total").integer(rank.total);
  json.key("memory").number(rank.memory).key("busy").integer(rank.busy);
  json.key("work").begin_array();
  json.integer(rank.forward).integer(rank.backward).integer(rank.weight_gradient).end_array();
  json.key("steady").begin_object();
  json.key("start").integer(rank.steady_state.start).key("end").integer(rank.steady_state.end).end_object();
  write_bubble(json, rank.bubble, rank.bubble_pct);
  json.end_object();
}

void write_colors(JsonWriter& json, const ScheduleRun& run) {
  json.key("colors").begin_array();
  for (std::uint32_t chunk = 0; chunk < run.chunks; ++chunk) {
    for (const PipelineOpKind kind : kOpKinds) {
      json.text(css_color(schedule_style::op_color(kind, chunk, run.chunks)));
    }
  }
  json.end_array();
}

void write_candidate(JsonWriter& json, const WhatIfCandidate& candidate, const WhatIf& what_if) {
  json.begin_object().key("schedule").text(candidate.schedule).key("title").text(candidate.title);
  json.key("chunks").integer(candidate.vpp_size).key("measured").boolean(candidate.measured);
  json.key("refusal").text(printable(candidate.refusal)).key("time").integer(candidate.time);
  json.key("changePct").number(candidate.change_pct).key("bubblePct").number(candidate.bubble_pct);
  json.key("memory").number(candidate.activation_memory).key("memoryGib").number(candidate.memory_gib);
  json.key("tiesWith")
      .text(schedule_style::ties_text(candidate, what_if))
      .key("checked")
      .boolean(candidate.checked);
  json.key("bestForMemory").boolean(candidate.best_for_memory).end_object();
}

void write_what_if(JsonWriter& json, const std::optional<WhatIf>& what_if) {
  json.key("whatIf");
  if (!what_if) {
    json.null();
    return;
  }
  json.begin_object().key("refusal").text(printable(what_if->refusal));
  json.key("measuredTime").integer(what_if->measured_time);
  json.key("simulatedTime").integer(what_if->simulated_time).key("errorPct").number(what_if->error_pct);
  json.key("certainty").text(schedule_style::certainty_text(*what_if));
  json.key("iterations").text(number_ranges(what_if->iterations)).key("candidates").begin_array();
  for (const WhatIfCandidate& candidate : what_if->candidates) write_candidate(json, candidate, *what_if);
  json.end_array().key("assumptions").begin_array();
  for (const std::string& assumption : what_if->assumptions) json.text(printable(assumption));
  json.end_array().end_object();
}

// Writes the figures as JSON, and gives the ops of each iteration a block that the page decodes on demand.
class Writer {
 public:
  explicit Writer(Page& page) : page_(page) {}

  void write(const Schedule& schedule, const Detail& detail, const std::vector<Finding>& findings) {
    json_.begin_object().key("fastest").integer(schedule.fastest);
    json_.key("bubbleColor").text(css_color(schedule_style::kBubbleColor));
    json_.key("iterationsChosen").boolean(schedule.iterations_chosen).key("kindColors").begin_array();
    for (const PipelineOpKind kind : kOpKinds) json_.text(css_color(schedule_style::op_color(kind, 0, 1)));
    json_.end_array().key("evidence").begin_array();
    for (const Finding& finding : stories_of(findings))
      json_.begin_object()
          .key("run")
          .text(printable(finding.run))
          .key("rank")
          .integer(finding.rank)
          .end_object();
    json_.end_array().key("runs").begin_array();
    const std::vector<std::size_t> axes = schedule_style::axis_of_each(schedule.runs);
    for (std::size_t i = 0; i < axes.size(); ++i) write_run(schedule.runs[i], detail[i], axes[i]);
    json_.end_array();
    page_.add_block("schedule", json_.end_object().take());
  }

 private:
  void write_run(const ScheduleRun& run, const std::vector<IterationDetail>& detail, std::size_t axis) {
    json_.begin_object().key("name").text(printable(run.name)).key("source").text(printable(run.source));
    json_.key("schedule")
        .text(printable(run.schedule))
        .key("isMeasured")
        .boolean(run.origin == RunOrigin::Measured);
    json_.key("axis").integer(static_cast<std::int64_t>(axis));
    json_.key("memoryUnit").text(unit_word(run.memory_unit));
    json_.key("stages").integer(run.stages).key("chunks").integer(run.chunks);
    json_.key("microBatches").integer(run.micro_batches).key("labelsInferred").boolean(run.labels_inferred);
    json_.key("splitsBackward").boolean(schedule_style::has_kind(run, PipelineOpKind::WeightGradient));
    json_.key("typical").integer(run.typical).key("relativeTime").number(run.relative_time);
    json_.key("busiestRank").integer(run.steady.busiest_rank);
    json_.key("isJudged").boolean(run.knows_busiest_rank());
    json_.key("busiestExcessPct").number(run.steady.excess_pct);
    write_colors(json_, run);
    write_what_if(json_, run.what_if);
    json_.key("missingRanks").begin_array();
    for (const std::uint32_t rank : run.missing_ranks) json_.integer(rank);
    json_.end_array().key("iterations").begin_array();
    for (std::size_t i = 0; i < detail.size(); ++i) write_iteration(run.iterations[i], detail[i]);
    json_.end_array().end_object();
  }

  void write_iteration(const PipelineIteration& iteration, const IterationDetail& detail) {
    constexpr std::array kLevelWords{"totals", "ranks", "folded", "ops"};
    const std::string block = fmt::format("ops.{}", blocks_++);
    if (detail.level >= Level::Folded) page_.add_block(block, detail.ops);
    json_.begin_object().key("block").text(block).key("number").integer(iteration.number);
    json_.key("detail").text(kLevelWords.at(static_cast<std::size_t>(detail.level)));
    json_.key("time").integer(iteration.time).key("extent").integer(schedule_style::extent_of(iteration));
    json_.key("isEvenlyBusy").boolean(schedule_style::evenly_busy(iteration));
    json_.key("memory").number(iteration.peak_memory).key("slow").boolean(iteration.slow);
    json_.key("busiestRank")
        .integer(iteration.busiest_rank)
        .key("forwardOnly")
        .boolean(iteration.forward_only);
    write_bubble(json_, iteration.mean_bubble, iteration.mean_bubble_pct);
    json_.key("ranks").begin_array();
    if (detail.level >= Level::Ranks) {
      for (const PipelineRank& rank : iteration.ranks) write_rank(json_, rank);
    }
    json_.end_array().end_object();
  }

  Page& page_;
  JsonWriter json_;
  std::size_t blocks_ = 0;
};

}  // namespace
}  // namespace schedule_page

std::string schedule_html(const Schedule& schedule, const schedule_page::Detail& detail,
                          const Report& report) {
  const std::vector<Finding> findings = findings_in(finding_kinds::kOfSchedule, report.findings);
  Page page({embedded::schedule_script(), embedded::schedule_style()},
            {"Schedule", schedule.title, schedule.synthetic}, report, findings);
  schedule_page::Writer(page).write(schedule, detail, findings);
  return page.html();
}

}  // namespace rlinsight
