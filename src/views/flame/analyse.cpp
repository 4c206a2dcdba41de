#include "analyse.h"

#include <fmt/format.h>

#include "flame_builder.h"
#include "outputs/outputs.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/cluster/reading.h"
#include "sources.h"
#include "wire_forms.h"

namespace rlinsight {
namespace flame_view {
namespace {

struct ReadStackFile {
  static constexpr std::string_view kName = "read stack file";

  struct Item {
    StackFile source;

    [[nodiscard]] std::uint64_t size() const { return source.file.size; }
  };

  StageTable stages;

  StackProfile operator()(const Item& item, Process& /*here*/) const {
    StackProfile profile;
    read_stack_file(item.source, stages, profile);
    return profile;
  }
};

struct FoldCapture {
  static constexpr std::string_view kName = "fold capture";
  // Profiles are too large to hold until all are read, and the order of merging must not depend on threads.
  static constexpr bool kInOrder = true;

  [[nodiscard]] static TraceNeeds needs() { return {.host_ops = true}; }

  StackProfile operator()(const ParsedCapture& capture) const {
    StackProfile profile{.file = capture.file, .format = std::string(capture.format.name)};
    profile_of_trace(capture.trace, capture.stages, profile);
    return profile;
  }
};

StackFilter filter_of(const ViewInput& input) {
  const Config& config = input.config;
  // A baseline has its own step numbers.
  StackFilter filter{.ranks = config.number_set("input.rank_list"),
                     .steps = input.is_baseline ? NumberSet() : config.number_set("flame.parser.step"),
                     .idle_only = config.flag("flame.parser.idle_only")};
  for (const std::string& role : config.list("flame.parser.role"))
    filter.stages.insert(input.stages.stage_of(role));
  return filter;
}

NothingToShow no_stacks(const StackFilter& filter, std::size_t sources) {
  std::vector<std::string> keys;
  if (!filter.ranks.is_all()) keys.emplace_back("input.rank_list");
  if (!filter.steps.is_all()) keys.emplace_back("flame.parser.step");
  if (!filter.stages.empty()) keys.emplace_back("flame.parser.role");
  if (filter.idle_only) keys.emplace_back("flame.parser.idle_only");
  if (sources == 0) {
    return {
        fmt::format("the flame view needs py-spy recordings (raw, speedscope, chrometrace or SVG), torch's "
                    "exported stacks or, with preset=flame, torch, Ascend or Nsight traces{}.",
                    filter.ranks.is_all() ? "" : " of the ranks in input.rank_list")};
  }
  if (keys.empty())
    return {fmt::format("no stack could be read from its {}.", counted(sources, "file")), true};
  return {fmt::format("no stack of its {} passes {}. Run without that to see what there is.",
                      counted(sources, "file"), joined(keys, " and ")),
          true};
}

class FlameAnalysis : public Analysis {
 public:
  explicit FlameAnalysis(const ViewInput& input) : input_(input), filter_(filter_of(input)) {
    const Sources sources = find_sources(input, filter_.ranks);
    source_count_ = sources.count();
    diagnostics_ = sources.diagnostics;
    if (source_count_ == 0) return;
    protect_recordings(input, sources.files);
    merge(input, sources, diagnostics_);
    if (input.baseline == nullptr) return;

    const Sources earlier = find_sources(*input.baseline, filter_.ranks);
    if (!earlier.are_stored) protect_recordings(input, earlier.files);
    baseline_diagnostics_ = input.baseline->files.diagnostics;
    merge(*input.baseline, earlier, baseline_diagnostics_);
  }

  ViewOutcome finish(Report& report) override {
    if (!builder_.has_stacks(false)) {
      add_diagnostics(report, std::move(diagnostics_));
      return no_stacks(filter_, source_count_);
    }
    if (input_.baseline != nullptr) add_baseline_diagnostics();
    auto flame = std::make_shared<Flame>(builder_.finish(diagnostics_));
    flame->title = input_.files.title;
    flame->idle_only = filter_.idle_only;
    add_diagnostics(report, std::move(diagnostics_));
    return flame_result(input_, flame);
  }

 private:
  // Files are merged now, and captures when they are read; each in order of path.
  void merge(const ViewInput& input, const Sources& sources, Diagnostics& diagnostics) {
    const auto add = [this, &input, &diagnostics, filter = filter_of(input)](const StackProfile& profile) {
      builder_.add(profile, filter, input.is_baseline, diagnostics);
    };
    std::vector<ReadStackFile::Item> items;
    items.reserve(sources.files.size());
    for (const StackFile& file : sources.files) items.push_back({file});
    if (!items.empty()) {
      read_in_order(input.cluster, ReadStackFile{input.stages}, items,
                    input.is_baseline ? "baseline profile" : "profile",
                    [&](std::size_t /*index*/, const StackProfile& profile) { add(profile); });
    }
    for (const CaptureSource& capture : sources.captures) {
      input.captures.request(capture, FoldCapture{}, add, diagnostics);
    }
  }

  void add_baseline_diagnostics() {
    for (Diagnostic& one : baseline_diagnostics_) {
      if (one.severity == Severity::Note) continue;
      one.file.insert(0, "baseline: ");
      diagnostics_.push_back(std::move(one));
    }
    if (builder_.has_stacks(true)) return;
    diagnostics_.push_back(diagnose(
        problems::kWeakBaseline, "",
        fmt::format("the baseline {} has no stacks to compare with. A flame graph needs profiles, or a "
                    "report with flame.folded",
                    joined(input_.config.list("baseline.path"), ", "))));
  }

  const ViewInput& input_;
  StackFilter filter_;
  std::size_t source_count_ = 0;
  FlameBuilder builder_;
  Diagnostics diagnostics_;
  Diagnostics baseline_diagnostics_;
};

}  // namespace
}  // namespace flame_view

std::unique_ptr<Analysis> start_flame(const ViewInput& input) {
  return std::make_unique<flame_view::FlameAnalysis>(input);
}

}  // namespace rlinsight
