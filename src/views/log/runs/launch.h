#pragma once

#include <string>
#include <vector>

#include "../readers/recording.h"
#include "rlinsight/base/stage_table.h"

// From records to runs:
//
//   recording --launches_of--> launches --join_launches--> one launch for each run --run_of--> run
namespace rlinsight::log_view {

// The steps from one start of the job to its end. Once joined, it is several of them with restarts between.
struct Launch {
  std::string label;
  std::vector<std::string> files;
  LogFormat format = LogFormat::Console;  // of the file that `clock` is from
  bool has_console = false;
  bool has_start = false;  // it is known that the job started here
  bool synthetic = false;
  std::vector<std::int64_t> steps;  // ascending
  Column clock;                     // when each step was logged; empty if unknown
  std::vector<Series> series;       // with a value for each step
  std::vector<Curve> curves;
  double early_validation = 0;
  std::vector<Restart> restarts;
  Ending ending;  // its timer is still a function's name
  std::optional<std::int64_t> planned_steps;
};

std::vector<std::string> keys_of(const std::vector<Series>& series);

// Without timers, it is one launch that has no steps, or, from a table, only measures.
std::vector<Launch> launches_of(Recording recording, const LogSource& source, const TimerTable& table,
                                Diagnostics& diagnostics);

// Counts copies once, and appends resumed launches to those that they resume.
std::vector<Launch> join_launches(std::vector<Launch> launches, const TimerTable& table,
                                  Diagnostics& diagnostics);

// Decides how each timer counts. The run has no name yet.
Run run_of(Launch launch, const TimerTable& table, const StageTable& stages, Diagnostics& diagnostics);

}  // namespace rlinsight::log_view
