#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// How the log view and the timeline meet, where profiles lie beside the log of their run.
namespace rlinsight {

struct LoggedStep {
  std::int64_t number = 0;
  double seconds = 0;  // without validation and checkpoints
  double tokens = 0;   // NaN if they were not logged
  bool is_warm_up = false;
};

struct LoggedRun {
  std::string name;
  std::vector<LoggedStep> steps;         // by number
  std::map<std::string, double> stages;  // the mean seconds of each
};

struct StepLink {
  std::vector<LoggedRun> logs;  // the log view sets them, and runs first
  bool logs_were_compared = false;
  // The timeline sets these if one of the logs is of its run.
  std::string profiled_run;
  std::vector<std::int64_t> profiled_steps;
};

}  // namespace rlinsight
