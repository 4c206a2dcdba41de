#include "analyse.h"

#include <fmt/format.h>

#include "flame_builder.h"
#include "outputs/outputs.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/cluster/reading.h"
#include "rlinsight/report/roles.h"
#include "rlinsight/trace/runs.h"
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

  struct Part {
    StackProfile profile;
    CaptureSketch sketch;
  };

  NumberSet steps;

  [[nodiscard]] static TraceNeeds needs() {
    return {.host_ops = true, .launches = true, .every_host_op = true};
  }

  Part operator()(const ParsedCapture& capture) const {
    const Trace& trace = capture.trace;
    StackProfile profile{.file = capture.file, .format = std::string(capture.format.name)};
    const std::vector<HostSpan> spans = host_spans(trace, capture.stages);
    profile_of_trace(trace, spans, capture.stages, profile, steps);
    const Interval time{trace.base + trace.extent.interval().start, trace.base + trace.extent.interval().end};
    const bool is_placed = trace.clock == Clock::Wall && !trace.extent.empty();
    return {std::move(profile),
            sketch_of(capture.file, trace.origin, is_placed ? std::optional(time) : std::nullopt, spans)};
  }
};

// The stacks of the run, or of its baseline.
struct Side {
  Sources sources;
  Diagnostics diagnostics;
  std::vector<CaptureSketch> sketches;
  std::set<std::string> stages;  // before the filter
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
    return {fmt::format(
        "the flame view needs py-spy recordings (raw, speedscope, chrometrace or SVG), Austin's, torch's "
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
    run_.sources = find_sources(input, filter_.ranks);
    source_count_ = run_.sources.count();
    if (source_count_ > 0 && input.baseline != nullptr) {
      baseline_.sources = find_sources(*input.baseline, filter_.ranks);
      baseline_.sources.diagnostics = input.baseline->files.diagnostics;
    }
    merge_all();
  }

  [[nodiscard]] bool has_input() const override { return source_count_ > 0; }

  ViewOutcome finish(Report& report) override {
    keep_one_run();
    check_role_filter(input_, "flame.parser.role", run_.stages);
    if (!builder_.has_stacks(false)) {
      add_diagnostics(report, std::move(run_.diagnostics));
      return no_stacks(filter_, source_count_);
    }
    if (input_.baseline != nullptr) add_baseline_diagnostics();
    auto flame = std::make_shared<Flame>(builder_.finish(run_.diagnostics));
    flame->title = input_.files.title;
    add_diagnostics(report, std::move(run_.diagnostics));
    return flame_result(input_, flame);
  }

 private:
  void merge_all() {
    merge(input_, run_);
    if (input_.baseline != nullptr) merge(*input_.baseline, baseline_);
  }

  // Files are merged now, and captures when they are read; each in order of path.
  void merge(const ViewInput& input, Side& side) {
    side.diagnostics = side.sources.diagnostics;
    const StackFilter filter = filter_of(input);
    const auto add = [this, &input, &side, filter](StackProfile profile) {
      for (const FlameGroup& group : profile.groups.groups()) side.stages.insert(group.stage);
      builder_.add(std::move(profile), filter, input.is_baseline, side.diagnostics);
    };
    std::vector<ReadStackFile::Item> items;
    items.reserve(side.sources.files.size());
    for (const StackFile& file : side.sources.files) items.push_back({file});
    if (!items.empty()) {
      read_in_order(input.cluster, ReadStackFile{input.stages}, items,
                    input.is_baseline ? "baseline profile" : "profile",
                    [&](std::size_t /*index*/, StackProfile profile) { add(std::move(profile)); });
    }
    const auto take = [add, &side](FoldCapture::Part part) {
      add(std::move(part.profile));
      side.sketches.push_back(std::move(part.sketch));
    };
    for (const CaptureSource& capture : side.sources.captures)
      input.captures.request(capture, FoldCapture{filter.steps}, take, side.diagnostics);
  }

  static bool drop_other_runs(const ViewInput& input, Side& side) {
    const std::set<std::string> others =
        files_of_other_runs(side.sketches, input.run(), input.stages, side.sources.diagnostics);
    return std::erase_if(side.sources.captures, [&](const CaptureSource& source) {
             return std::ranges::any_of(
                 source.exports, [&](const InputFile& file) { return others.contains(file.relative); });
           }) > 0;
  }

  // Stacks cannot be taken out once they are merged, so if the captures turn out to be of several runs, those
  // of the chosen one are read again.
  void keep_one_run() {
    const bool in_run = drop_other_runs(input_, run_);
    const bool in_baseline = input_.baseline != nullptr && drop_other_runs(*input_.baseline, baseline_);
    if (!in_run && !in_baseline) return;
    builder_ = {};
    merge_all();
    input_.captures.read("capture");
    if (input_.baseline != nullptr) input_.baseline->captures.read("baseline capture");
  }

  void add_baseline_diagnostics() {
    for (Diagnostic& one : baseline_.diagnostics) {
      if (one.severity == Severity::Note) continue;
      one.file.insert(0, "baseline: ");
      run_.diagnostics.push_back(std::move(one));
    }
    if (builder_.has_stacks(true)) return;
    run_.diagnostics.push_back(diagnose(
        problems::kWeakBaseline, "",
        fmt::format("the baseline {} has no stacks to compare with. A flame graph needs profiles, or a "
                    "report with flame.folded",
                    joined(input_.config.list("baseline.path"), ", "))));
  }

  const ViewInput& input_;
  StackFilter filter_;
  std::size_t source_count_ = 0;
  FlameBuilder builder_;
  Side run_;
  Side baseline_;
};

}  // namespace
}  // namespace flame_view

std::unique_ptr<Analysis> start_flame(const ViewInput& input) {
  return std::make_unique<flame_view::FlameAnalysis>(input);
}

}  // namespace rlinsight
