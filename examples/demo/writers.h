#pragma once

#include <filesystem>
#include <string>

#include "profile.h"

// Each function writes one capture below `folder`, labelled as synthetic, and returns its relative path.
namespace rlinsight::demo {

std::string write_torch_capture(const Profile& profile, const std::filesystem::path& folder);
std::string write_mstx_capture(const Profile& profile, const std::filesystem::path& folder);
std::string write_nvtx_capture(const Profile& profile, const std::filesystem::path& folder);
std::string write_nvtx_driver(const std::vector<Timer>& timers, const std::filesystem::path& folder);

}  // namespace rlinsight::demo
