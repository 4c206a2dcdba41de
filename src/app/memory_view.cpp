#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "capture_search.h"
#include "reading.h"
#include "rlinsight/analysis/memory.h"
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
constexpr double kRunBudget = 4'000'000;
constexpr std::size_t kLeastBudget = 2'000;

struct FindMemory {
  static constexpr std::string_view kName = "find memory";
  using Item = FileTree;
  MemoryQuery query;

  MemorySearch operator()(const FileTree& tree, Process& here) const {
    return find_memory_sources(tree, query, here.jobs);
  }
};

MemorySearch search_memory(const ViewInput& input, const NumberSet& ranks) {
  FindMemory task{{.ranks = ranks, .thorough = input.named}};
  auto searches = input.cluster.collect(task, input.files.trees);
  // A node that lost all its tables cannot know that it should have had some.
  task.query.expects_tables = std::ranges::any_of(searches, &MemorySearch::has_tables);
  if (task.query.expects_tables && !std::ranges::all_of(searches, &MemorySearch::has_tables))
    searches = input.cluster.collect(task, input.files.trees);
  MemorySearch search{join_found(searches, &MemorySearch::sources, capture_stem), join_diagnostics(searches)};
  // One node's copy of a folder may lack the tables that another's has.
  std::set<std::string> whole;
  for (const MemorySource& source : search.sources) {
    if (source.operator_table || source.record_table || source.ascend_database)
      whole.insert(capture_stem(first_file_of(source)));
  }
  std::erase_if(search.diagnostics, [&](const Diagnostic& one) { return whole.contains(one.file); });
  return search;
}

struct DigestMemory {
  static constexpr std::string_view kName = "digest memory";
  struct Item {
    MemorySource source;
    std::size_t budget = 0;

    [[nodiscard]] std::uint64_t size() const { return source.size; }
  };
  StageTable stages;
  NumberSet ranks;

  MemoryDigest operator()(const Item& item, Process& /*here*/) const {
    MemoryTrace trace = read_memory(item.source, {stages, ranks});
    const auto rank = trace.stages.origin.rank;
    if (rank && !ranks.contains(*rank)) return {};
    if (trace.devices.empty() && !any_loss(trace.diagnostics))
      trace.diagnostics.push_back(
          diagnose(problems::kNoMemoryData, trace.file, "it records no memory of an accelerator"));
    return digest_memory(std::move(trace), stages, item.budget);
  }
};

std::vector<DigestMemory::Item> with_budgets(std::vector<MemorySource> sources) {
  std::vector<DigestMemory::Item> items;
  items.reserve(sources.size());
  for (MemorySource& source : sources) items.push_back({std::move(source)});
  const std::vector<double> shares = budget_shares(items);
  for (std::size_t i = 0; i < items.size(); ++i)
    items[i].budget = std::max(static_cast<std::size_t>(kRunBudget * shares[i]), kLeastBudget);
  return items;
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
  MemorySearch search = search_memory(input, filter.ranks);
  const std::size_t captures = search.sources.size();
  if (captures == 0) return NothingToShow{fmt::format("the memory view needs {}.", kInputs)};
  std::erase_if(search.sources, [&](const MemorySource& source) {
    return source.named_rank && !filter.ranks.contains(*source.named_rank);
  });

  const StageTable stages = load_stage_table(config);
  std::vector<MemoryDigest> digests = read_all(input.cluster, DigestMemory{stages, filter.ranks},
                                               with_budgets(std::move(search.sources)), "memory capture");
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
