// Reads a summary.json as a baseline. Every released format must stay readable.
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "../operators/iterations.h"
#include "../operators/words.h"
#include "../step_summary.h"
#include "baseline.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

using StoredNode = nlohmann::json;

Nanos stored_time(const StoredNode& millis) {
  const double nanos = millis.get<double>() * static_cast<double>(kMillisecond);
  if (!(std::abs(nanos) < static_cast<double>(kLatestTime) / 2))
    throw Error("one of its times is impossible");
  return std::llround(nanos);
}

// get() would cast any double, also one that does not fit.
std::int64_t stored_integer(const StoredNode& number) {
  if (number.is_number_float() && std::abs(number.get<double>()) > static_cast<double>(kLatestTime))
    throw Error("one of its numbers is impossible");
  return number.get<std::int64_t>();
}

std::uint64_t stored_count(const StoredNode& number) {
  const std::int64_t count = stored_integer(number);
  if (count < 0) throw Error("one of its counts is negative");
  return static_cast<std::uint64_t>(count);
}

// A copy or a dump() would follow a damaged file's nesting to the end of the stack.
const StoredNode& stored_scalar(const StoredNode& object, const char* key) {
  if (object.at(key).is_structured())
    throw Error(fmt::format("it is damaged (its {} is no single value)", key));
  return object.at(key);
}

// Release 0.1 did not say where its spans came from, and its steps reached beyond the driver's ranges.
void migrate_first_release(const StoredNode& spans, const StageTable& table, RunFigures& run) {
  std::map<std::string, std::uint64_t> calls;
  std::set<std::string> files;  // with a stage
  std::vector<Nanos> drivers_steps;
  for (const StoredNode& span : spans) {
    if (span.at("stage").is_null()) {
      drivers_steps.push_back(stored_time(span.at("duration_ms")));
      continue;
    }
    const auto stage = run.stages.find(table.stage_of(span.at("stage").get<std::string>()));
    if (stage == run.stages.end()) continue;
    const std::string place = StoredNode{stage->first, stored_scalar(span, "replica"),
                                         stored_scalar(span, "rank"), stored_scalar(span, "step")}
                                  .dump();
    stage->second.calls = std::max(stage->second.calls, ++calls[place]);
    // A stage that is only a folder's name has one span in a file.
    if (!files.insert(StoredNode{stage->first, stored_scalar(span, "file")}.dump()).second)
      stage->second.is_unnamed = false;
  }
  if (drivers_steps.empty()) return;
  run.step = 0;
  for (const Nanos step : drivers_steps) *run.step += step / std::ssize(drivers_steps);
}

std::string stored_text(const StoredNode& text) { return text.is_null() ? "" : text.get<std::string>(); }

void read_stored_row(const StoredNode& stored, Rated& row) {
  row.name = stored.at("name").get<std::string>();
  const auto* const op_class = std::ranges::find(kOpClassNames, stored.at("class").get<std::string>());
  if (op_class != kOpClassNames.end()) row.op_class = static_cast<OpClass>(op_class - kOpClassNames.begin());
  row.calls = stored_count(stored.at("calls"));
  row.time = stored_time(stored.at("device_ms"));
  if (row.time < 0 || row.calls > kLatestTime) throw Error("one of its operators has a negative figure");
  row.is_least = stored.at("at_least").get<bool>();
  if (!stored.at("flops").is_null()) row.flops = stored.at("flops").get<double>();
  if (!stored.at("bytes").is_null()) row.bytes = stored.at("bytes").get<double>();
  if (!stored.at("elements").is_null()) row.elements = stored.at("elements").get<double>();
}

// Not dump(), which would follow a damaged file's nesting to the end of the stack.
std::string stored_dims(const StoredNode& dims, int depth = 0) {
  constexpr int kDeepest = 3;
  if (!dims.is_array() || depth == kDeepest) return std::to_string(stored_integer(dims));
  std::vector<std::string> items;
  for (const StoredNode& item : dims) items.push_back(stored_dims(item, depth + 1));
  return "[" + joined(items, ",") + "]";
}

ShapeRow stored_shape(const StoredNode& stored) {
  ShapeRow row;
  read_stored_row(stored, row);
  row.dims = stored_dims(stored.at("dims"));
  row.types = stored_text(stored.at("types"));
  for (const Pass pass : {Pass::Forward, Pass::Backward, Pass::Optimizer}) {
    if (stored_text(stored.at("pass")) == pass_name(pass)) row.pass = pass;
  }
  return row;
}

IterationTotal stored_iterations(const StoredNode& stored) {
  IterationTotal row{
      .iterations = std::clamp<std::uint64_t>(stored_count(stored.at("iterations")), 1, kLatestTime),
      .time = stored_time(stored.at("total_ms"))};
  for (const EnginePhase phase : {EnginePhase::Prefill, EnginePhase::Mixed}) {
    if (stored_text(stored.at("phase")) == engine_phase_name(phase)) row.phase = phase;
  }
  const auto mean = [&](const StoredNode& sum) {
    return stored_integer(sum) / static_cast<std::int64_t>(row.iterations);
  };
  const StoredNode& tokens = stored.at("tokens");
  row.size_class = size_class_of({row.phase, mean(stored.at("requests")),
                                  tokens.is_null() ? std::nullopt : std::optional(mean(tokens))});
  return row;
}

