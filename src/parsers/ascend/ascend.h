#pragma once

#include <filesystem>

#include "../trace_builder.h"
#include "rlinsight/io/file_tree.h"

namespace rlinsight {

// The *_ascend_pt folder that a file belongs to, or the file itself if it stands alone.
std::filesystem::path ascend_capture_of(const std::filesystem::path& file);

struct AscendFolderInfo {
  CaptureOrigin origin;
  std::string role;  // from profiler_metadata.json; usually empty
  Diagnostics diagnostics;
};

// Reads the names and the small JSON files of a capture's folder. `relative` is any path inside it.
AscendFolderInfo read_ascend_folder(const std::filesystem::path& capture, const std::string& relative);

Trace read_ascend_trace(const InputFile& file, TraceBuilder& builder);
Trace read_ascend_database(const InputFile& file, TraceBuilder& builder);
void read_ascend_counters(const InputFile& trace, HostRecorder& host);

// "hcom_allReduce" for "hcom_allReduce__586_0_1": each call has its own name, which would defeat totals.
inline std::string_view collective_name(std::string_view call) { return call.substr(0, call.find("__")); }

// Sets the capture's extent to that of the vendor's analysis, or where there is none, of compute and comm.
void settle_ascend_extent(TraceBuilder& builder);

}  // namespace rlinsight
