#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace rlinsight {

// The last part of a path.
inline std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// The path without an ending such as ".gz" or ".ZST". InputStream reads such files like any other.
std::string_view without_compression(std::string_view path);

// The name by which a kind of file is known: "run/Trace.JSON.zst" gives "trace.json".
std::string plain_file_name(std::string_view path);

// For a side file: the path, with a compression's ending if only such a file exists.
std::filesystem::path plain_or_compressed(const std::filesystem::path& path);

// "run" for "run.zip" or "run.tar.gz". Nothing if the name is no archive's.
std::optional<std::string_view> archive_stem(std::string_view name);

}  // namespace rlinsight
