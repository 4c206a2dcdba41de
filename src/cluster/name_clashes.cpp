#include "name_clashes.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "rlinsight/base/log.h"
#include "rlinsight/base/text.h"

namespace rlinsight {
namespace {

struct Checksum {
  static constexpr std::string_view kName = "checksum";
  struct Item {
    InputFile file;
    std::uint64_t from = 0;
    std::uint64_t to = 0;
  };

  std::uint64_t operator()(const Item& item, Process& /*here*/) const {
    std::ifstream stream(item.file.path, std::ios::binary);
    stream.seekg(static_cast<std::streamoff>(item.from));
    std::string block;
    std::uint64_t sum = 0;
    for (std::uint64_t at = item.from; at < item.to && stream; at += block.size()) {
      block.assign(std::min<std::uint64_t>(item.to - at, 1U << 20U), '\0');
      stream.read(block.data(), std::ssize(block));
      sum = (sum * 0x9E3779B97F4A7C15) + std::hash<std::string>()(block);
    }
    return sum;
  }
};

struct SameNamedFile {
  InputFile* file = nullptr;
  std::size_t listing = 0;
  std::int64_t changed = 0;
  std::uint64_t checksum = 0;  // 0 if size or change time already decides
  bool is_prefix_of_longest = false;
};
using Group = std::vector<SameNamedFile>;
using FilesByName = std::map<std::string, Group>;

FilesByName shared_names(std::vector<Listing>& listings) {
  FilesByName names;
  for (std::size_t listing = 0; listing < listings.size(); ++listing) {
    std::vector<InputFile>& files = listings[listing].tree.files;
    for (std::size_t index = 0; index < files.size(); ++index)
      names[files[index].relative].push_back({&files[index], listing, listings[listing].changed[index]});
  }
  std::erase_if(names, [](const auto& entry) { return entry.second.size() == 1; });
  return names;
}

const SameNamedFile& longest_of(const Group& group) {
  return *std::ranges::max_element(group, {}, [](const SameNamedFile& one) { return one.file->size; });
}

// Marks the files that are a prefix of the longest of their name: an unfinished copy, or a shared file that
// grew between two nodes' listings. Only the first and last 64 KiB of the prefix are compared.
void mark_prefixes(Cluster& cluster, FilesByName& names) {
  constexpr std::uint64_t kComparedEnds = 64 << 10;
  std::vector<SameNamedFile*> shorter;
  std::vector<Checksum::Item> ends;  // four for each shorter file
  for (auto& [name, group] : names) {
    const InputFile& longest = *longest_of(group).file;
    for (SameNamedFile& one : group) {
      const std::uint64_t size = one.file->size;
      if (size == 0 || size == longest.size) continue;
      shorter.push_back(&one);
      const std::uint64_t length = std::min(size, kComparedEnds);
      for (const InputFile* file : {&longest, &std::as_const(*one.file)}) {
        ends.push_back({*file, 0, length});
        ends.push_back({*file, size - length, size});
      }
    }
  }
  const std::vector<std::uint64_t> sums = cluster.collect(Checksum{}, ends);
  for (std::size_t index = 0; index < shorter.size(); ++index) {
    const auto four = std::span(sums).subspan(4 * index, 4);
    shorter[index]->is_prefix_of_longest = std::ranges::equal(four.first(2), four.last(2));
  }
}

bool is_one_shared_file(const Group& group) {
  return std::ranges::all_of(group, [&](const SameNamedFile& one) {
    return one.changed == group.front().changed && one.file->path == group.front().file->path;
  });
}

void add_checksums(Cluster& cluster, FilesByName& names) {
  std::vector<SameNamedFile*> doubtful;
  std::vector<Checksum::Item> files;
  for (auto& [name, group] : names) {
    if (is_one_shared_file(group)) continue;
    std::map<std::uint64_t, int> of_size;
    for (const SameNamedFile& one : group) ++of_size[one.file->size];
    for (SameNamedFile& one : group) {
      if (of_size[one.file->size] == 1 || one.is_prefix_of_longest) continue;
      doubtful.push_back(&one);
      files.push_back({*one.file, 0, one.file->size});
    }
  }
  cluster.run(Checksum{}, files,
              [&](std::size_t index, std::uint64_t sum) { doubtful[index]->checksum = sum; });
}

// For each of the group, the first listing that has the same content.
std::vector<std::size_t> owners_of(const Group& group) {
  const SameNamedFile& longest = longest_of(group);
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> first_with_content;
  std::vector<std::size_t> owners;
  owners.reserve(group.size());
  for (const SameNamedFile& one : group) {
    const SameNamedFile& whole = one.is_prefix_of_longest ? longest : one;
    owners.push_back(
        first_with_content.try_emplace({whole.file->size, whole.checksum}, one.listing).first->second);
  }
  return owners;
}

void warn_of_a_prefix(const FilesByName& names, const std::vector<std::string>& labels) {
  for (const auto& [name, group] : names) {
    const auto start = std::ranges::find_if(group, &SameNamedFile::is_prefix_of_longest);
    if (start == group.end()) continue;
    return log::warning(fmt::format("{} is shorter on {} than on {}. Of such files the longest copy is read.",
                                    name, labels[start->listing], labels[longest_of(group).listing]));
  }
}

// summary.json and config.json are looked for by name, so they are not renamed. But if a dump's
// pp_rank_N.json files get a host's folder, its config.json goes with them.
bool keeps_its_name(const std::filesystem::path& name, const FilesByName& clashes) {
  if (name.filename() != "config.json") return name == "summary.json";
  const std::string rank_files = name.parent_path() / "pp_rank_";
  const auto next = clashes.lower_bound(rank_files);
  return next == clashes.end() || !next->first.starts_with(rank_files);
}

}  // namespace

void rename_clashing_files(Cluster& cluster, std::vector<Listing>& listings,
                           const std::vector<std::string>& labels) {
  FilesByName names = shared_names(listings);
  mark_prefixes(cluster, names);
  add_checksums(cluster, names);
  warn_of_a_prefix(names, labels);
  std::erase_if(names, [](const auto& entry) {
    return std::ranges::max(owners_of(entry.second)) == entry.second.front().listing;
  });

  std::vector<std::string> renamed;
  for (const auto& [name, group] : names) {
    if (keeps_its_name(name, names)) {
      log::warning(fmt::format("{} differs between nodes. Where it is needed, that of {} is used.", name,
                               labels[group.front().listing]));
      continue;
    }
    const std::vector<std::size_t> owners = owners_of(group);
    for (std::size_t index = 0; index < group.size(); ++index)
      group[index].file->relative = labels[owners[index]] + "/" + name;
    renamed.push_back(name);
  }
  if (renamed.empty()) return;
  log::info(fmt::format("nodes have different files under {}, such as {}. Each is read, as HOST/name.",
                        counted(renamed.size(), "name"), renamed.front()));
  for (Listing& listing : listings) std::ranges::sort(listing.tree.files, {}, &InputFile::relative);
}

}  // namespace rlinsight
