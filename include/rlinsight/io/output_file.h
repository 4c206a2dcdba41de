#pragma once

#include <filesystem>
#include <string_view>

namespace rlinsight {

// Writes under a temporary name and renames, so that no reader ever sees half a file. Throws Error.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Checks that the folder can be written to, or created, without creating it. Throws Error.
void check_writable(const std::filesystem::path& folder);

// Creates the folder and its parents. Throws Error.
void prepare_folder(const std::filesystem::path& folder);

}  // namespace rlinsight
