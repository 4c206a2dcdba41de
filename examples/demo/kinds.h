#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "options.h"

namespace rlinsight::demo {

// One sort of input that the generator can write.
struct Kind {
  std::string_view name;
  std::string_view summary;
  void (*write)(const Options& options, const std::filesystem::path& folder);
};

std::span<const Kind> kinds();

void write_heatmap_demo(const Options& options, const std::filesystem::path& folder);
void write_precision_demo(const Options& options, const std::filesystem::path& folder);
void write_memory_demo(const Options& options, const std::filesystem::path& folder);
void write_schedule_demo(const Options& options, const std::filesystem::path& folder);
void write_log_demo(const Options& options, const std::filesystem::path& folder);
void write_job_demo(const Options& options, const std::filesystem::path& folder);
void write_flame_demo(const Options& options, const std::filesystem::path& folder);

}  // namespace rlinsight::demo
