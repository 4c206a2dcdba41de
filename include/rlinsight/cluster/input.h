#pragma once

#include "rlinsight/cluster/cluster.h"

namespace rlinsight {

// The files below input.path or baseline.path, on all nodes, named as if they had been copied into one
// folder. If node1 and node2 have different files called a.json, they become node1/a.json and node2/a.json.
struct Input {
  std::string title;
  std::vector<FileTree> trees;     // one for each site, and one for the members of its archives
  std::vector<std::string> hosts;  // one of each tree; none without a network
  Diagnostics diagnostics;
};

// The host that has this file or folder, unless several nodes or none have it.
std::optional<std::string> only_host_of(const Input& input, const std::string& relative);

// `paths` is the root's value of `key`. Throws Error if one of them exists on no node.
Input list_input(Cluster& cluster, const std::string& key, const std::vector<std::string>& paths);

// A copy in the scratch folder of `process`, at `folder`/`file.relative`. Throws Error.
InputFile copy_to_process(Cluster& cluster, const InputFile& file, std::uint32_t process,
                          const std::string& folder);

// The file itself if a process of `site` can open it, or else a copy that one can.
InputFile ensure_on_site(Cluster& cluster, const InputFile& file, std::uint32_t site);

// A source that a search found.
struct FoundSource {
  std::string key;  // the same for its copies on other nodes
  std::uint64_t bytes = 0;
  std::size_t tree = 0;
  std::size_t index = 0;  // among the sources of that tree
};

// Sorts by key. Of the trees that have a key it keeps one: the fullest, or else the least loaded so far.
std::vector<FoundSource> without_copies(std::vector<FoundSource> found);

// The relative path of a source's first file, or of the file that could not be used.
template <typename Source>
std::string first_file_of(const Source& source) {
  std::string first;
  for_each_inside<InputFile>(source,
                             [&](const InputFile& one) { first = first.empty() ? one.relative : first; });
  for_each_inside<Diagnostic>(source,
                              [&](const Diagnostic& one) { first = first.empty() ? one.file : first; });
  return first;
}

// Joins one list of the searches that ran on each tree, in an order that does not depend on the nodes.
// `key_of` gives what the paths of a source's files have in common, if copies may hold different ones.
template <typename Search, typename Source, typename KeyOf = std::identity>
std::vector<Source> join_found(std::vector<Search>& searches, std::vector<Source> Search::* list,
                               KeyOf key_of = {}) {
  std::vector<FoundSource> found;
  for (std::size_t tree = 0; tree < searches.size(); ++tree) {
    const std::vector<Source>& sources = searches[tree].*list;
    for (std::size_t index = 0; index < sources.size(); ++index)
      found.push_back(
          {key_of(first_file_of(sources[index])), requirements_of(sources[index]).bytes, tree, index});
  }
  std::vector<Source> joined;
  for (const FoundSource& source : without_copies(std::move(found)))
    joined.push_back(std::move((searches[source.tree].*list)[source.index]));
  return joined;
}

template <typename Search>
Diagnostics join_diagnostics(const std::vector<Search>& searches) {
  Diagnostics all;
  for (const Search& one : searches) all.insert(all.end(), one.diagnostics.begin(), one.diagnostics.end());
  return all;
}

}  // namespace rlinsight
