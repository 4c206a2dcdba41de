#pragma once

#include <filesystem>
#include <string>

#include "recording.h"

// Each function writes one capture below `folder`, labelled as synthetic, and returns its relative path.
namespace rlinsight::demo {

std::string write_torch_capture(const Job& job, const Recording& recording,
                                const std::filesystem::path& folder);
std::string write_mstx_capture(const Job& job, const Recording& recording,
                               const std::filesystem::path& folder);
std::string write_nvtx_capture(const Job& job, const Recording& recording,
                               const std::filesystem::path& folder);
std::string write_nvtx_driver(const Job& job, const std::filesystem::path& folder);

}  // namespace rlinsight::demo
