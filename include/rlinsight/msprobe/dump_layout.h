#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "rlinsight/base/stage_table.h"

// What the folders above an msprobe dump say about it:
//   step_G/ROLE/step0/rankR           verl; G may be "unknown", and step0 may be missing
//   step_G/ROLE/rank_R/stepK/rankR    verl's first draft
//   stepK/rankR                       msprobe alone; procPID or a bare "rank" without torch.distributed
namespace rlinsight::msprobe {

struct DumpPlace {
  std::optional<std::int64_t> step;  // verl's G, or msprobe's K where verl's folder is absent
  std::string role;                  // as the folder spells it; empty when there is none
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> inner_step;  // msprobe's K

  friend bool operator==(const DumpPlace&, const DumpPlace&) = default;
};

// The folder that holds dump.json, for that file or for one in dump_tensor_data.
std::filesystem::path dump_folder_of(const std::filesystem::path& file);

// Give the absolute folder, so that the answer is the same when input.path points inside a layout. Without a
// step_G above it, a folder counts as a role only if `stages` knows its name.
DumpPlace place_of_dump(const std::filesystem::path& folder, const StageTable& stages);

}  // namespace rlinsight::msprobe
