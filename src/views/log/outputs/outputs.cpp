#include "outputs.h"

#include <algorithm>

namespace rlinsight::log_view {

ViewResult view_result(const ViewInput& input, const std::shared_ptr<const Result>& result) {
  const Config& config = input.config;
  const auto wants = [&](std::string_view type) { return config.lists("log.visualizer.type", type); };
  const picture::Size size{static_cast<int>(config.integer("log.visualizer.width")),
                           config.number("log.visualizer.scale")};
  ViewResult view{.headline = {"Log", "log.html", result->title, result->synthetic, headline_of(*result)},
                  .json = {{"log", [result](JsonWriter& json) { write_json(json, *result); }}},
                  .sections = sections_of(*result)};
  view.lead = lead_of(*result);
  view.has_hints = std::ranges::any_of(result->runs, [](const RunAnalysis& one) {
    return one.has_hints || one.run.steps.empty() ||
           std::ranges::any_of(one.marks, [](const Mark& mark) { return mark.kind != Mark::Kind::WarmUp; });
  });
  if (wants("html"))
    view.outputs.push_back({"log.html", "Every step of the run, by stage.",
                            [=](const Report& report) { return log_html(*result, report); }});
  if (wants("png"))
    view.outputs.push_back({"log.png", "The steps as a picture.",
                            [=](const Report& report) { return log_png(*result, report, size); }});
  if (wants("csv")) {
    view.outputs.push_back({.file = "log.csv",
                            .description = "One row per step and timer.",
                            .stream = [result](OutputFile& out) {
                              write_csv(*result, out);
                              return Diagnostics();
                            }});
  }
  return view;
}

}  // namespace rlinsight::log_view
