#include "input_folder.h"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "rlinsight/app/keys.h"
#include "support/temp_folder.h"

namespace rlinsight::fuzz {
namespace {

testing::TempFolder& scratch() {
  static testing::TempFolder folder;
  return folder;
}

// what() would end at the first one.
std::string without_zeros(std::string_view text) {
  std::string shown(text);
  std::ranges::replace(shown, '\0', '?');
  return shown;
}

}  // namespace

Files split_files(std::string_view input, std::initializer_list<std::string_view> names) {
  constexpr std::string_view kMark = "\n=== ";
  const std::string text = "\n" + std::string(input);
  Files files;
  std::string_view name = *names.begin();
  std::size_t start = 1;
  for (std::size_t mark = text.find(kMark); mark != std::string::npos; mark = text.find(kMark, mark + 1)) {
    const std::size_t first = mark + kMark.size();
    const std::size_t end = text.find('\n', first);
    const auto* const next = std::ranges::find(names, std::string_view(text).substr(first, end - first));
    if (end == std::string::npos || next == names.end()) continue;
    if (mark >= start) files[std::string(name)] = text.substr(start, mark - start);
    name = *next;
    start = end + 1;
  }
  files[std::string(name)] = text.substr(start);
  return files;
}

Files stored_inputs(std::string_view kind, std::string_view target) {
  Files inputs;
  std::error_code none;
  const auto folder = std::filesystem::path(RLINSIGHT_SOURCE_DIR "/tests/fuzz") / kind / target;
  for (const auto& file : std::filesystem::directory_iterator(folder, none)) {
    std::ostringstream bytes;
    bytes << std::ifstream(file.path(), std::ios::binary).rdbuf();
    inputs[file.path().filename()] = bytes.str();
  }
  return inputs;
}

FileTree write_files(const Files& files) {
  static Files present;
  for (const auto& [name, bytes] : present) {
    if (!files.contains(name)) std::filesystem::remove(scratch_folder() / name);
  }
  present = files;
  // Listed here, since walking the folder would take most of the fuzzer's time.
  FileTree tree;
  for (const auto& [name, bytes] : files)
    tree.files.push_back({scratch().write(name, bytes), name, bytes.size()});
  return tree;
}

const std::filesystem::path& scratch_folder() { return scratch().path(); }

const StageTable& builtin_stages() {
  static const StageTable stages = stage_table_of(load_config({}));
  return stages;
}

const KernelTable& builtin_kernels() {
  static const KernelTable kernels = kernel_table_of(load_config({}));
  return kernels;
}

void require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error("broken promise: " + without_zeros(promise));
}

}  // namespace rlinsight::fuzz
