#pragma once

#include "rlinsight/cluster/cluster.h"

namespace rlinsight {

// The files below input.path or baseline.path, on all nodes. They are named as if copied into one folder: one
// relative path is one content, and files that differ under the same name get their host's name as a folder.
struct Input {
  std::string title;
  std::vector<FileTree> trees;  // one for each site, and only one on a shared file system
  Diagnostics diagnostics;
};

// `paths` is the root's value of `key`. Throws Error if one of them exists on no node.
Input list_input(Cluster& cluster, const std::string& key, const std::vector<std::string>& paths);

// A copy in the scratch folder of `process`, at `folder`/`file.relative`. Throws Error.
InputFile copy_to_process(Cluster& cluster, const InputFile& file, std::uint32_t process,
                          const std::string& folder);

// The file itself if a process of `site` can open it, or else a copy that one can.
InputFile within_reach(Cluster& cluster, const InputFile& file, std::uint32_t site);

// A source that a search found: the relative paths of its files, and their size.
struct Footprint {
  std::vector<std::string> files;
  std::uint64_t bytes = 0;
  std::size_t tree = 0;
  std::size_t index = 0;  // among the sources of that tree
};

// Sorts by path, and keeps one of each set of copies: that of the tree with the fewest bytes so far.
std::vector<Footprint> without_copies(std::vector<Footprint> found);

// Joins one list of the searches that ran on each tree, in an order that does not depend on the nodes.
template <typename Search, typename Source>
std::vector<Source> join_found(std::vector<Search>& searches, std::vector<Source> Search::* list) {
  std::vector<Footprint> found;
  for (std::size_t tree = 0; tree < searches.size(); ++tree) {
    const std::vector<Source>& sources = searches[tree].*list;
    for (std::size_t index = 0; index < sources.size(); ++index) {
      Footprint& print = found.emplace_back(Footprint{{}, demand_of(sources[index]).bytes, tree, index});
      for_each_inside<InputFile>(sources[index],
                                 [&](const auto& one) { print.files.push_back(one.relative); });
      for_each_inside<Diagnostic>(sources[index], [&](const auto& one) { print.files.push_back(one.file); });
    }
  }
  std::vector<Source> joined;
  for (const Footprint& print : without_copies(std::move(found)))
    joined.push_back(std::move((searches[print.tree].*list)[print.index]));
  return joined;
}

template <typename Search>
Diagnostics join_diagnostics(const std::vector<Search>& searches) {
  Diagnostics all;
  for (const Search& one : searches) all.insert(all.end(), one.diagnostics.begin(), one.diagnostics.end());
  return all;
}

}  // namespace rlinsight
