#pragma once

#include <map>

#include "../schedule.h"
#include "rlinsight/base/number_set.h"
#include "rlinsight/io/file_tree.h"

// The pipeline dumps of AMD Primus: config.json and pp_rank_N.json, from training or from its simulator.
namespace rlinsight {

struct PrimusDump {
  std::filesystem::path folder;
  std::string relative;  // "." for input.path itself
  std::map<std::uint32_t, InputFile> ranks;
  bool picked = false;  // the user named some of its rank files, so the others are not missed
};

// `thorough` also opens each config.json that stands alone, to find dumps that lost all their rank files.
std::vector<PrimusDump> find_primus_dumps(const FileTree& files, bool thorough);

// All ranks and iterations are read, but only these have their damage reported.
struct PrimusChoice {
  NumberSet ranks;
  NumberSet iterations;  // applies to measured runs only, since a simulation has one iteration
};

struct PrimusRun {
  ScheduleRun run;  // without name and figures; it has no iterations if none was read
  std::vector<std::int64_t> all_iterations;
  bool synthetic = false;
};

PrimusRun read_primus_dump(const PrimusDump& dump, const PrimusChoice& choice, unsigned jobs,
                           Diagnostics& diagnostics);

}  // namespace rlinsight
