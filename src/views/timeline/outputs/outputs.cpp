#include "outputs.h"

#include <algorithm>

#include "../perfetto/export.h"
#include "../sql/export.h"

namespace rlinsight {
namespace {

std::vector<Output> timeline_files(const ViewInput& input,
                                   const std::shared_ptr<const TimelineResult>& result,
                                   const std::optional<Lead>& lead) {
  const Config& config = input.config;
  const auto wants = [&](std::string_view type) { return config.lists("timeline.visualizer.type", type); };
  const picture::Size size{static_cast<int>(config.integer("timeline.visualizer.width")),
                           config.number("timeline.visualizer.scale")};
  std::vector<Output> outputs;
  if (wants("html")) {
    outputs.push_back({"rl_timeline.html", "The timeline of every rank and stage.",
                       [=](const Report& report) { return timeline_html(*result, lead, report); }});
  }
  if (wants("png")) {
    outputs.push_back({"rl_timeline.png", "The timeline as a picture.",
                       [=](const Report& report) { return timeline_png(*result, report, size); }});
  }
  if (wants("csv")) {
    outputs.push_back({"rl_timeline.csv", "One row per span.",
                       [=](const Report& /*report*/) { return timeline_csv(result->timeline); }});
  }
  if (wants("perfetto")) {
    outputs.push_back(
        {.file = std::string(kTimelineTrace),
         .description = "The run as a trace, to open in ui.perfetto.dev.",
         .stream = [&input, result](OutputFile& out) { return write_timeline_trace(input, *result, out); }});
  }
  if (wants("sqlite")) {
    outputs.push_back({.file = std::string(kTimelineDatabase),
                       .description = "Every event of the run, to query with SQL.",
                       .stream = [&input, result](OutputFile& out) {
                         return write_timeline_database(input, *result, out);
                       }});
  }
  return outputs;
}

}  // namespace

ViewResult timeline_result(const ViewInput& input, const std::shared_ptr<const TimelineResult>& result) {
  const Timeline& timeline = result->timeline;
  const std::optional<Lead> lead = timeline_lead(*result);
  ViewResult view{.headline = {"Timeline", "rl_timeline.html", timeline.title, timeline.synthetic,
                               timeline_headline(timeline)},
                  .lead = lead,
                  .outputs = timeline_files(input, result, lead)};
  if (std::ranges::none_of(timeline.spans, &Span::has_device_data)) {
    view.unchecked.push_back({"timeline",
                              {"compute_ms", "comm_ms", "exposed_comm_ms", "copy_ms", "busy_ms"},
                              "no device work was recorded"});
  }
  if (result->comparison) {
    view.json.push_back(
        {"baseline", [result](JsonWriter& json) { write_comparison_json(json, *result->comparison); }});
    view.sections = comparison_sections(*result->comparison, result->diagnosis, view.lead);
    for (const Unjudged& one : result->comparison->gaps) {
      if (!one.does_not_apply) view.unchecked.push_back({"baseline", {"regressed"}, one.reason});
    }
  }
  view.json.push_back({"timeline", [result](JsonWriter& json) {
                         write_timeline_json(json, result->timeline, result->diagnosis);
                       }});
  std::ranges::move(timeline_sections(timeline, result->diagnosis, view.lead),
                    std::back_inserter(view.sections));
  return view;
}

}  // namespace rlinsight
