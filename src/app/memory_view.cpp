#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "progress.h"
#include "rlinsight/analysis/memory.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/problems/memory.h"
#include "rlinsight/base/text.h"
#include "rlinsight/parsers/memory_parsers.h"
#include "rlinsight/visualizers/memory_outputs.h"
#include "views.h"

namespace rlinsight {
namespace device_memory {
namespace {

constexpr std::string_view kInputs =
    "Ascend memory tables (operator_memory.csv, memory_record.csv or a database), CUDA memory snapshots "
    "(.pickle), or torch traces recorded with profile_memory";

// Allocations that the pages of a run list, and that those of one capture list however many there are.
constexpr std::size_t kRunBudget = 4'000'000;
constexpr std::size_t kLeastBudget = 2'000;

// Half of the budget is shared equally and half by size, so that neither a small capture nor a large one
// starves.
std::size_t budget_of(const MemorySource& source, std::size_t sources, std::uint64_t total_size) {
  const std::uint64_t by_size = kRunBudget * source.size / std::max<std::uint64_t>(total_size, 1);
  return std::max<std::size_t>((by_size + kRunBudget / sources) / 2, kLeastBudget);
}

MemoryDigest digest_source(const MemorySource& source, const ParseOptions& options, std::size_t budget) {
  MemoryTrace trace = read_memory(source, options);
  const auto rank = trace.stages.origin.rank;
  if (rank && !options.ranks.contains(*rank)) return {};
  if (trace.devices.empty() && !any_loss(trace.diagnostics))
    trace.diagnostics.push_back(
        diagnose(problems::kNoMemoryData, trace.file, "it records no memory of an accelerator"));
  return digest_memory(std::move(trace), options.stages, budget);
}

std::vector<MemoryDigest> digest_sources(const std::vector<MemorySource>& sources,
                                         const ParseOptions& options, unsigned jobs) {
  // The largest first, so that no thread is left with a large one at the end.
  std::vector<std::size_t> order(sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return sources[index].size; });
  std::uint64_t total_size = 0;
  for (const MemorySource& source : sources) total_size += source.size;

  std::vector<MemoryDigest> digests(sources.size());
  Progress progress("memory capture", sources.size(), total_size);
  parallel_for(order.size(), jobs, [&](std::size_t turn) {
    const MemorySource& source = sources[order[turn]];
    digests[order[turn]] = digest_source(source, options, budget_of(source, sources.size(), total_size));
    progress.finished_one(source.size);
  });
  return digests;
}

// The timeline reads some of the same files, and has told their trouble already.
void add_untold(Diagnostics found, Diagnostics& told) {
  std::set<std::pair<std::string, std::string>> known;
  for (const Diagnostic& one : told) {
    // A bad row of a memory table is not the bad event that the timeline met in the same file.
    known.emplace(one.file, one.code == problems::kBadRecord.code ? one.message : one.code);
  }
  for (Diagnostic& one : found) {
    if (!known.contains({one.file, one.code}) && !known.contains({one.file, one.message}))
      told.push_back(std::move(one));
  }
}

NothingToShow nothing_chosen(const SpanFilter& filter, std::size_t captures, bool any_read) {
  std::vector<std::string> keys;
  if (!filter.ranks.is_all()) keys.emplace_back("input.rank_list");
  if (any_read && !filter.steps.is_all()) keys.emplace_back("memory.parser.step");
  if (any_read && !filter.roles.empty()) keys.emplace_back("memory.parser.role");
  if (keys.empty()) {
    return {fmt::format("no device memory could be read from its {}. The memory view needs {}.",
                        counted(captures, "capture"), kInputs),
            true};
  }
  return {fmt::format("no device memory of its {} passes {}. Run without that to see what there is.",
                      counted(captures, "capture"), joined(keys, " and ")),
          true};
}

}  // namespace
}  // namespace device_memory

std::optional<NothingToShow> analyse_memory(const ViewInput& input, Report& report) {
  using namespace device_memory;
  const Config& config = input.config;
  const SpanFilter filter{config.number_set("input.rank_list"), config.number_set("memory.parser.step"),
                          config.list("memory.parser.role")};
  MemorySearch search = find_memory_sources(input.files, filter.ranks, input.named, input.jobs);
  const std::size_t captures = search.sources.size();
  if (captures == 0) return NothingToShow{fmt::format("the memory view needs {}.", kInputs)};
  std::erase_if(search.sources, [&](const MemorySource& source) {
    return source.named_rank && !filter.ranks.contains(*source.named_rank);
  });

  const StageTable stages = load_stage_table(config);
  std::vector<MemoryDigest> digests = digest_sources(search.sources, {stages, filter.ranks}, input.jobs);
  bool any_read = false;
  for (MemoryDigest& digest : digests) {
    std::ranges::move(digest.diagnostics, std::back_inserter(search.diagnostics));
    any_read |= !digest.devices.empty();
  }
  report.memory = build_memory(std::move(digests), stages, filter, search.diagnostics);
  add_untold(std::move(search.diagnostics), report.diagnostics);
  if (!report.memory) return nothing_chosen(filter, captures, any_read);
  report.memory->title = input.files.title;
  std::ranges::move(memory_findings(*report.memory), std::back_inserter(report.findings));
  return std::nullopt;
}

std::vector<Output> memory_outputs(const Config& /*config*/, const Report& report) {
  std::vector<Output> outputs{{"memory.html", "Each rank's peak of device memory, and who holds it.",
                               [&report] { return memory_overview_html(report); }}};
  for (std::size_t page = 0; report.memory && page < report.memory->pages.size(); ++page)
    outputs.push_back(
        {report.memory->pages[page].file, "", [&report, page] { return memory_rank_html(report, page); }});
  return outputs;
}

}  // namespace rlinsight
