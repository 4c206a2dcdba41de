#pragma once

#include <string>
#include <vector>

#include "../result.h"
#include "rlinsight/draw/palette.h"
#include "rlinsight/report/logged_steps.h"

// What the page and the picture have in common.
namespace rlinsight::log_view {

// For each run, the colour of each timer of its bar. A stage has one colour in all runs.
std::vector<std::vector<Color>> timer_colors(const Result& result);

// "gen", "gen (wait)", "testing (validation)".
std::string timer_label(const Timer& timer);

// "out of device memory". Empty where the log does not tell.
std::string_view end_label(End how);

// Steps to point at in a chart: a Mark, or steps that were profiled.
struct Flag {
  std::string_view kind;  // "slow_step"
  std::size_t first = 0;
  std::size_t last = 0;
  std::string label;
  Color color;
};

// In the order in which they get room for a label.
std::vector<Flag> flags_of(const RunAnalysis& own, const StepLink& link);

struct RunFinding : LogFinding {
  std::size_t run_index = 0;
};

// Those of all runs, as people read them.
std::vector<RunFinding> findings_of_runs(const Result& result);

}  // namespace rlinsight::log_view
