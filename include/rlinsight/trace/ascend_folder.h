#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "rlinsight/trace/trace.h"

// The folder that torch_npu writes for one capture.
namespace rlinsight {

// The *_ascend_pt folder that a file belongs to, or the file itself if it stands alone.
std::filesystem::path ascend_capture_of(const std::filesystem::path& file);

struct AscendFolderInfo {
  CaptureOrigin origin;
  std::string role;  // from profiler_metadata.json; usually empty
  Diagnostics diagnostics;
  std::string parallel_groups;  // that file's parallel_group_info, as JSON
};

// Reads the names and the small JSON files of a capture's folder. `relative` is any path inside it.
AscendFolderInfo read_ascend_folder(const std::filesystem::path& capture, const std::string& relative);

// Whether torch_npu gives its exports this name.
bool has_ascend_name(std::string_view file_name);

}  // namespace rlinsight
