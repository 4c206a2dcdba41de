// Finds out which processes see the same files, with one listing for each host and no more.
#include "rlinsight/cluster/input.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "archive_trees.h"
#include "name_clashes.h"
#include "rlinsight/base/error.h"
#include "rlinsight/base/log.h"
#include "rlinsight/base/problems.h"
#include "rlinsight/base/time.h"
#include "rlinsight/io/file_names.h"

namespace rlinsight {
namespace {

using ProcessList = std::vector<std::uint32_t>;

struct WantedPaths {
  std::string key;
  std::vector<std::string> of_root;

  [[nodiscard]] const std::vector<std::string>& on(const Process& here) const {
    const auto own = here.paths.find(key);
    return own == here.paths.end() || own->second.empty() ? of_root : own->second;
  }
};

struct stat status_of(const std::filesystem::path& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);  // a file that is not there keeps the zeros
  return status;
}

// Two processes of one host that give the same answer see the same files.
struct LocatePaths {
  static constexpr std::string_view kName = "locate paths";
  using Item = AtSite;
  WantedPaths paths;

  std::string operator()(AtSite /*process*/, Process& here) const {
    std::string answer;
    for (const std::string& path : paths.on(here)) {
      const struct stat status = status_of(path);
      answer +=
          fmt::format("{} {} {}\n", std::filesystem::absolute(path).native(), status.st_dev, status.st_ino);
    }
    return answer;
  }
};

struct ListPaths {
  static constexpr std::string_view kName = "list paths";
  using Item = AtSite;
  struct Result {
    std::uint64_t fingerprint = 0;
    Listing listing;  // empty if the root has it already
  };
  WantedPaths paths;
  std::optional<std::uint64_t> known;

  Result operator()(AtSite /*process*/, Process& here) const {
    Listing listing;
    listing.tree = list_files(paths.on(here), listing.faults);
    for (const InputFile& file : listing.tree.files) {
      const timespec changed = status_of(file.path).st_ctim;
      listing.changed.push_back((changed.tv_sec * kSecond) + changed.tv_nsec);
    }
    const std::uint64_t fingerprint = std::hash<std::string>()(wire::encode(listing));
    return {fingerprint, fingerprint == known ? Listing{} : std::move(listing)};
  }
};

// The root's group comes first.
std::vector<ProcessList> groups_within_hosts(Cluster& cluster, const WantedPaths& paths) {
  const std::vector<std::string> answers = cluster.collect(LocatePaths{paths}, cluster.every_process());
  std::vector<ProcessList> groups;
  std::map<std::pair<std::string, std::string>, std::size_t> places;
  for (std::uint32_t process = 0; process < answers.size(); ++process) {
    const auto [place, is_new] =
        places.try_emplace({cluster.processes()[process].host, answers[process]}, groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(process);
  }
  return groups;
}

struct Sites {
  std::vector<ProcessList> processes;
  std::vector<Listing> listings;
};

Sites list_sites(Cluster& cluster, const WantedPaths& paths) {
  const std::vector<ProcessList> groups = groups_within_hosts(cluster, paths);
  std::vector<AtSite> listers(groups.size());
  std::ranges::transform(groups, listers.begin(),
                         [](const ProcessList& group) { return AtSite{group.front()}; });
  auto answers = cluster.collect(ListPaths{paths}, std::span(listers).first(1));
  std::ranges::move(
      cluster.collect(ListPaths{paths, answers.front().fingerprint}, std::span(listers).subspan(1)),
      std::back_inserter(answers));

  Sites sites;
  std::map<std::uint64_t, std::size_t> places;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const auto [place, is_new] = places.try_emplace(answers[group].fingerprint, sites.listings.size());
    if (is_new) sites.listings.push_back(std::move(answers[group].listing));
    if (is_new) sites.processes.emplace_back();
    std::ranges::copy(groups[group], std::back_inserter(sites.processes[place->second]));
  }
  for (ProcessList& processes : sites.processes) std::ranges::sort(processes);
  return sites;
}

// The first host of each site, with the number of its process where two sites share a host.
std::vector<std::string> site_labels(const Cluster& cluster, const std::vector<ProcessList>& sites) {
  std::map<std::string, int> uses;
  for (const ProcessList& site : sites) ++uses[cluster.processes()[site.front()].host];
  std::vector<std::string> labels;
  labels.reserve(sites.size());
  for (const ProcessList& site : sites) {
    const std::string& host = cluster.processes()[site.front()].host;
    labels.push_back(uses[host] > 1 ? fmt::format("{}.{}", host, site.front()) : host);
  }
  return labels;
}

// A folder that is absent on some nodes is only a warning, since a node on which no worker ran has none. A
// folder that exists but cannot be read is a loss.
Diagnostics diagnose_unlisted_roots(const std::vector<Listing>& listings,
                                    const std::vector<std::string>& labels, const WantedPaths& paths) {
  Diagnostics losses;
  std::map<std::size_t, std::size_t> failures;
  std::map<std::size_t, std::vector<std::string>> absent_on;
  for (std::size_t site = 0; site < listings.size(); ++site) {
    for (const RootFault& fault : listings[site].faults) {
      if (++failures[fault.root] == listings.size()) throw Error(refusal_of(fault));
      if (fault.is_absent) {
        absent_on[fault.root].push_back(labels[site]);
      } else {
        losses.push_back(diagnose(problems::kUnreadable, labels[site],
                                  fmt::format("{} of {} cannot be read there: {}", file_name_of(fault.path),
                                              paths.key, fault.cause)));
      }
    }
  }
  // A baseline is often one summary.json, on one node.
  if (paths.key != "input.path") return losses;
  for (const auto& [root, hosts] : absent_on) {
    log::warning(fmt::format("{} does not exist on every node; not on {}, for one. The others are read.",
                             root < paths.of_root.size() ? paths.of_root[root] : paths.key, hosts.front()));
  }
  return losses;
}

void add_tree(FileTree tree, Input& input) {
  if (input.title.empty()) input.title = tree.title;
  std::ranges::copy(tree.diagnostics, std::back_inserter(input.diagnostics));
  input.trees.push_back(std::move(tree));
}

}  // namespace

