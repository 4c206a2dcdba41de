#pragma once

#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "rlinsight/base/kernel_table.h"
#include "rlinsight/base/stage_table.h"
#include "rlinsight/io/file_tree.h"

namespace rlinsight::fuzz {

using Files = std::map<std::string, std::string>;

// One input stands for several files: a line "=== NAME" starts the file NAME, if that is one of `names`.
// Whatever precedes the first such line belongs to the first name.
Files split_files(std::string_view input, std::initializer_list<std::string_view> names);

// The files of tests/fuzz/KIND/TARGET.
Files stored_inputs(std::string_view kind, std::string_view target);

// Makes these the only files of the process's scratch folder.
FileTree write_files(const Files& files);
const std::filesystem::path& scratch_folder();

const StageTable& builtin_stages();
const KernelTable& builtin_kernels();

// Throws std::logic_error, which no reader catches.
void require(bool holds, std::string_view promise);

}  // namespace rlinsight::fuzz
