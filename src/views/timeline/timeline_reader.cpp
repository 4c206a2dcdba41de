#include "timeline_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "diagnosis/diagnose.h"
#include "make_digest.h"
#include "operators/known_devices.h"
#include "problems.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/stopwatch.h"
#include "rlinsight/base/text.h"
#include "rlinsight/cluster/reading.h"
#include "rlinsight/report/roles.h"
#include "rlinsight/trace/ascend_memory.h"
#include "rlinsight/trace/capture_reader.h"
#include "rlinsight/trace/captures.h"

namespace rlinsight {
namespace {

// Leaves only the sources of the chosen parser. Returns how many each other parser would have read.
std::map<std::string_view, std::uint64_t> keep_format(std::vector<CaptureSource>& sources,
                                                      std::string_view format) {
  std::map<std::string_view, std::uint64_t> others;
  std::erase_if(sources, [&](const CaptureSource& source) {
    if (format == "auto" || source.format->name == format) return false;
    ++others[source.format->name];
    return true;
  });
  return others;
}

// If no Ascend folder has a trace, those with memory tables were kept for the memory view, and their missing
// traces are not reported as losses.
void drop_folders_kept_for_tables(std::vector<CaptureSource>& sources, const Input& files) {
  const auto is_bare_folder = [](const CaptureSource& source) {
    return source.exports.empty() && !source.format->folder_ending.empty() &&
           source.unusable.front().code == problems::kNotExported.code;
  };
  if (!std::ranges::all_of(sources, is_bare_folder)) return;
  std::set<std::string> folders;
  for (const FileTree& tree : files.trees) folders.merge(folders_with_memory_tables(tree));
  std::erase_if(sources,
                [&](const CaptureSource& source) { return folders.contains(source.unusable.front().file); });
}

NothingToShow no_captures(const std::string& format,
                          const std::map<std::string_view, std::uint64_t>& others) {
  if (!others.empty()) {
    const auto& [fitting, count] =
        *std::ranges::max_element(others, {}, [](const auto& one) { return one.second; });
    return {
        fmt::format("it has no {} capture, but {} for {}. Set timeline.parser.type={}, or leave the key out.",
                    format, counted(count, "capture"), fitting, fitting)};
  }
  std::vector<std::string> kinds;
  for (const TraceFormat& one : trace_formats()) {
    if (format == "auto" || one.name == format) kinds.emplace_back(one.reads);
  }
  return {fmt::format("the timeline needs {}.", joined(kinds, ", or "))};
}

// The root keeps thousands of digests, whose small tables grew by doubling.
void drop_spare_room(Digest& digest) {
  Capture& capture = digest.capture;
  capture.detail.lanes.shrink_to_fit();
  if (constexpr std::size_t kSmall = 1 << 16; capture.detail.bytes.size() < kSmall)
    capture.detail.bytes.shrink_to_fit();
  capture.calls.types.shrink_to_fit();
  capture.calls.groups.shrink_to_fit();
  for (Span& span : digest.spans) {
    span.host_causes.shrink_to_fit();
    span.causes_before.shrink_to_fit();
    span.longest_gaps.shrink_to_fit();
    for (IdleGap& gap : span.longest_gaps) gap.stack.shrink_to_fit();
  }
}

struct DigestCapture {
  static constexpr std::string_view kName = "digest capture";
  static constexpr bool kInOrder = false;

  struct Part {
    std::optional<Digest> digest;
    Diagnostics diagnostics;
  };

  DigestBudget budget;
  std::vector<Scenario> scenarios;

  [[nodiscard]] static TraceNeeds needs() {
    return {.waits = true, .collectives = true, .shapes = true, .devices = true};
  }

