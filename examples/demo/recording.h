#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job.h"

// What a profiler would record in one process during one step, in no particular format.
namespace rlinsight::demo {

struct Process {
  int step = 0;
  std::optional<int> replica;  // none for a training rank
  int rank = 0;
  int world_size = 0;
  int device = 0;
  int pid = 0;
  std::string host;
};

struct Work {
  const Operation* operation = nullptr;
  Interval time;
};

struct StageRun {
  std::string_view stage;
  Interval time;
  std::vector<Range> sections;
  std::vector<Work> work;  // by start; only a prefetch overlaps other work, and lies inside one kernel
};

struct Recording {
  Process process;
  Interval time;
  std::vector<StageRun> runs;
};

// Every worker of the job, once per step.
std::vector<Process> processes_of(const Job& job);

Recording record(const Job& job, const Process& process);

// Where verl puts a replica's profiles, with the final slash.
std::string replica_folder(int replica);

// The 17 digits that profilers put in file names.
std::string file_timestamp(Nanos epoch);

}  // namespace rlinsight::demo
