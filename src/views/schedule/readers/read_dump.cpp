// Joins the rank files of a dump into a run, and names what is missing from it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../problems.h"
#include "dump_config.h"
#include "primus.h"
#include "rank_ops.h"
#include "rlinsight/base/parallel.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"

namespace rlinsight {
namespace primus {
namespace {

struct RankFile {
  std::uint32_t rank = 0;
  const InputFile* file = nullptr;
  std::map<std::int64_t, RankOps> iterations;
  std::vector<std::int64_t> all_iterations;
  std::optional<double> first_activation;  // only a simulator writes it
  bool whole = false;
  Diagnostics diagnostics;
};

// The most forwards or backwards that any rank lists, by chosen iteration.
using OpCounts = std::map<std::int64_t, std::array<std::size_t, 2>>;

// One kind of fault in one file, over its iterations.
struct Fault {
  std::vector<std::int64_t> iterations;
  std::string first;

  void add(std::int64_t iteration, const std::string& cause = "") {
    if (iterations.empty()) first = cause;
    iterations.push_back(iteration);
  }

  void report(const Problem& problem, std::string_view what, RankFile& rank) const {
    if (iterations.empty()) return;
    const bool several = iterations.size() > 1;
    const std::string cause =
        fmt::format("{} iteration{} {}{}", what, several ? "s" : "", shortened(number_ranges(iterations), 80),
                    first.empty() ? "" : fmt::format(": {}{}", several ? "in the first, " : "", first));
    rank.diagnostics.push_back(diagnose(problem, rank.file->relative, cause, iterations.size()));
  }
};

std::string path_in(const PrimusDump& dump, const std::string& name) {
  return dump.relative == "." ? name : dump.relative + "/" + name;
}

void read_rank(RankFile& rank, const PipelineShape& shape, bool simulator_config, const NumberSet& chosen) {
  Fault repeated;
  const auto visit = [&](const RankEntry& entry) {
    rank.all_iterations.push_back(entry.iteration);
    if (!entry.activation_usage.empty()) rank.first_activation = entry.activation_usage.front();
    // Training counts from 1, and a simulator's only iteration always stays.
    const bool simulated = entry.iteration == 0 && (simulator_config || rank.first_activation);
    const bool is_chosen = simulated || chosen.contains(entry.iteration);
    const auto [ops, is_new] = rank.iterations.emplace(entry.iteration, ops_of(entry, shape));
    ops->second.chosen = is_chosen;
    if (!is_new && is_chosen) repeated.add(entry.iteration);
  };
  rank.whole = read_rank_file(*rank.file, visit, rank.diagnostics);
  std::ranges::sort(repeated.iterations);
  repeated.report(problems::kBadRecord, "a second entry is left out for", rank);
}

// The last rank has the shortest warm-up, which is the least likely to take in every forward.
std::optional<std::uint32_t> group_size_of(const RankFile& last, const PipelineShape& shape) {
  std::optional<std::uint32_t> size;
  Diagnostics reported_later;
  const auto visit = [&](const RankEntry& entry) {
    if (!size) size = group_size_in(entry, shape, last.rank);
  };
  read_rank_file(*last.file, visit, reported_later);
  return size;
}

OpCounts count_ops(const std::vector<RankFile>& ranks) {
  OpCounts counts;
  for (const RankFile& rank : ranks) {
    for (const auto& [iteration, ops] : rank.iterations) {
      if (!ops.chosen) continue;
      auto& [forwards, backwards] = counts[iteration];
      forwards = std::max({forwards, ops.listed[0], ops.listed[1]});
      backwards = std::max(backwards, ops.listed[1]);
    }
  }
  return counts;
}

std::string too_few_ops(const RankOps& ops, const std::array<std::size_t, 2>& most) {
  for (std::size_t kind = 0; kind < most.size(); ++kind) {
    if (most[kind] == 0 || ops.listed[kind] == most[0]) continue;
    return fmt::format("{0}_start and {0}_end have {1} values where other arrays have {2}", kKindNames[kind],
                       ops.listed[kind], most[0]);
  }
  return "";
}

void report_faults(RankFile& rank, const OpCounts& counts) {
  Fault absent;
  Fault unequal;
  Fault bad;
  Fault doubtful;
  for (const auto& [iteration, most] : counts) {
    const auto found = rank.iterations.find(iteration);
    if (found == rank.iterations.end()) {
      if (rank.whole) absent.add(iteration);
      continue;
    }
    const RankOps& ops = found->second;
    const std::string cause = ops.unequal.empty() ? too_few_ops(ops, most) : ops.unequal;
    if (!cause.empty()) unequal.add(iteration, cause);
    if (ops.bad_values > 0) bad.add(iteration, counted(ops.bad_values, "op"));
    if (ops.doubtful_total) doubtful.add(iteration);
  }
  absent.report(problems::kMissingIterations, "unlike other ranks, it lacks", rank);
  unequal.report(problems::kUnequalArrays, "arrays differ in length in", rank);
  bad.report(problems::kBadRecord, "times or ids cannot be right in", rank);
  doubtful.report(problems::kDoubtfulTotal, "total is missing, or ends before the ops do, in", rank);
}

// Reports a number of ops that differs from config.json on all ranks, which comparing the ranks with each
// other cannot find.
void report_other_batch_size(const PrimusDump& dump, const PipelineShape& shape, const OpCounts& counts,
                             Diagnostics& diagnostics) {
  const std::size_t expected = std::size_t{shape.chunks} * shape.micro_batches;
  std::vector<std::int64_t> others;
  for (const auto& [iteration, most] : counts) {
    const bool evaluates = most[0] > 0 && most[1] == 0;
    if (!evaluates && most[0] != expected) others.push_back(iteration);
  }
  if (expected == 0 || others.empty()) return;
  diagnostics.push_back(
      diagnose(problems::kOtherBatchSize, path_in(dump, "config.json"),
               fmt::format("its sizes make {} a rank, but iteration {} has {}{}",
                           counted(expected, "forward"), others.front(), counts.at(others.front())[0],
                           others.size() > 1
                               ? fmt::format(" (iterations {} differ)", shortened(number_ranges(others), 80))
                               : ""),
               others.size()));
}

void report_absent_files(const PrimusDump& dump, const ScheduleRun& run, const NumberSet& chosen,
                         Diagnostics& diagnostics) {
  std::vector<std::int64_t> absent;
  for (std::uint32_t rank = 0; rank < run.stages; ++rank) {
    if (!dump.ranks.contains(rank) && chosen.contains(rank)) absent.push_back(rank);
  }
  if (dump.picked && !absent.empty()) {
    diagnostics.push_back(diagnose(problems::kSomeRanks, dump.relative,
                                   fmt::format("input.path names the files of {} of {}", dump.ranks.size(),
                                               counted(run.stages, "rank"))));
    return;
  }
  for (const std::int64_t rank : absent) {
    diagnostics.push_back(
        diagnose(problems::kMissingRank, path_in(dump, fmt::format("pp_rank_{}.json", rank)),
                 fmt::format("the file of rank {} of {} is missing", rank, counted(run.stages, "stage"))));
  }
}

// A simulator counts activations as micro-batches, unless its YAML file gave their sizes.
void detect_simulated(const DumpConfig& config, const std::vector<RankFile>& ranks, ScheduleRun& run) {
  const auto has_usage = [](const RankFile& rank) { return rank.first_activation.has_value(); };
  const auto trained = [](const RankFile& rank) {
    return std::ranges::any_of(rank.all_iterations, [](std::int64_t number) { return number > 0; });
  };
  if (std::ranges::none_of(ranks, has_usage) && (!config.simulated || std::ranges::any_of(ranks, trained)))
    return;
  const auto has_own_unit = [&](const RankFile& rank) {
    return rank.first_activation && std::abs((*rank.first_activation * run.chunks) - 1) > 1e-6;
  };
  run.origin = RunOrigin::Simulated;
  run.memory_unit = std::ranges::any_of(ranks, has_own_unit) ? MemoryUnit::Given : MemoryUnit::MicroBatches;
}

void move_ops(std::vector<RankFile>& ranks, ScheduleRun& run) {
  std::map<std::int64_t, PipelineIteration> iterations;
  for (RankFile& rank : ranks) {
    for (auto& [number, ops] : rank.iterations) {
      for (const PipelineOp& op : ops.rank.ops) {
        run.chunks = std::max<std::uint32_t>(run.chunks, op.chunk + 1U);
        if (!ops.chosen) continue;
        run.micro_batches = std::max(run.micro_batches, static_cast<std::uint32_t>(op.micro_batch + 1));
      }
      run.labels_inferred |= ops.labels_inferred;
      ops.rank.rank = rank.rank;
      iterations[number].ranks.push_back(std::move(ops.rank));
    }
  }
  for (auto& [number, iteration] : iterations) {
    iteration.number = number;
    run.iterations.push_back(std::move(iteration));
  }
}

std::vector<std::uint32_t> lost_ranks(const PrimusDump& dump, const std::vector<RankFile>& ranks,
                                      std::uint32_t stages) {
  std::vector<std::uint32_t> lost;
  for (std::uint32_t rank = 0; rank < stages; ++rank) {
    const auto file = std::ranges::lower_bound(ranks, rank, {}, &RankFile::rank);
    const bool has_file = file != ranks.end() && file->rank == rank;
    if (has_file ? file->iterations.empty() : !dump.picked) lost.push_back(rank);
  }
  return lost;
}

std::vector<std::int64_t> iterations_in(const std::vector<RankFile>& ranks) {
  std::vector<std::int64_t> numbers;
  for (const RankFile& rank : ranks)
    numbers.insert(numbers.end(), rank.all_iterations.begin(), rank.all_iterations.end());
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

}  // namespace
}  // namespace primus

PrimusRun read_primus_dump(const PrimusDump& dump, const PrimusChoice& choice, unsigned jobs,
                           Diagnostics& diagnostics) {
  using namespace primus;
  const DumpConfig config = read_dump_config(plain_or_compressed(dump.folder / "config.json"));
  PipelineShape shape{config.stages.value_or(dump.ranks.empty() ? 1 : dump.ranks.rbegin()->first + 1),
                      config.chunks.value_or(1), config.micro_batches.value_or(0)};
  std::vector<RankFile> ranks;
  for (const auto& [rank, file] : dump.ranks) {
    if (rank < shape.stages) {
      ranks.push_back({.rank = rank, .file = &file});
    } else if (choice.ranks.contains(rank)) {
      diagnostics.push_back(diagnose(problems::kStaleRank, file.relative,
                                     fmt::format("config.json has pp_size {}", shape.stages)));
    }
  }
  if (shape.chunks > 1 && !config.simulated && !ranks.empty())
    shape.group = group_size_of(ranks.back(), shape);
  parallel_for(ranks.size(), jobs, [&](std::size_t index) {
    read_rank(ranks[index], shape, config.simulated, choice.iterations);
  });

  const OpCounts counts = count_ops(ranks);
  for (RankFile& rank : ranks) {
    if (!choice.ranks.contains(rank.rank)) continue;
    report_faults(rank, counts);
    std::ranges::move(rank.diagnostics, std::back_inserter(diagnostics));
  }
  ScheduleRun run{.source = dump.relative,
                  .schedule = config.schedule,
                  .stages = shape.stages,
                  .chunks = shape.chunks,
                  .micro_batches = shape.micro_batches,
                  .missing_ranks = lost_ranks(dump, ranks, shape.stages)};
  report_absent_files(dump, run, choice.ranks, diagnostics);
  if (config.fault.empty()) report_other_batch_size(dump, shape, counts, diagnostics);
  move_ops(ranks, run);
  detect_simulated(config, ranks, run);
  if (!config.fault.empty()) {
    diagnostics.push_back(diagnose(
        problems::kNoDumpConfig, path_in(dump, "config.json"),
        fmt::format("{}, so the run is taken to have {}, {} a rank and {} micro-batches", config.fault,
                    counted(run.stages, "stage"), counted(run.chunks, "chunk"), run.micro_batches)));
  }
  return {std::move(run), iterations_in(ranks), config.synthetic};
}

}  // namespace rlinsight
