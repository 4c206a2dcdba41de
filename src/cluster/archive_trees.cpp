#include "archive_trees.h"

#include <fmt/format.h>

#include <algorithm>

#include "rlinsight/base/error.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/text.h"
#include "rlinsight/io/archives.h"

namespace rlinsight {
namespace {

struct UnpackArchives {
  static constexpr std::string_view kName = "unpack archives";
  struct Item {
    AtSite process;
    std::vector<InputFile> files;
  };
  std::string folder;

  FileTree operator()(const Item& item, Process& here) const {
    try {
      return unpack_archives(item.files, here.scratch(), folder);
    } catch (const Error& error) {
      const InputFile& first = *std::ranges::find_if(item.files, is_archive);
      return {.diagnostics = {diagnose(problems::kUnreadable, first.relative, error)}};
    }
  }
};

}  // namespace

void add_archive_trees(Cluster& cluster, const std::string& key, Input& input) {
  std::vector<UnpackArchives::Item> items;
  std::uint64_t archives = 0;
  for (std::size_t index = 0; index < input.trees.size(); ++index) {
    const std::vector<InputFile>& files = input.trees[index].files;
    const auto count = static_cast<std::uint64_t>(std::ranges::count_if(files, is_archive));
    if (count == 0) continue;
    archives += count;
    items.push_back({{cluster.processes_at({files.front().site}).front()}, files});
    if (!input.hosts.empty()) input.hosts.push_back(input.hosts[index]);
  }
  if (items.empty()) return;
  log::info(fmt::format("unpacking {}", counted(archives, "archive")));
  std::vector<FileTree> trees = cluster.collect(UnpackArchives{key}, items);
  for (FileTree& tree : input.trees) std::erase_if(tree.files, is_archive);
  for (std::size_t index = 0; index < trees.size(); ++index) {
    FileTree& tree = trees[index];
    std::erase_if(tree.files, is_archive);
    for (InputFile& file : tree.files) file.site = items[index].process.site;
    for (InputFile& folder : tree.ascend_folders) folder.site = items[index].process.site;
    std::ranges::copy(tree.diagnostics, std::back_inserter(input.diagnostics));
    input.trees.push_back(std::move(tree));
  }
}

}  // namespace rlinsight
