#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/questions.h"
#include "baseline.h"
#include "rlinsight/base/error.h"
#include "rlinsight/io/input_stream.h"
#include "rlinsight/io/json_scanner.h"
#include "runs/read_runs.h"

namespace rlinsight::log_view {
namespace {

using StoredNode = nlohmann::json;

std::optional<double> stored_number(const StoredNode& number, double factor = 1) {
  return number.is_null() ? std::nullopt : std::optional(number.get<double>() * factor);
}

StageMean stored_mean(const std::string& stage, const StoredNode& stored) {
  return {stage, stored.at("mean_ms").get<double>() / 1000, stored_number(stored.at("per_token_ms"), 0.001),
          stored.at("error_ms").get<double>() / 1000};
}

// The other views' members can be large. nlohmann's own filter takes quadratic time in a list of objects.
// Null if the text is damaged.
StoredNode own_members(const std::string& text) {
  StoredNode own;
  const auto keep = [&](std::string_view key, const JsonValue& value) {
    if (key == "log" || key == "format") own[key] = StoredNode::parse(value.raw);
  };
  if (!StoredNode::accept(text) || !JsonScanner(text).members(keep)) own = nullptr;
  return own;
}

std::vector<EarlierRun> runs_of_summary(const InputFile& file) {
  constexpr std::size_t kLargestSummary = std::size_t{1} << 30U;
  std::vector<EarlierRun> runs;
  try {
    const StoredNode summary = own_members(read_head(file.path, kLargestSummary));
    if (summary.at("format") != 1)
      throw Error(fmt::format("cannot use {} as a baseline: a later release wrote it. Use a newer rlinsight.",
                              file.path.native()));
    if (!summary.contains("log")) return runs;
    for (const StoredNode& run : summary.at("log").at("runs")) {
      if (run.at("step").is_null()) continue;
      EarlierRun& own = runs.emplace_back(EarlierRun{run.at("name").get<std::string>(),
                                                     stored_mean("step", run.at("step")),
                                                     {},
                                                     stored_number(run.at("tokens_per_step"))});
      for (const auto& [stage, stored] : run.at("stages").items())
        own.stages.push_back(stored_mean(stage, stored));
    }
  } catch (const StoredNode::exception&) {
    throw Error(
        fmt::format("cannot use {} as a baseline: it is damaged. Give an intact summary.json, or the log.",
                    file.path.native()));
  }
  return runs;
}

}  // namespace

// Logs come first: their folder may hold a report of its own.
std::vector<EarlierRun> read_earlier_runs(const ViewInput& baseline, const TimerTable& table,
                                          Diagnostics& diagnostics) {
  FoundRuns found = read_runs(baseline, table);
  for (Diagnostic& one : found.diagnostics) {
    one.file = "baseline: " + one.file;
    if (one.severity == Severity::Loss) diagnostics.push_back(one);
  }
  std::vector<EarlierRun> runs;
  for (Run& run : found.runs) {
    RunAnalysis own = analyse_run(std::move(run), table);
    if (own.step) runs.push_back({own.run.name, *own.step, std::move(own.stages), own.tokens_per_step});
  }
  for (const FileTree& tree : baseline.files.trees) {
    for (const InputFile& file : tree.files) {
      if (!runs.empty() || (!file.named_by_user && file.relative != "summary.json")) continue;
      const InputFile readable = ensure_on_site(baseline.cluster, file, kRootSite);
      if (is_own_summary_json(readable.path)) runs = runs_of_summary(readable);
    }
  }
  return runs;
}

}  // namespace rlinsight::log_view
