#pragma once

#include <filesystem>
#include <string_view>

// rlinsight replaces and removes only the files that it wrote. It knows them by name and then by content,
// which also holds for a report that was copied, or that an earlier release wrote.
namespace rlinsight {

// A file that a view can write.
struct OutputName {
  std::string_view pattern;  // below output.path; * stands for any part of one name
  std::string_view type;     // the value of VIEW.visualizer.type that asks for it; empty if any does
  // Whether rlinsight wrote a file of that name. It may throw Error.
  bool (*is_own)(const std::filesystem::path& file) = nullptr;
};

bool is_own_page(const std::filesystem::path& file);
bool is_own_picture(const std::filesystem::path& file);
bool is_own_perfetto_trace(const std::filesystem::path& file);
bool is_own_summary_json(const std::filesystem::path& file);
bool is_own_summary_markdown(const std::filesystem::path& file);

}  // namespace rlinsight
