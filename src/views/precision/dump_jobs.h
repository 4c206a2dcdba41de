#pragma once

#include "coverage.h"
#include "readers/readers.h"
#include "rlinsight/report/view.h"

// Which dumps are examined, and which of the baseline's each is compared with.
namespace rlinsight::precision {

struct DumpJob {
  DumpFile run;
  std::optional<DumpFile> baseline;

  [[nodiscard]] std::uint64_t size() const { return run.file.size + (baseline ? baseline->file.size : 0); }
};

std::vector<DumpFile> search_dumps(Cluster& cluster, const Input& files, const StageTable& stages);

// Those that pass the filters, in the order in which they ran.
std::vector<DumpFile> chosen_dumps(std::vector<DumpFile> dumps, const Config& config,
                                   const StageTable& stages, bool is_baseline);

std::vector<DumpId> ids_of(const std::vector<DumpFile>& dumps);

// Gives each job its baseline, and returns the dumps that only one side has.
std::vector<DumpShortfall> attach_baseline(const ViewInput& input, const std::vector<DumpFile>& dumps,
                                           std::vector<DumpJob>& jobs, Diagnostics& diagnostics);

// The stages that the user asked for, and that have no dump.
std::vector<Gap> absent_stages(const ViewInput& input, const std::vector<DumpFile>& dumps,
                               Diagnostics& diagnostics);

}  // namespace rlinsight::precision
