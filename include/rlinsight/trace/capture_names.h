#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "rlinsight/base/stage_table.h"
#include "rlinsight/io/file_tree.h"
#include "rlinsight/trace/trace.h"

// What the names that verl, vLLM, SGLang and torch_npu give their files and folders say about a capture.
namespace rlinsight {

// The rank, world size, step, replica, pipeline stage and pid in a capture's own name or in its folders'.
// `relative` is the part of `capture` below input.path.
CaptureOrigin origin_in_names(const std::filesystem::path& capture, std::string_view relative);

// Whether verl itself chose the name, in which case its rank is the global one.
bool is_verl_name(std::string_view file_name);

// The rank in such a name; nothing for any other.
std::optional<std::int64_t> rank_in_verl_name(const InputFile& file);

// The role of a capture that has no stage ranges. `recorded_role` is what its metadata says, if anything.
std::string role_in_names(const std::filesystem::path& capture, std::string_view recorded_role,
                          const StageTable& stages);

}  // namespace rlinsight
