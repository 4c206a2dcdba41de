#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "../timeline_result.h"
#include "operator_changes.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/report/report.h"

namespace rlinsight {

// What a comparison needs of a run, whether it comes from profiles or from a stored summary.
struct RunFigures {
  struct StageFigures {
    Nanos per_step = 0;  // of the slowest worker, which no clock offset changes
    std::uint64_t steps = 0;
    std::map<std::string, Nanos> kernels;  // per step and worker
    bool lists_every_kernel = true;
    std::string spans_from;   // as in summary.json; empty in those of release 0.1
    bool is_unnamed = false;  // as in Stage
    // How it can differ from the figure of release 0.1, which took host ranges and whole captures as they
    // were.
    bool differs_from_host_time = false;
    std::uint64_t calls = 0;  // the most spans of one rank in one step
    StageWork work;
  };
  std::map<std::string, StageFigures> stages;
  std::optional<Nanos> step;  // the mean step
  bool complete = true;
  bool lists_operators = true;
  std::vector<std::string> devices;  // their different names, sorted
  std::optional<std::int64_t> world_size;

  [[nodiscard]] bool is_of_first_release() const {
    return !stages.empty() && stages.begin()->second.spans_from.empty();
  }
};

RunFigures figures_of(const TimelineResult& result);

// Reads a summary.json of any released format. Its stage names go through `stages`, which may know more
// of them than the run that wrote it did. Throws Error with the cause.
RunFigures figures_of_summary(std::string_view json, const StageTable& stages);

struct RegressionLimits {
  std::optional<double> max_pct;  // without it nothing fails
  Nanos min_delta = kMillisecond;
};

// Fills the result's comparison, and adds a finding per regressed stage to the diagnosis. With a limit, it
// adds a gate to the report.
void compare_with_baseline(TimelineResult& result, const RunFigures& earlier, std::string name,
                           RegressionLimits limits, Report& report);

}  // namespace rlinsight
