// Analysed *_ascend_pt folders: a database as verl exports it, or trace_view.json as vllm-ascend does.
#include "ascend_events.h"
#include "files.h"
#include "writers.h"

namespace rlinsight::demo {
namespace {

std::string profiler_info(const Profile& profile, bool text) {
  return fmt::format(R"({{
    "rlinsight_synthetic": true,
    "config": {{
        "common_config": {{"activities": ["ProfilerActivity.CPU", "ProfilerActivity.NPU"]}},
        "experimental_config": {{"_profiler_level": "Level1", "_export_type": ["{}"]}}
    }},
    "end_info": {{"collectionTimeEnd": {}}},
    "rank_id": {}
}}
)",
                     text ? "text" : "db", profile.time.end, profile.rank);
}

}  // namespace

std::string write_mstx_capture(const Profile& profile, const std::filesystem::path& folder) {
  const std::string name =
      fmt::format("{}{}_{}_{}_ascend_pt", profile.replica ? replica_folder(*profile.replica) : "train/",
                  profile.host, profile.pid, file_timestamp(profile.time.start));
  const bool text = profile.options->text || profile.replica.has_value();
  save(folder / name / fmt::format("profiler_info_{}.json", profile.rank), profiler_info(profile, text));
  save(folder / name / "profiler_metadata.json",
       fmt::format(R"({{"parallel_group_info": {}}})", parallel_group_info(profile)));
  const std::string output = name + "/ASCEND_PROFILER_OUTPUT/";
  save(folder / output / "analyse.done", "");
  std::string file =
      output + (text ? "trace_view.json" : fmt::format("ascend_pytorch_profiler_{}.db", profile.rank));
  (text ? write_trace_view : write_ascend_database)(profile, folder / file);
  return file;
}

}  // namespace rlinsight::demo
