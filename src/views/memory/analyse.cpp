#include "analyse.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "digest.h"
#include "outputs/outputs.h"
#include "problems.h"
#include "readers/sources.h"
#include "rlinsight/base/text.h"
#include "rlinsight/cluster/reading.h"
#include "rlinsight/report/roles.h"
#include "rlinsight/trace/capture_reader.h"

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

  MemorySearch operator()(const FileTree& tree, Process& /*here*/) const {
    return find_memory_sources(tree, query);
  }
};

MemorySearch search_memory(const ViewInput& input, const NumberSet& ranks) {
  FindMemory task{{.ranks = ranks, .thorough = input.named()}};
  auto searches = input.cluster.collect(task, input.files.trees);
  // If any node has Ascend's tables, the search is repeated with that fact, so that a node without any
  // reports them as lost.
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

MemoryDigest digest_or_explain(MemoryTrace trace, const StageTable& stages, std::size_t budget) {
  if (trace.devices.empty() && !any_loss(trace.diagnostics))
    trace.diagnostics.push_back(
        diagnose(problems::kNoMemoryData, trace.file, "it records no memory of an accelerator"));
  return digest_memory(std::move(trace), stages, budget);
}

// For snapshots and databases, and for tables without a trace.
struct DigestMemoryFiles {
  static constexpr std::string_view kName = "digest memory files";

  struct Item {
    MemorySource source;
    std::size_t budget = 0;

    [[nodiscard]] std::uint64_t size() const { return source.size; }
  };

  StageTable stages;
  NumberSet ranks;

  MemoryDigest operator()(const Item& item, Process& /*here*/) const {
    MemoryTrace trace = read_memory(item.source, stages);
    const auto rank = trace.stages.origin.rank;
    if (rank && !ranks.contains(*rank)) return {};
    return digest_or_explain(std::move(trace), stages, item.budget);
  }
};

// For Ascend's tables, whose blocks get their stacks and stages from the trace beside them.
struct DigestMemoryTables {
  static constexpr std::string_view kName = "digest memory tables";
  static constexpr bool kInOrder = false;

  MemorySource source;
  std::size_t budget = 0;

  [[nodiscard]] static TraceNeeds needs() { return {.operator_stacks = true}; }

  MemoryDigest operator()(const ParsedCapture& capture) const {
    // In place of a damaged trace, the capture's database may have been read.
    const bool is_own = source.ascend_trace && source.ascend_trace->relative == capture.file;
    return digest_or_explain(read_memory(source, capture.stages, is_own ? &capture.trace : nullptr),
                             capture.stages, budget);
  }
};

// For a trace that has the allocator's events in it.
struct DigestAllocator {
  static constexpr std::string_view kName = "digest allocator";
  static constexpr bool kInOrder = false;

  std::size_t budget = 0;

  [[nodiscard]] static TraceNeeds needs() { return kAllocatorNeeds; }

  MemoryDigest operator()(const ParsedCapture& capture) const {
    return digest_or_explain(
        memory_of_trace(capture.trace, capture.file, capture.format.name, capture.stages), capture.stages,
        budget);
  }
};

// First those of the sources, then those of the traces.
std::vector<std::size_t> allocation_budgets(const std::vector<MemorySource>& sources,
                                            const std::vector<CaptureSource>& traces) {
  std::vector<std::uint64_t> sizes;
  std::ranges::transform(sources, std::back_inserter(sizes), &MemorySource::size);
  std::ranges::transform(traces, std::back_inserter(sizes), size_of);
  std::vector<std::size_t> budgets;
  for (const double share : budget_shares(sizes))
    budgets.push_back(std::max(static_cast<std::size_t>(kRunBudget * share), kLeastBudget));
  return budgets;
}

// The capture whose trace lies beside the source's tables, on the same node. Null if its trace is not needed.
const CaptureSource* capture_beside(const MemorySource& source,
                                    const std::map<std::string, const CaptureSource*>& by_first_export) {
  if (!source.ascend_trace || source.ascend_database) return nullptr;
  const auto found = by_first_export.find(source.ascend_trace->relative);
  if (found == by_first_export.end() || found->second->exports.front().site != source.ascend_trace->site)
    return nullptr;
  return found->second;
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

class MemoryAnalysis : public Analysis {
 public:
  explicit MemoryAnalysis(const ViewInput& input)
      : input_(input),
        filter_{input.config.number_set("input.rank_list"), input.config.number_set("memory.parser.step"),
                input.config.list("memory.parser.role")} {
    MemorySearch search = search_memory(input, filter_.ranks);
    diagnostics_ = std::move(search.diagnostics);
    std::vector<CaptureSource> traces;
    if (input.named()) {
      std::ranges::copy_if(input.captures.search().sources, std::back_inserter(traces),
                           [](const CaptureSource& one) { return one.format->records_allocator; });
    }
    capture_count_ = search.sources.size() + traces.size();
    std::erase_if(search.sources, [&](const MemorySource& source) {
      return source.named_rank && !filter_.ranks.contains(*source.named_rank);
    });
    drop_other_ranks(traces, filter_.ranks);
    if (capture_count_ > 0) request_digests(std::move(search.sources), traces);
  }

  [[nodiscard]] bool has_input() const override { return capture_count_ > 0; }

  ViewOutcome finish(Report& report) override {
    if (capture_count_ == 0) return NothingToShow{fmt::format("the memory view needs {}.", kInputs)};
    if (!files_.empty()) std::ranges::move(digest_files(), std::back_inserter(digests_));
    bool any_read = false;
    std::set<std::string> roles;
    for (MemoryDigest& digest : digests_) {
      std::ranges::move(digest.diagnostics, std::back_inserter(diagnostics_));
      any_read |= !digest.devices.empty();
      roles.insert(digest.role);
      for (const HostSpan& span : digest.spans) roles.insert(span.role);
    }
    check_role_filter(input_, "memory.parser.role", roles);
    std::optional<Memory> memory =
        build_memory(std::move(digests_), input_.stages, filter_, diagnostics_, input_.run());
    add_diagnostics(report, std::move(diagnostics_));
    if (!memory) return nothing_chosen(filter_, capture_count_, any_read);

    memory->title = input_.files.title;
    auto found = std::make_shared<const MemoryFindings>(memory_findings(*memory));
    std::ranges::copy(found->findings, std::back_inserter(report.findings));
    return memory_result(std::make_shared<Memory>(std::move(*memory)), found);
  }

 private:
  std::vector<MemoryDigest> digest_files() {
    const DigestMemoryFiles task{input_.stages, filter_.ranks};
    std::vector<MemoryDigest> digests = read_all(input_.cluster, task, files_, "memory capture");
    std::vector<std::vector<HistoryEnd>> repeated = repeated_histories(digests);
    std::vector<DigestMemoryFiles::Item> again;
    std::vector<std::size_t> slots;
    for (std::size_t index = 0; index < digests.size(); ++index) {
      if (repeated[index].empty()) continue;
      again.emplace_back(files_[index]).source.earlier_ends = std::move(repeated[index]);
      slots.push_back(index);
      digests[index] = {};
    }
    if (again.empty()) return digests;
    auto slot = slots.begin();
    for (MemoryDigest& digest : read_all(input_.cluster, task, again, "overlapping snapshot"))
      digests[*slot++] = std::move(digest);
    return digests;
  }

  void request_digests(std::vector<MemorySource> sources, const std::vector<CaptureSource>& traces) {
    std::map<std::string, const CaptureSource*> by_first_export;
    for (const CaptureSource& capture : input_.captures.search().sources) {
      if (!capture.exports.empty()) by_first_export[capture.exports.front().relative] = &capture;
    }
    const std::vector<std::size_t> budgets = allocation_budgets(sources, traces);
    auto budget = budgets.begin();
    for (MemorySource& source : sources) {
      if (const CaptureSource* capture = capture_beside(source, by_first_export)) {
        request(*capture, DigestMemoryTables{std::move(source), *budget++});
      } else {
        files_.push_back({std::move(source), *budget++});
      }
    }
    for (const CaptureSource& trace : traces) request(trace, DigestAllocator{*budget++});
  }

  template <typename Reducer>
  void request(const CaptureSource& capture, Reducer reducer) {
    const auto take = [this, slot = digests_.size()](MemoryDigest digest) {
      digests_[slot] = std::move(digest);
    };
    digests_.emplace_back();
    input_.captures.request(capture, std::move(reducer), take, diagnostics_);
  }

  const ViewInput& input_;
  SpanFilter filter_;
  std::size_t capture_count_ = 0;
  std::vector<DigestMemoryFiles::Item> files_;
  std::vector<MemoryDigest> digests_;
  Diagnostics diagnostics_;
};

}  // namespace
}  // namespace device_memory

std::unique_ptr<Analysis> start_memory(const ViewInput& input) {
  return std::make_unique<device_memory::MemoryAnalysis>(input);
}

}  // namespace rlinsight