Input list_input(Cluster& cluster, const std::string& key, const std::vector<std::string>& paths) {
  Input input;
  if (cluster.processes().size() == 1) {
    add_tree(list_files(paths), input);
    add_archive_trees(cluster, key, input);
    return input;
  }
  auto [processes, listings] = list_sites(cluster, {key, paths});
  const std::vector<std::string> labels = site_labels(cluster, processes);
  input.hosts = labels;
  input.diagnostics = diagnose_unlisted_roots(listings, labels, {key, paths});
  for (std::size_t index = 0; index < listings.size(); ++index) {
    const std::uint32_t site = cluster.add_site(processes[index]);
    for (InputFile& file : listings[index].tree.files) file.site = site;
    for (InputFile& folder : listings[index].tree.ascend_folders) folder.site = site;
  }
  if (listings.size() > 1) rename_clashing_files(cluster, listings, labels);
  for (Listing& listing : listings) add_tree(std::move(listing.tree), input);
  add_archive_trees(cluster, key, input);
  return input;
}

std::optional<std::string> only_host_of(const Input& input, const std::string& relative) {
  std::vector<std::string> hosts;
  for (std::size_t index = 0; input.hosts.size() > 1 && index < input.trees.size(); ++index) {
    const FileTree& tree = input.trees[index];
    if (std::ranges::binary_search(tree.files, relative, {}, &InputFile::relative) ||
        std::ranges::binary_search(tree.ascend_folders, relative, {}, &InputFile::relative) ||
        std::ranges::count(tree.diagnostics, relative, &Diagnostic::file) > 0)
      hosts.push_back(input.hosts[index]);
  }
  return hosts.size() == 1 ? std::optional(hosts.front()) : std::nullopt;
}

std::vector<FoundSource> without_copies(std::vector<FoundSource> found) {
  std::ranges::stable_sort(found, {}, &FoundSource::key);
  std::vector<FoundSource> kept;
  std::map<std::size_t, std::uint64_t> loads;
  for (auto first = found.begin(); first != found.end();) {
    const auto last = std::ranges::upper_bound(first, found.end(), first->key, {}, &FoundSource::key);
    std::map<std::size_t, std::uint64_t> bytes_by_tree;
    for (auto one = first; one != last; ++one) bytes_by_tree[one->tree] += one->bytes;
    const auto [tree, bytes] = *std::ranges::min_element(
        bytes_by_tree, {}, [&](const auto& one) { return std::pair(~one.second, loads[one.first]); });
    loads[tree] += bytes + 1;
    for (; first != last; ++first) {
      if (first->tree == tree) kept.push_back(std::move(*first));
    }
  }
  return kept;
}

}  // namespace rlinsight
