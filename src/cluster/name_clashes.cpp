#include "name_clashes.h"

#include <algorithm>
#include <fstream>

namespace rlinsight {
namespace {

struct Checksum {
  static constexpr std::string_view kName = "checksum";
  using Item = InputFile;

  std::uint64_t operator()(const InputFile& file, Process& /*here*/) const {
    std::ifstream stream(file.path, std::ios::binary);
    std::string block(std::min<std::uint64_t>(file.size + 1, 1U << 20U), '\0');
    std::uint64_t sum = 0;
    while (stream.read(block.data(), std::ssize(block)).gcount() > 0) {
      const std::string_view read(block.data(), static_cast<std::size_t>(stream.gcount()));
      sum = (sum * 0x9E3779B97F4A7C15) + std::hash<std::string_view>()(read);
    }
    return sum;
  }
};

struct Namesake {
  InputFile* file = nullptr;
  std::size_t listing = 0;
  std::int64_t changed = 0;
  std::uint64_t checksum = 0;  // 0 where the sizes or times already tell
};
using Namesakes = std::map<std::string, std::vector<Namesake>>;

Namesakes shared_names(std::vector<Listing>& listings) {
  Namesakes names;
  for (std::size_t listing = 0; listing < listings.size(); ++listing) {
    std::vector<InputFile>& files = listings[listing].tree.files;
    for (std::size_t index = 0; index < files.size(); ++index)
      names[files[index].relative].push_back({&files[index], listing, listings[listing].changed[index]});
  }
  std::erase_if(names, [](const auto& entry) { return entry.second.size() == 1; });
  return names;
}

bool is_one_shared_file(const std::vector<Namesake>& group) {
  return std::ranges::all_of(group, [&](const Namesake& one) {
    return one.changed == group.front().changed && one.file->path == group.front().file->path;
  });
}

void add_checksums(Cluster& cluster, Namesakes& names) {
  std::vector<Namesake*> doubtful;
  std::vector<InputFile> files;
  for (auto& [name, group] : names) {
    if (is_one_shared_file(group)) continue;
    std::map<std::uint64_t, int> of_size;
    for (const Namesake& one : group) ++of_size[one.file->size];
    for (Namesake& one : group) {
      if (of_size[one.file->size] == 1) continue;
      doubtful.push_back(&one);
      files.push_back(*one.file);
    }
  }
  cluster.run(Checksum{}, files,
              [&](std::size_t index, std::uint64_t sum) { doubtful[index]->checksum = sum; });
}

}  // namespace

void rename_clashing_files(Cluster& cluster, std::vector<Listing>& listings,
                           const std::vector<std::string>& labels) {
  Namesakes names = shared_names(listings);
  add_checksums(cluster, names);
  for (const auto& [name, group] : names) {
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> first_with_content;
    for (const Namesake& one : group)
      first_with_content.try_emplace({one.file->size, one.checksum}, one.listing);
    if (first_with_content.size() == 1) continue;
    for (const Namesake& one : group)
      one.file->relative = labels[first_with_content[{one.file->size, one.checksum}]] + "/" + name;
  }
  for (Listing& listing : listings) std::ranges::sort(listing.tree.files, {}, &InputFile::relative);
}

}  // namespace rlinsight
