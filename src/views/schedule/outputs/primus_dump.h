#pragma once

#include <filesystem>
#include <string>

#include "../schedule.h"

// A simulated run in the files that Primus's simulator writes, which its pp_vis and rlinsight both read.
namespace rlinsight {

// Below output.path, with a folder for each run.
inline constexpr std::string_view kDumpFolder = "schedule_dumps";

std::string primus_config_json(const ScheduleRun& run);
std::string primus_rank_json(const PipelineRank& rank);

// Whether rlinsight wrote the dump that the file belongs to. Throws Error.
bool is_of_own_dump(const std::filesystem::path& file);

}  // namespace rlinsight
