#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "capture_search.h"
#include "perfetto_export.h"
#include "reading.h"
#include "rlinsight/analysis/diagnose.h"
#include "rlinsight/analysis/digest.h"
#include "rlinsight/analysis/timeline_builder.h"
#include "rlinsight/base/error.h"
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
void leave_to_memory_view(std::vector<CaptureSource>& sources, const Input& files) {
  const auto is_bare_folder = [](const CaptureSource& source) {
    return source.exports.empty() && source.parser->name == "mstx" &&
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
  for (const TimelineParser& parser : timeline_parsers()) {
    if (format == "auto" || parser.name == format) kinds.emplace_back(parser.reads);
  }
  return {fmt::format("the timeline needs {}.", joined(kinds, ", or "))};
}

struct DigestCapture {
  static constexpr std::string_view kName = "digest capture";
  struct Item {
    CaptureSource source;
    DigestBudget budget;

    [[nodiscard]] std::uint64_t size() const { return size_of(source); }
  };
  struct Result {
    std::optional<Digest> digest;
    Diagnostics diagnostics;
  };
  StageTable stages;
  NumberSet ranks;

  Result operator()(const Item& item, Process& /*here*/) const {
    std::string file;
    Result result;
    try {
      with_second_try_alone([&] { result = read_and_digest(item, file); });
    } catch (const std::bad_alloc&) {
      result.diagnostics = {problems::out_of_memory(file)};
    } catch (const Error& error) {
      result.diagnostics = {diagnose(problems::kTooLarge, file, error)};
    }
    return result;
  }

  Result read_and_digest(const Item& item, std::string& file) const {
    Trace trace = read_capture(item.source, {stages, ranks}, file);
    if (trace.origin.rank && !ranks.contains(*trace.origin.rank)) return {};
    Diagnostics diagnostics = std::move(trace.diagnostics);
    if (trace.extent.empty()) {
      if (!any_loss(diagnostics))
        diagnostics.push_back(diagnose(problems::kNoEvents, file, "it has no timed event"));
      return {std::nullopt, std::move(diagnostics)};
    }
    Digest digest = make_digest(trace, stages, item.budget);
    digest.capture.file = file;
    digest.capture.incomplete = any_loss(diagnostics);
    digest.capture.unclosed =
        std::ranges::count(diagnostics, problems::kUnclosedFile.code, &Diagnostic::code) > 0;
    digest.capture.format = item.source.parser->name;
    return {std::move(digest), std::move(diagnostics)};
  }
};

std::vector<DigestCapture::Item> with_budgets(std::vector<CaptureSource> sources, double detail_mb) {
  constexpr std::size_t kSlicesInAPage = 1'000'000;
  std::vector<DigestCapture::Item> items;
  items.reserve(sources.size());
  for (CaptureSource& source : sources) items.push_back({std::move(source)});
  const std::vector<double> shares = budget_shares(items);
  for (std::size_t i = 0; i < items.size(); ++i)
    items[i].budget = {static_cast<std::size_t>(detail_mb * 1e6 * shares[i]), kSlicesInAPage / items.size()};
  return items;
}

void digest_all(std::vector<CaptureSource> sources, const ViewInput& input, const DigestCapture& task,
                TimelineBuilder& builder, Diagnostics& diagnostics) {
  const double detail_mb = input.is_baseline ? 0 : input.config.number("timeline.visualizer.detail_mb");
  std::vector<Diagnostics> found(sources.size());
  read_each(input.cluster, task, with_budgets(std::move(sources), detail_mb),
            input.is_baseline ? "baseline capture" : "capture",
            [&](std::size_t index, DigestCapture::Result result) {
              if (result.digest) builder.add(std::move(*result.digest));
              found[index] = std::move(result.diagnostics);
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

  auto [sources, diagnostics] = search_captures(input.cluster, input.files);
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
  digest_all(std::move(sources), input, {stages, filter.ranks}, builder, diagnostics);
  report.timeline = builder.finish(stages, filter, diagnostics);
  std::ranges::move(diagnostics, std::back_inserter(report.diagnostics));
  if (!report.timeline) return no_spans(filter, captures);
  report.timeline->title = input.files.title;
  diagnose_timeline(report, filter.roles.empty());
  return std::nullopt;
}

std::optional<NothingToShow> analyse_timeline(const ViewInput& input, Report& report) {
  auto nothing = read_timeline(input, report);
  if (!nothing && input.baseline != nullptr) compare_timelines(input, report);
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
  std::vector<Output> outputs;
  for (const auto& [type, output] : visualizers) {
    if (config.lists("timeline.visualizer.type", type)) outputs.push_back(output);
  }
  if (report.timeline && config.lists("timeline.visualizer.type", "perfetto"))
    outputs.push_back(timeline_perfetto_output(config, *report.timeline));
  return outputs;
}

}  // namespace rlinsight