  Part operator()(const ParsedCapture& capture) const {
    Diagnostics diagnostics = capture.trace.diagnostics;
    if (capture.trace.extent.empty()) {
      if (!any_loss(diagnostics))
        diagnostics.push_back(diagnose(problems::kNoEvents, capture.file, "it has no timed event"));
      return {std::nullopt, std::move(diagnostics)};
    }
    Digest digest = make_digest(capture.trace, capture.stages, capture.kernels, budget, scenarios);
    drop_spare_room(digest);
    digest.base_period = capture.format.base_period;
    digest.has_step_ranges = capture.format.has_step_ranges;
    digest.capture.format = capture.format.name;
    digest.capture.file = capture.file;
    digest.capture.incomplete = any_loss(diagnostics);
    digest.capture.unclosed =
        std::ranges::count(diagnostics, problems::kUnclosedFile.code, &Diagnostic::code) > 0;
    return {std::move(digest), std::move(diagnostics)};
  }
};

NothingToShow no_spans(const SpanFilter& filter, std::size_t captures) {
  std::vector<std::string> keys;
  if (!filter.ranks.is_all()) keys.emplace_back("input.rank_list");
  if (!filter.steps.is_all()) keys.emplace_back("timeline.parser.step");
  if (!filter.roles.empty()) keys.emplace_back("timeline.parser.role");
  if (keys.empty())
    return {fmt::format("no event could be read from its {}.", counted(captures, "capture")), true};
  return {fmt::format("no span of its {} passes {}. Run without that to see what there is.",
                      counted(captures, "capture"), joined(keys, " and ")),
          true};
}

}  // namespace

// A baseline has its own step numbers, and may come from another profiler.
TimelineReader::TimelineReader(const ViewInput& input)
    : input_(input),
      filter_{input.config.number_set("input.rank_list"),
              input.is_baseline ? NumberSet() : input.config.number_set("timeline.parser.step"),
              input.config.list("timeline.parser.role")},
      scenarios_(input.is_baseline ? std::vector<Scenario>()
                                   : parse_scenarios(input.config.list(kWhatIfKey))) {
  const std::string format = input.is_baseline ? "auto" : input.config.text("timeline.parser.type");
  auto [sources, diagnostics] = input.captures.search();
  if (!input.named()) drop_folders_kept_for_tables(sources, input.files);
  const auto others = keep_format(sources, format);
  capture_count_ = sources.size();
  search_diagnostics_ = std::move(diagnostics);
  if (sources.empty()) {
    no_captures_ = no_captures(format, others);
    return;
  }
  for (const auto& [other, count] : others) {
    search_diagnostics_.push_back(
        diagnose(problems::kOtherFormat, "",
                 fmt::format("left out {} for {}", counted(count, "capture"), other), count));
  }
  drop_other_ranks(sources, filter_.ranks);
  request_digests(sources);
}

void TimelineReader::request_digests(const std::vector<CaptureSource>& sources) {
  constexpr std::size_t kSlicesInAPage = 1'000'000;
  constexpr std::size_t kShapeRowsOfARun = 400'000;
  constexpr std::size_t kPathCutsOfARun = 20'000;
  constexpr std::size_t kMostPathCuts = 512;
  const auto path_cuts =
      input_.is_baseline ? std::nullopt
                         : std::optional(std::min(kPathCutsOfARun / std::max<std::size_t>(sources.size(), 1),
                                                  kMostPathCuts));
  const double detail_mb = input_.is_baseline ? 0 : input_.config.number("timeline.visualizer.detail_mb");
  std::vector<std::uint64_t> sizes(sources.size());
  std::ranges::transform(sources, sizes.begin(), size_of);
  const std::vector<double> shares = budget_shares(sizes);
  capture_diagnostics_.resize(sources.size());
  builder_.reserve(sources.size());
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const DigestBudget budget{static_cast<std::size_t>(detail_mb * 1e6 * shares[index]),
                              kSlicesInAPage / sources.size(), kShapeRowsOfARun / sources.size(), path_cuts};
    const auto take = [this, index](DigestCapture::Part part) {
      if (part.digest) builder_.add(std::move(*part.digest));
      capture_diagnostics_[index] = std::move(part.diagnostics);
    };
    input_.captures.request(sources[index], DigestCapture{budget, scenarios_}, take,
                            capture_diagnostics_[index]);
  }
}

std::variant<TimelineResult, NothingToShow> TimelineReader::finish(Diagnostics& diagnostics) {
  std::ranges::move(search_diagnostics_, std::back_inserter(diagnostics));
  if (no_captures_) return *no_captures_;
  for (Diagnostics& some : capture_diagnostics_) std::ranges::move(some, std::back_inserter(diagnostics));
  std::optional<Timeline> timeline = builder_.finish(input_.stages, filter_, diagnostics, input_.run());
  check_role_filter(input_, "timeline.parser.role", builder_.roles());
  if (!timeline) return no_spans(filter_, capture_count_);
  timeline->title = input_.files.title;
  if (!input_.is_baseline) find_peaks(*timeline, input_.config);
  stopwatch::end_phase("timeline");
  Diagnosis diagnosis = diagnose_timeline(*timeline, diagnostics, filter_.roles.empty(),
                                          {scenarios_, &input_.stages, input_.cluster.jobs()});
  return TimelineResult{std::move(*timeline), std::move(diagnosis)};
}

}  // namespace rlinsight
