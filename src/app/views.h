#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rlinsight/cluster/input.h"
#include "rlinsight/config/config.h"
#include "rlinsight/io/output_file.h"
#include "rlinsight/model/report.h"

namespace rlinsight {

struct ViewInput {
  const Config& config;
  Cluster& cluster;
  const Input& files;
  const Input* baseline = nullptr;  // if baseline.path is set
  bool named = false;               // the user asked for this view, so it was not just tried
  bool is_baseline = false;

  [[nodiscard]] ViewInput of_baseline() const { return {config, cluster, *baseline, nullptr, named, true}; }
};

// Why a view has nothing to show.
struct NothingToShow {
  std::string reason;        // with what to do
  bool found_files = false;  // it did find its kind of input
};

struct Output {
  std::string file;
  std::string description;  // for index.html; empty leaves it out
  std::function<std::string()> bytes;
  // In place of `bytes`, for a file too large to hold. Such outputs are written last, one at a time.
  std::function<void(const ViewInput& input, OutputFile& out)> stream;
};

// One way of looking at the input. A new view is one such row in views.cpp.
struct View {
  std::string_view name;
  // Fills the view's part of the report, and adds its diagnostics.
  std::optional<NothingToShow> (*analyse)(const ViewInput& input, Report& report);
  // Called only after analyse has succeeded. The outputs refer to the report.
  std::vector<Output> (*outputs)(const Config& config, const Report& report);
};

std::span<const View> all_views();

// As in the recipe, output.path may name the heatmap's picture. The other outputs then go beside it.
std::optional<std::string> chosen_picture_name(const Config& config);
std::filesystem::path output_folder(const Config& config);

// The timeline and its diagnosis, without a comparison.
std::optional<NothingToShow> read_timeline(const ViewInput& input, Report& report);
std::optional<NothingToShow> analyse_timeline(const ViewInput& input, Report& report);
std::vector<Output> timeline_outputs(const Config& config, const Report& report);

std::optional<NothingToShow> analyse_heatmap(const ViewInput& input, Report& report);
std::vector<Output> heatmap_outputs(const Config& config, const Report& report);

std::optional<NothingToShow> analyse_precision(const ViewInput& input, Report& report);
std::vector<Output> precision_outputs(const Config& config, const Report& report);

std::optional<NothingToShow> analyse_memory(const ViewInput& input, Report& report);
std::vector<Output> memory_outputs(const Config& config, const Report& report);

std::optional<NothingToShow> analyse_schedule(const ViewInput& input, Report& report);
std::vector<Output> schedule_outputs(const Config& config, const Report& report);

std::optional<NothingToShow> analyse_flame(const ViewInput& input, Report& report);
std::vector<Output> flame_outputs(const Config& config, const Report& report);

}  // namespace rlinsight
