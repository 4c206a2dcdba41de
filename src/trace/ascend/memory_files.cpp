#include "format.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"
#include "rlinsight/trace/ascend_folder.h"
#include "rlinsight/trace/ascend_memory.h"

namespace rlinsight {

std::string_view memory_table_in_name(std::string_view name) {
  if (!name.ends_with(".csv") && !name.ends_with(".tsv")) return {};
  if (contains(name, kOperatorTable)) return kOperatorTable;
  return contains(name, kRecordTable) ? kRecordTable : "";
}

std::filesystem::path ascend_folder_of(const InputFile& file) {
  const std::filesystem::path capture = ascend_capture_of(file.path);
  return capture == file.path ? capture.parent_path() : capture;
}

std::set<std::string> folders_with_memory_tables(const FileTree& tree) {
  std::set<std::filesystem::path> with_tables;
  for (const InputFile& file : tree.files) {
    if (!memory_table_in_name(plain_file_name(file.relative)).empty())
      with_tables.insert(ascend_folder_of(file));
  }
  std::set<std::string> folders;
  for (const InputFile& folder : tree.ascend_folders) {
    if (with_tables.contains(folder.path)) folders.insert(folder.relative);
  }
  return folders;
}

Trace read_operator_stacks(const InputFile& file, const StageTable& stages) {
  return parse_ascend(file, {.stages = stages, .kernels = {}, .needs = {.operator_stacks = true}});
}

}  // namespace rlinsight
