#pragma once

#include "result.h"
#include "rlinsight/report/view.h"
#include "timer_table.h"

namespace rlinsight::log_view {

// What a comparison needs of an earlier run, from its log or from its summary.json.
struct EarlierRun {
  std::string name;
  StageMean step;
  std::vector<StageMean> stages;
  std::optional<double> tokens_per_step;
};

// The runs of baseline.path that have steps. Throws Error for a damaged summary.
std::vector<EarlierRun> read_earlier_runs(const ViewInput& baseline, const TimerTable& table,
                                          Diagnostics& diagnostics);

// Sets each run's comparison, and adds its regressions to its findings. With a limit, it adds the gate.
void compare_runs(Result& result, const std::vector<EarlierRun>& earlier, const ViewInput& input,
                  Report& report);

// Whether log.parser.role keeps this stage or timer.
bool is_chosen(const ViewInput& input, const Run& run, const std::string& stage);

}  // namespace rlinsight::log_view
