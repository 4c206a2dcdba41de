// Reads a summary.json as a baseline. Every released format must stay readable, so only the fields that
// format 1 guarantees are required.
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "rlinsight/analysis/baseline.h"
#include "rlinsight/base/error.h"

namespace rlinsight {
namespace {

using StoredNode = nlohmann::json;

Nanos stored_time(const StoredNode& millis) {
  const double nanos = millis.get<double>() * static_cast<double>(kMillisecond);
  if (!(std::abs(nanos) < static_cast<double>(kLatestTime) / 2))
    throw Error("one of its times is impossible");
  return std::llround(nanos);
}

const StoredNode& member_or_empty(const StoredNode& object, const char* key) {
  static const StoredNode kEmpty = StoredNode::array();
  return object.contains(key) ? object.at(key) : kEmpty;
}

void read_stored_timeline(const StoredNode& timeline, const StageTable& table, RunFigures& run) {
  const StoredNode& steps = member_or_empty(timeline, "steps");
  std::map<std::string, std::uint64_t> steps_with;
  for (const StoredNode& step : steps) {
    run.step = run.step.value_or(0) + stored_time(step.at("wall_ms")) / std::ssize(steps);
    for (const auto& stage : member_or_empty(step, "stages").items()) ++steps_with[stage.key()];
  }
  for (const auto& [name, stored] : timeline.at("stages").items()) {
    const std::uint64_t listed = steps_with.contains(name) ? steps_with[name] : steps.size();
    const auto count = std::clamp<std::uint64_t>(stored.value("steps", listed), 1, kLatestTime);
    const Nanos wall =
        stored_time(stored.at("wall_ms")) - stored_time(stored.value("stagger_ms", StoredNode(0)));
    RunFigures::StageFigures& stage = run.stages[table.stage_of(name)];
    stage.per_step += wall / static_cast<Nanos>(count);
    stage.steps = std::max(stage.steps, count);
    stage.lists_every_kernel = stage.lists_every_kernel && stored.value("kernels_omitted", 0) == 0;
  }
  for (const StoredNode& kernel : member_or_empty(timeline, "kernels")) {
    const auto stage = run.stages.find(table.stage_of(kernel.at("stage").get<std::string>()));
    if (stage != run.stages.end())
      stage->second.kernels[kernel.at("name").get<std::string>()] += stored_time(kernel.at("per_step_ms"));
  }
}

}  // namespace

RunFigures figures_of_summary(std::string_view json, const StageTable& stages) {
  try {
    const StoredNode summary = StoredNode::parse(json);
    if (!summary.contains("format")) throw Error("it is not a summary.json of rlinsight");
    if (summary.at("format") != 1) {
      throw Error(fmt::format("it has format {}, which this release does not know; use a newer rlinsight",
                              summary.at("format").dump()));
    }
    RunFigures run{.complete = summary.value("complete", true)};
    if (summary.contains("timeline")) read_stored_timeline(summary.at("timeline"), stages, run);
    return run;
  } catch (const StoredNode::exception& error) {
    const std::string_view what = error.what();
    throw Error(fmt::format("it is damaged ({})", what.substr(what.find("] ") + 2, 160)));
  }
}

}  // namespace rlinsight
