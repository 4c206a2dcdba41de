#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "perfetto_export.h"
#include "progress.h"
#include "rlinsight/analysis/diagnose.h"
#include "rlinsight/analysis/digest.h"
#include "rlinsight/analysis/timeline_builder.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/parsers/memory_parsers.h"
#include "rlinsight/parsers/timeline_parsers.h"
#include "rlinsight/visualizers/timeline_outputs.h"
#include "timeline_baseline.h"
#include "views.h"

namespace rlinsight {
namespace {

std::uint64_t source_size(const CaptureSource& source) {
  return source.exports.empty() ? 0 : source.exports.front().size;
}

// Leaves only the sources of the chosen parser. Returns how many each other parser would have read.
std::map<std::string_view, std::uint64_t> keep_format(std::vector<CaptureSource>& sources,
                                                      std::string_view format) {
  std::map<std::string_view, std::uint64_t> others;
  std::erase_if(sources, [&](const CaptureSource& source) {
    if (format == "auto" || source.parser->name == format) return false;
    ++others[source.parser->name];
    return true;
  });
  return others;
}

// A run that has no trace at all, but memory tables, was kept for the memory view and has lost nothing.
void leave_to_memory_view(std::vector<CaptureSource>& sources, const FileTree& files) {
  const auto is_bare_folder = [](const CaptureSource& source) {
    return source.exports.empty() && source.parser->name == "mstx" &&
           source.unusable.front().code == problems::kNotExported.code;
  };
  if (!std::ranges::all_of(sources, is_bare_folder)) return;
  const std::set<std::string> folders = folders_with_memory_tables(files);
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
  for (const TimelineParser& parser : timeline_parsers()) {
    if (format == "auto" || parser.name == format) kinds.emplace_back(parser.reads);
  }
  return {fmt::format("the timeline needs {}.", joined(kinds, ", or "))};
}

// Half of the budget is shared equally and half by size, so that neither a small capture nor a large one
// starves.
DigestBudget budget_for(const CaptureSource& source, std::size_t sources, std::uint64_t total_size,
                        double detail_mb) {
  constexpr std::size_t kSlicesInAPage = 1'000'000;
  const double by_size =
      static_cast<double>(source_size(source)) / static_cast<double>(std::max<std::uint64_t>(total_size, 1));
  const double share = (by_size + 1 / static_cast<double>(sources)) / 2;
  return {static_cast<std::size_t>(detail_mb * 1e6 * share), kSlicesInAPage / sources};
}

// Returns the capture's diagnostics.
Diagnostics digest_capture(const CaptureSource& source, const ParseOptions& options, DigestBudget budget,
                           TimelineBuilder& builder) {
  std::string file;
  Trace trace = read_capture(source, options, file);
  if (trace.origin.rank && !options.ranks.contains(*trace.origin.rank)) return {};
  Diagnostics diagnostics = std::move(trace.diagnostics);
  if (trace.extent.empty()) {
    if (!any_loss(diagnostics))
      diagnostics.push_back(diagnose(problems::kNoEvents, file, "it has no timed event"));
    return diagnostics;
  }
  Digest digest = make_digest(std::move(trace), options.stages, budget);
  digest.capture.file = file;
  digest.capture.incomplete = any_loss(diagnostics);
  digest.capture.unclosed =
      std::ranges::count(diagnostics, problems::kUnclosedFile.code, &Diagnostic::code) > 0;
  digest.capture.format = source.parser->name;
  builder.add(std::move(digest));
  return diagnostics;
}

void digest_all(const std::vector<CaptureSource>& sources, const ViewInput& input,
                const ParseOptions& options, TimelineBuilder& builder, Diagnostics& diagnostics) {
  // The largest first, so that no thread is left with a large one at the end.
  std::vector<std::size_t> order(sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t index) { return source_size(sources[index]); });
  std::uint64_t total_size = 0;
  for (const CaptureSource& source : sources) total_size += source_size(source);
  const double detail_mb = input.is_baseline ? 0 : input.config.number("timeline.visualizer.detail_mb");

  std::vector<Diagnostics> found(sources.size());
  Progress progress(input.is_baseline ? "baseline capture" : "capture", sources.size(), total_size);
  parallel_for(order.size(), input.jobs, [&](std::size_t turn) {
    const CaptureSource& source = sources[order[turn]];
    found[order[turn]] =
        digest_capture(source, options, budget_for(source, sources.size(), total_size, detail_mb), builder);
    progress.finished_one(source_size(source));
  });
  for (Diagnostics& some : found) std::ranges::move(some, std::back_inserter(diagnostics));
}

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

std::optional<NothingToShow> read_timeline(const ViewInput& input, Report& report) {
  const Config& config = input.config;
  const StageTable stages = load_stage_table(config);
  // A baseline has its own step numbers, and may come from another profiler.
  const SpanFilter filter{config.number_set("input.rank_list"),
                          input.is_baseline ? NumberSet() : config.number_set("timeline.parser.step"),
                          config.list("timeline.parser.role")};
  const std::string format = input.is_baseline ? "auto" : config.text("timeline.parser.type");

  auto [sources, diagnostics] = find_captures(input.files, input.jobs);
  if (!input.named) leave_to_memory_view(sources, input.files);
  const auto others = keep_format(sources, format);
  const std::size_t captures = sources.size();
  if (captures == 0) return no_captures(format, others);
  for (const auto& [other, count] : others) {
    diagnostics.push_back(diagnose(problems::kOtherFormat, "",
                                   fmt::format("left out {} for {}", counted(count, "capture"), other),
                                   count));
  }
  std::erase_if(sources, [&](const CaptureSource& source) {
    return source.named_rank && !filter.ranks.contains(*source.named_rank);
  });

  TimelineBuilder builder;
  digest_all(sources, input, {stages, filter.ranks}, builder, diagnostics);
  report.timeline = builder.finish(stages, filter, diagnostics);
  std::ranges::move(diagnostics, std::back_inserter(report.diagnostics));
  if (!report.timeline) return no_spans(filter, captures);
  report.timeline->title = input.files.title;
  diagnose_timeline(report, filter.roles.empty());
  return std::nullopt;
}

std::optional<NothingToShow> analyse_timeline(const ViewInput& input, Report& report) {
  auto nothing = read_timeline(input, report);
  if (!nothing && input.config.has("baseline.path")) compare_timelines(input, report);
  return nothing;
}

std::vector<Output> timeline_outputs(const Config& config, const Report& report) {
  const PictureSize size{static_cast<int>(config.integer("timeline.visualizer.width")),
                         config.number("timeline.visualizer.scale")};
  const std::array<std::pair<std::string_view, Output>, 3> visualizers{{
      {"html",
       {"rl_timeline.html", "The timeline of every rank and stage.",
        [&report] { return timeline_html(report); }}},
      {"png",
       {"rl_timeline.png", "The timeline as a picture.",
        [&report, size] { return timeline_png(report, size); }}},
      {"csv", {"rl_timeline.csv", "One row per span.", [&report] { return timeline_csv(report); }}},
  }};
  const std::vector<std::string> chosen = config.list("timeline.visualizer.type");
  std::vector<Output> outputs;
  for (const auto& [type, output] : visualizers) {
    if (std::ranges::find(chosen, type) != chosen.end()) outputs.push_back(output);
  }
  if (report.timeline && std::ranges::find(chosen, "perfetto") != chosen.end())
    outputs.push_back(timeline_perfetto_output(config, *report.timeline));
  return outputs;
}

}  // namespace rlinsight
