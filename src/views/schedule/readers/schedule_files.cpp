#include "schedule_files.h"

#include <map>
#include <set>

#include "rlinsight/base/text.h"
#include "rlinsight/io/file_names.h"

namespace rlinsight {
namespace {

std::string folder_of(const InputFile& file) { return std::filesystem::path(file.relative).parent_path(); }

// By relative path. Of several copies it takes the first, which is the root's, or the longest of a rank file.
std::map<std::string, InputFile> schedule_candidates(const ViewInput& input) {
  const bool takes_any_name = input.config.text("schedule.parser.type") == "simulator";
  std::map<std::string, InputFile> files;
  for (const FileTree& tree : input.files.trees) {
    for (const InputFile& file : tree.files) {
      const std::string name = plain_file_name(file.relative);
      if (name.starts_with("pp_rank_") || name == "config.json" || has_yaml_ending(file) ||
          (takes_any_name && file.named_by_user))
        files.try_emplace(file.relative, file);
      if (name.starts_with("pp_rank_") && file.size > files[file.relative].size) files[file.relative] = file;
    }
  }
  return files;
}

}  // namespace

bool has_yaml_ending(const InputFile& file) {
  const std::string ending = lowercase(std::string_view(file.relative).substr(file.relative.rfind('.') + 1));
  return ending == "yaml" || ending == "yml";
}

FileTree schedule_files_on_root(const ViewInput& input) {
  const std::map<std::string, InputFile> files = schedule_candidates(input);
  std::set<std::string> far_folders;
  for (const auto& [name, file] : files) {
    if (input.cluster.processes_at({file.site, kRootSite}).empty()) far_folders.insert(folder_of(file));
  }
  FileTree tree;
  for (const auto& [name, file] : files) {
    // A run is named after its folder, which may be input.path itself.
    const bool is_far = far_folders.contains(folder_of(file));
    tree.files.push_back(
        is_far ? copy_to_process(input.cluster, file, kRootSite, "input/" + input.files.title) : file);
  }
  return tree;
}

}  // namespace rlinsight
