// Writes the blocks that web/run.ts reads.
#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "../findings.h"
#include "chart_style.h"
#include "html_communication.h"
#include "html_detail.h"
#include "html_diagnosis.h"
#include "html_operators.h"
#include "html_replay.h"
#include "idle_outputs.h"
#include "outputs.h"
#include "rlinsight/base/text.h"
#include "rlinsight/base/varint.h"
#include "rlinsight/draw/palette.h"
#include "rlinsight/io/json_writer.h"
#include "rlinsight/report/page.h"

namespace rlinsight {
namespace embedded {
std::string_view timeline_script();
std::string_view timeline_style();
}  // namespace embedded

namespace {

constexpr std::size_t kKernelsPerSpan = 3;  // as many as a tooltip lists

void write_stages(JsonWriter& json, const Timeline& timeline) {
  json.key("stages").begin_array();
  for (const Stage& stage : timeline.stages) {
    json.begin_object();
    json.key("name").text(printable(stage.name)).key("color").text(css_color(stage_color(stage.color)));
    json.key("spans").integer(static_cast<std::int64_t>(stage.spans)).key("wall").integer(stage.wall);
    json.key("p50").integer(stage.p50).key("p90").integer(stage.p90).key("max").integer(stage.max);
    json.end_object();
  }
  json.end_array();
}

void write_steps(JsonWriter& json, const Timeline& timeline) {
  json.key("steps").begin_array();
  for (const Step& step : timeline.steps) {
    json.begin_object().key("number").integer(step.number);
    json.key("start").integer(step.time.start - timeline.time.start);
    json.key("end").integer(step.time.end - timeline.time.start).end_object();
  }
  json.end_array();
}

void write_workers(JsonWriter& json, const Timeline& timeline) {
  json.key("workers").begin_array();
  for (const Worker& worker : timeline.workers) {
    json.begin_object().key("label").text(printable(worker.label));
    json.key("pool").text(pool_name(worker.pool)).end_object();
  }
  json.end_array();
}

void write_activity_style(JsonWriter& json) {
  json.key("activityStyle").begin_object().key("comm").text(css_color(kExposedCommColor));
  json.key("copy").text(css_color(kExposedCopyColor)).key("idleFade").number(kIdleFade);
  json.key("outside")
      .text(css_color(kOutsideWorkColor))
      .key("outsideHeight")
      .number(kOutsideWorkHeight)
      .end_object();
}

std::string overview_json(const Timeline& timeline) {
  JsonWriter json;
  json.begin_object().key("origin").text(utc_text(timeline.run_time().start));
  json.key("length").integer(timeline.run_time().length());
  json.key("mixesClocks").boolean(timeline.wall_clock_time.has_value());
  json.key("isPlain").boolean(timeline.is_plain());
  write_activity_style(json);
  write_stages(json, timeline);
  write_steps(json, timeline);
  write_workers(json, timeline);
  return json.end_object().take();
}

template <typename Rows, typename Text>
std::string texts_json(const Rows& rows, Text text) {
  JsonWriter json;
  json.begin_array();
  for (const auto& row : rows) json.text(printable(text(row)));
  return json.end_array().take();
}

using Spans = std::vector<std::reference_wrapper<const Span>>;

// The page paints row by row, which is faster when a row's spans lie together in memory.
Spans spans_by_worker(const Timeline& timeline) {
  Spans spans(timeline.spans.begin(), timeline.spans.end());
  std::sort(spans.begin(), spans.end(), [](const Span& left, const Span& right) {
    return std::pair(left.worker, &left) < std::pair(right.worker, &right);
  });
  return spans;
}

// Spans share few combinations of role, stage and step, so each span holds only the number of its own.
void add_span_labels(Page& page, const Spans& spans) {
  using Label = std::tuple<std::string_view, std::optional<std::uint32_t>, std::optional<std::int64_t>>;
  std::map<Label, std::size_t> numbers;
  JsonWriter json;
  json.begin_array();
  page.add_column("span.label", spans, [&](const Span& span) {
    const auto [entry, is_new] = numbers.try_emplace(Label{span.role, span.stage, span.step}, numbers.size());
    if (is_new) {
      json.begin_object().key("role").text(printable(span.role));
      json.key("stage").integer(span.stage).key("step").integer(span.step).end_object();
    }
    return entry->second;
  });
  page.add_block("labels", json.end_array().take());
}

void add_spans(Page& page, const Spans& spans, Nanos origin) {
  page.add_column("span.start", spans, [&](const Span& span) { return span.time.start - origin; });
  page.add_column("span.length", spans, [](const Span& span) { return span.time.length(); });
  page.add_column("span.worker", spans, [](const Span& span) { return span.worker; });
  page.add_column("span.capture", spans, [](const Span& span) { return span.capture; });
  page.add_column("span.measured", spans, [](const Span& span) { return span.has_device_data; });
  page.add_column("span.compute", spans, [](const Span& span) { return span.figures.compute; });
  page.add_column("span.comm", spans, [](const Span& span) { return span.figures.comm; });
  page.add_column("span.hidden", spans,
                  [](const Span& span) { return span.figures.comm - span.figures.exposed_comm; });
  page.add_column("span.copy", spans, [](const Span& span) { return span.figures.copy; });
  page.add_column("span.idle", spans, [](const Span& span) { return span.idle().value_or(0); });
  page.add_column("span.head", spans, [](const Span& span) { return span.recorded.start - span.time.start; });
  page.add_column("span.tail", spans, [](const Span& span) { return span.time.end - span.recorded.end; });
  page.add_column("span.group", spans, [](const Span& span) { return span.activity_group; });
  page.add_column("span.slices", spans, [](const Span& span) { return span.activity.size(); });
}

void add_long_gaps(Page& page, const Timeline& timeline) {
  const std::vector<Interval> gaps = long_gaps(timeline);
  page.add_column("longGap.start", gaps, [&](Interval gap) { return gap.start - timeline.time.start; });
  page.add_column("longGap.end", gaps, [&](Interval gap) { return gap.end - timeline.time.start; });
}

void add_outside_work(Page& page, const Timeline& timeline) {
  const std::vector<OutsideWork> all = drawn_outside_work(timeline);
  page.add_column("outside.worker", all, [](const OutsideWork& work) { return work.worker; });
  page.add_column("outside.start", all,
                  [&](const OutsideWork& work) { return work.time.start - timeline.time.start; });
  page.add_column("outside.length", all, [](const OutsideWork& work) { return work.time.length(); });
}

// Three bytes per slice, span after span.
std::string activity_bytes(const Spans& spans) {
  std::string bytes;
  for (const Span& span : spans) {
    for (const ActivityShare& share : span.activity) {
      bytes.push_back(static_cast<char>(share.compute));
      bytes.push_back(static_cast<char>(share.exposed_comm));
      bytes.push_back(static_cast<char>(share.exposed_copy));
    }
  }
  return bytes;
}

// Per span: a count, then name, calls and total time of each of its costliest kernels.
std::string top_kernel_bytes(const Spans& spans) {
  const auto costlier = [](const KernelTotal& left, const KernelTotal& right) {
    return std::pair(right.total, left.name) < std::pair(left.total, right.name);
  };
  std::string bytes;
  std::vector<KernelTotal> top;
  for (const Span& span : spans) {
    top.resize(std::min(kKernelsPerSpan, span.kernels.size()));
    std::partial_sort_copy(span.kernels.begin(), span.kernels.end(), top.begin(), top.end(), costlier);
    append_varint(bytes, top.size());
    for (const KernelTotal& kernel : top) {
      append_varint(bytes, kernel.name);
      append_varint(bytes, kernel.calls);
      append_varint(bytes, static_cast<std::uint64_t>(kernel.total));
    }
  }
  return bytes;
}

std::string logged_run_json(const StepLink& link) {
  JsonWriter json;
  json.begin_object().key("run").text(printable(link.profiled_run)).key("steps").begin_array();
  for (const std::int64_t step : link.profiled_steps) json.integer(step);
  return json.end_array().end_object().take();
}

}  // namespace

std::string timeline_html(const TimelineResult& result, const std::optional<Lead>& lead,
                          const Report& report) {
  const Timeline& timeline = result.timeline;
  Page page({embedded::timeline_script(), embedded::timeline_style()},
            {"Timeline", timeline.title, timeline.synthetic}, report,
            findings_in(finding_kinds::kOfTimeline, report.findings));
  page.add_block("overview", overview_json(timeline));
  page.add_block("files", texts_json(timeline.captures, [](const Capture& capture) { return capture.file; }));
  page.add_block("names", texts_json(timeline.names, [](std::string_view name) { return name; }));
  page.add_block("log", logged_run_json(report.link));
  const Spans spans = spans_by_worker(timeline);
  add_span_labels(page, spans);
  add_spans(page, spans, timeline.time.start);
  add_long_gaps(page, timeline);
  add_outside_work(page, timeline);
  page.add_block("activity", activity_bytes(spans));
  page.add_block("kernels", top_kernel_bytes(spans));
  page.add_block("lead", lead ? lead_json(*lead) : "null");
  add_diagnosis_blocks(page, result);
  add_idle_block(page, timeline, result.diagnosis.idle);
  add_operator_block(page, timeline, result.diagnosis.operators);
  add_detail_blocks(page, timeline);
  add_communication_blocks(page, result);
  add_replay_blocks(page, timeline, result.diagnosis.replay);
  return page.html();
}

}  // namespace rlinsight