void read_stored_operators(const StoredNode& timeline, const StageTable& table, RunFigures& run) {
  const auto add = [&](const std::string& stage, const auto& sum) {
    const auto steps = stored_count(timeline.at("stages").at(stage).at("device_steps"));
    if (steps == 0 && timeline.at("stages").at(stage).at("modelled_pct").is_number())
      throw Error("a stage with operators has no device_steps");
    run.stages[table.stage_of(stage)].work.add(sum, std::clamp<std::uint64_t>(steps, 1, kLatestTime));
  };
  for (const auto& [name, stored] : timeline.at("stages").items()) {
    ClassTimes times{};
    for (std::size_t i = 0; i < times.size(); ++i)
      times.at(i) = stored_time(stored.at("classes").at(kOpClassNames.at(i)));
    add(name, times);
  }
  for (const StoredNode& stored : timeline.at("operators")) {
    Rated row;
    read_stored_row(stored, row);
    add(stored.at("stage").get<std::string>(), row);
  }
  for (const StoredNode& stored : timeline.at("shapes"))
    add(stored.at("stage").get<std::string>(), stored_shape(stored));
  for (const StoredNode& stored : timeline.at("iterations")) {
    const auto stage = run.stages.find(table.stage_of(stored.at("stage").get<std::string>()));
    if (stage != run.stages.end()) stage->second.work.add(stored_iterations(stored));
  }

  std::set<std::string> devices;
  for (const StoredNode& device : timeline.at("devices")) devices.insert(stored_text(device.at("name")));
  devices.erase("");
  run.devices.assign(devices.begin(), devices.end());
  if (!timeline.at("world_size").is_null()) run.world_size = stored_integer(timeline.at("world_size"));
}

void read_stored_timeline(const StoredNode& timeline, const StageTable& table, RunFigures& run) {
  const StoredNode& steps = timeline.at("steps");
  std::vector<std::set<std::string>> stages_of_steps;
  for (const StoredNode& step : steps) {
    std::set<std::string>& names = stages_of_steps.emplace_back();
    if (!step.contains("stages")) continue;
    for (const auto& [name, stage] : step.at("stages").items()) names.insert(name);
  }
  const auto whole = std::ssize(steps) - (stages_missing_at_end(stages_of_steps).empty() ? 0 : 1);
  for (auto step = steps.begin(); step != std::next(steps.begin(), whole); ++step)
    run.step = run.step.value_or(0) + stored_time(step->at("wall_ms")) / whole;
  for (const auto& [name, stored] : timeline.at("stages").items()) {
    const auto count = std::clamp<std::uint64_t>(stored_count(stored.at("steps")), 1, kLatestTime);
    const Nanos wall = stored_time(stored.at("wall_ms")) - stored_time(stored.at("stagger_ms"));
    RunFigures::StageFigures& stage = run.stages[table.stage_of(name)];
    stage.per_step += wall / static_cast<Nanos>(count);
    stage.steps = std::max(stage.steps, count);
    stage.spans_from = stored.value("spans_from", "");
    stage.is_unnamed = !table.names_stage(name) && stage.spans_from != "ranges";
    stage.lists_every_kernel = stage.lists_every_kernel && stored_count(stored.at("kernels_omitted")) == 0;
  }
  run.lists_operators = timeline.contains("operators");
  if (run.lists_operators) read_stored_operators(timeline, table, run);
  const bool is_first_release = run.is_of_first_release();
  if (is_first_release) migrate_first_release(timeline.at("spans"), table, run);
  for (const StoredNode& kernel : timeline.at("kernels")) {
    const auto stage = run.stages.find(table.stage_of(kernel.at("stage").get<std::string>()));
    const auto name = kernel.at("name").get<std::string>();
    // Release 0.1 listed these beside the collectives that they are part of.
    const bool is_repeated =
        is_first_release && (name.ends_with("AivKernel") || name.ends_with("AicpuKernel"));
    if (stage != run.stages.end() && !is_repeated)
      stage->second.kernels[name] += stored_time(kernel.at("per_step_ms"));
  }
}

}  // namespace

RunFigures figures_of_summary(std::string_view json, const StageTable& stages) {
  try {
    const StoredNode summary = StoredNode::parse(json);
    if (!summary.contains("format")) throw Error("it is not a summary.json of rlinsight");
    if (stored_scalar(summary, "format") != 1) {
      throw Error(fmt::format("it has format {}, which this release does not know; use a newer rlinsight",
                              summary.at("format").dump()));
    }
    RunFigures run{.complete = summary.at("complete").get<bool>()};
    if (summary.contains("timeline")) read_stored_timeline(summary.at("timeline"), stages, run);
    return run;
  } catch (const StoredNode::exception& error) {
    const std::string_view what = error.what();
    throw Error(fmt::format("it is damaged ({})", what.substr(what.find("] ") + 2, 160)));
  }
}

}  // namespace rlinsight
